/* Tests that expect no call would pass if nothing were counted, so every program has this one. */
#include "job.h"

TEST(the_librarys_opencl_calls_are_counted) {
    EQUAL(calls_to_build, 0);
    RUN(line_plan(16));
    CHECK(calls_to_build > 0 && calls_to("clCreateProgramWithSource") > 0);
}
