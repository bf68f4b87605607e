/* Callbacks that clFFT mishandles. */
#include "callbacks.h"

#include <stdio.h>
#include <string.h>

TEST(a_callback_that_does_not_compile_fails_the_bake_with_the_log) {
    const char *sources[] = {LOAD_TIMES("undeclared_name"), "float2 load(int undeclared_name) { return 0; }"};
    for (size_t i = 0; i < COUNT(sources); i++) {
        job *j = prepare(with_load(line_plan(16), sources[i], NULL));
        capture_stderr();
        clfftStatus baked = bake(j->plan), enqueued = enqueue(j);
        CHECK(strstr(captured_stderr(), i == 0 ? "undeclared_name" : "error"));
        EQUAL(baked, CLFFT_BUILD_PROGRAM_FAILURE);
        EQUAL(enqueued, CLFFT_BUILD_PROGRAM_FAILURE);
        CHECK(!is_baked(j->plan) && is_untouched(j, &j->in));
        with_load(j->plan, LOAD_TIMES("2"), NULL);
        RUN_JOB_TIMES(j, 2);
        OK(clfftDestroyPlan(&j->plan));
    }
}

TEST(callback_local_memory_is_limited_by_the_device_alone) {
    const char *source =
        "float2 load(__global void *in, uint at, __global void *data, __local void *room) {"
        "  volatile __local float *last = (volatile __local float *)room + 9999 - get_local_id(0);"
        "  *last = 2; return " LOADED " * *last; }";
    cl_ulong has;
    OK(clGetDeviceInfo(device(), CL_DEVICE_LOCAL_MEM_SIZE, sizeof has, &has, NULL));
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanCallback(plan, "load", source, (int)has + (1 << 20), PRECALLBACK, NULL, 0));
    EQUAL(bake(plan), CLFFT_INVALID_ARG_VALUE);
    CHECK(!is_baked(plan));
    OK(clfftSetPlanCallback(plan, "load", source, 40000, PRECALLBACK, NULL, 0));
    RUN_JOB_TIMES(prepare(plan), 2);
}

TEST(callback_text_is_copied_and_known_by_its_content) {
    char source[200];
    for (int gain = 2; gain <= 3; gain++) {
        snprintf(source, sizeof source, LOAD_TIMES("%d"), gain);
        clfftPlanHandle plan = with_load(line_plan(16), source, NULL);
        memset(source, '?', sizeof source);
        RUN_JOB_TIMES(prepare(plan), gain);
        OK(clfftDestroyPlan(&plan));
    }
}

TEST(a_callback_may_be_set_after_the_bake) {
    clfftPlanHandle plan = line_plan(16);
    RUN(plan);
    CHECK(!is_baked(with_load(plan, LOAD_TIMES("2"), NULL)));
    RUN_JOB_TIMES(prepare(plan), 2);
}

TEST(new_user_data_is_used_without_compiling) {
    clfftPlanHandle plan = with_load(plane_plan(8, 4), LOAD_TIMES(GAIN_IN_DATA), gain_buffer(2));
    RUN_JOB_TIMES(prepare(plan), 2);
    int builds = calls_to_build;
    RUN_JOB_TIMES(prepare(with_load(plan, LOAD_TIMES(GAIN_IN_DATA), gain_buffer(4))), 4);
    EQUAL(calls_to_build, builds);
}

/* The second plane is too large for one kernel on any device. */
static clfftPlanHandle small_or_large(int large) {
    return large ? plane_plan(1024, 512) : line_plan(16);
}

TEST(both_sources_may_define_the_same_names_at_any_size) {
    for (int large = 0; large < 2; large++) {
        clfftPlanHandle plan = with_load(small_or_large(large), HELPER("2") LOAD_TIMES("gain()"), NULL);
        RUN_JOB_TIMES(prepare(with_store(plan, HELPER("4") STORE_TIMES("gain()"), NULL)), 8);
    }
}

TEST(the_post_source_may_use_the_pre_sources_names_at_any_size) {
    for (int large = 0; large < 2; large++) {
        clfftPlanHandle plan = with_load(small_or_large(large), HELPER("2") LOAD_TIMES("gain()"), NULL);
        RUN_JOB_TIMES(prepare(with_store(plan, STORE_TIMES("gain()"), NULL)), 4);
    }
}

TEST(only_the_post_callback_writes_the_output) {
    clfftPlanHandle plans[] = {
        out_of_place(cube_plan(128, 64, 64)),
        with_layouts(out_of_place(plane_plan(1024, 512)), CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED)};
    for (size_t i = 0; i < COUNT(plans); i++) {
        job *j = prepare(plans[i]), *decoy = prepare(plans[i]);
        with_store(j->plan, STORE "{ ((__global float2 *)data)[at] = value; }", j->out.buffer[0]);
        OK(enqueue_with(j, j->in.buffer, decoy->out.buffer, NULL));
        VERIFY(j);
        CHECK(is_untouched(decoy, &decoy->out));
    }
}

TEST(a_transposed_plan_calls_its_post_callback_with_transposed_offsets) {
    job *j = allocate(transposed(describe(out_of_place(plane_plan(64, 32)))));
    OK(clfftSetPlanTransposeResult(j->plan, CLFFT_TRANSPOSED));
    cl_mem counts = count_calls(j, &j->out);
    RUN_JOB(j);
    CHECK(was_called_once_for_each_element(j, &j->out, counts));
}
