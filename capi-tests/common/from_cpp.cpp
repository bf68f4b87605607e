// As ArrayFire does, this names the setup data by its tag before it sees the header.
struct clfftSetupData_;

#include <thread>
#include <type_traits>

#include "job.h"

static_assert(std::is_same<clfftSetupData, clfftSetupData_>::value, "the tag names the struct");
static_assert(std::is_enum<clfftStatus>::value, "programs switch over statuses");

TEST(a_plan_passes_between_threads) {
    clfftPlanHandle plan = 0;
    std::thread([&] { plan = line_plan(16); }).join();
    std::thread([&] { OK(bake(plan)); }).join();
    std::thread([&] { RUN(plan); }).join();
    std::thread([&] { OK(clfftDestroyPlan(&plan)); }).join();
    EQUAL(plan, 0);
}
