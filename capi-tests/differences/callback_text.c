/* A callback's text is the caller's own: nothing in it reaches the library's code. */
#include "callbacks.h"

#include <string.h>

/* Macros over built-in functions, types and keywords, and names like the library's. */
#define HOSTILE_BEFORE \
    "#define clamp(v,lo,hi) fmin(fmax(v,lo),hi)\n#define min(a, b) 0\n#define get_group_id(d) 0\n" \
    "#define barrier(flags)\n#define cf_1 )\n#define CF_LOAD )\nconstant int cf_tile = 0, CF_MASK = 0;\n" \
    "int cf_pre(void) { return 0; }\nint cff_post(void) { return 0; }\nvoid clfft_pass(void) {}\n"
#define HOSTILE_AFTER \
    "#define float2 )\n#define float )\n#define uint )\n#define void )\n#define global )\n" \
    "#define long )\n#define return )\n// no newline follows \\"

TEST(no_macro_or_name_of_a_callback_reaches_generated_code) {
    clfftPlanHandle batched = line_plan(100);
    OK(clfftSetPlanBatchSize(batched, 5));
    RUN_JOB_TIMES(prepare(with_load(batched, HOSTILE_BEFORE LOAD_TIMES("2") HOSTILE_AFTER, NULL)), 2);
    const char *store = HOSTILE_BEFORE STORE_TIMES("4") HOSTILE_AFTER;
    RUN_JOB_TIMES(prepare(with_store(plane_plan(30, 17), store, NULL)), 4);
}

TEST(bytes_that_are_not_utf8_keep_their_values) {
    const char *source = "constant char latin[] = \"\351\" \"1\3511\"; // caf\351\n"
                         LOAD_TIMES("sizeof latin == 5 && (uchar)latin[2] == 233 ? 2.0f : 3.0f");
    RUN_JOB_TIMES(prepare(with_load(line_plan(16), source, NULL)), 2);
}

TEST(the_log_gives_a_callbacks_own_line_numbers) {
    clfftPlanHandle plan = with_load(line_plan(16), "\r\n\r\n" LOAD_TIMES("missing"), NULL);
    with_store(plan, "\n\n\n\n" STORE_TIMES("absent"), NULL);
    capture_stderr();
    clfftStatus baked = bake(plan);
    const char *log = captured_stderr();
    EQUAL(baked, CLFFT_BUILD_PROGRAM_FAILURE);
    CHECK(strstr(log, "pre callback:3:") && strstr(log, "post callback:5:"));
}
