/* The switches that `clfftSetup` reads. Each test runs in an empty folder. */
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "job.h"

static int is_file(const char *path, const struct stat *status, int kind) {
    (void)path;
    return kind == FTW_F && status->st_size > 0;
}

TEST(the_cache_path_is_read_by_setup_only) {
    OK(mkdir("cache", 0700));
    setenv("CLFFT_CACHE_PATH", "cache/", 1);
    RUN(line_plan(16));
    EQUAL(ftw("cache", is_file, 8), 0);
    OK(clfftSetup(NULL));
    RUN(line_plan(9));
    EQUAL(ftw("cache", is_file, 8), 1);
}

TEST(a_long_line_in_place_can_be_asked_to_use_no_scratch) {
    size_t bytes;
    setenv("CLFFT_REQUEST_LIB_NOMEMALLOC", "0", 1);
    OK(clfftSetup(NULL));
    unsetenv("CLFFT_REQUEST_LIB_NOMEMALLOC");
    OK(clfftSetup(NULL));
    clfftPlanHandle plan = line_plan(16384);
    RUN(plan);
    OK(clfftGetTmpBufSize(plan, &bytes));
    EQUAL(bytes, 0);
}

TEST(programs_are_dumped_while_the_flag_is_set) {
    const char *dumps = "clfft.kernel.*.cl";
    clfftSetupData data = {0, 0, 0, CLFFT_DUMP_PROGRAMS};
    RUN(line_plan(16));
    EQUAL(count_files(dumps), 0);
    OK(clfftSetup(&data));
    OK(clfftSetup(NULL));
    RUN(line_plan(9));
    size_t dumped = count_files(dumps);
    CHECK(dumped > 0);
    data.debugFlags = 0;
    OK(clfftSetup(&data));
    RUN(plane_plan(8, 4));
    EQUAL(count_files(dumps), dumped);
}
