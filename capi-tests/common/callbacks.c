/* Pre and post callbacks. */
#include "callbacks.h"

#include <math.h>

TEST(more_than_one_user_buffer_is_refused) {
    cl_mem data[] = {gain_buffer(1), gain_buffer(1)};
    clfftPlanHandle plan = line_plan(16);
    EQUAL(clfftSetPlanCallback(plan, "load", LOAD_TIMES("2"), 0, PRECALLBACK, data, 2), CLFFT_NOTIMPLEMENTED);
    RUN(plan);
}

TEST(a_second_callback_replaces_the_first_and_a_negative_local_size_is_none) {
    clfftPlanHandle plan = with_load(line_plan(16), LOAD_TIMES("3"), NULL);
    OK(clfftSetPlanCallback(plan, "load", LOAD_TIMES("2"), -5, PRECALLBACK, NULL, 0));
    RUN_JOB_TIMES(prepare(plan), 2);
}

TEST(a_copy_is_unbaked_and_has_no_callbacks) {
    clfftPlanHandle plan = with_load(line_plan(16), LOAD_TIMES("2"), NULL), copy;
    OK(bake(plan));
    OK(clfftCopyPlan(&copy, context(), plan));
    CHECK(!is_baked(copy));
    RUN(copy);
}

static void check_calls(clfftPlanHandle plan) {
    job *j = prepare(plan);
    cl_mem loads = count_calls(j, &j->in), stores = count_calls(j, &j->out);
    RUN_JOB(j);
    CHECK(was_called_once_for_each_element(j, &j->in, loads));
    CHECK(was_called_once_for_each_element(j, &j->out, stores));
}

TEST(complex_callbacks_get_each_whole_offset_once) {
    clfftPlanHandle plan = batched(out_of_place(line_plan(15)), 3);
    OK(clfftSetLayout(plan, CLFFT_COMPLEX_PLANAR, CLFFT_COMPLEX_INTERLEAVED));
    OK(clfftSetPlanInStride(plan, CLFFT_1D, SIZES(2)));
    OK(clfftSetPlanDistance(plan, 37, 20));
    check_calls(plan);
}

TEST(callbacks_of_a_long_line_in_place_get_each_offset_once) {
    check_calls(line_plan(8192));
}

TEST(hermitian_callbacks_get_the_stored_half_only) {
    check_calls(with_layouts(out_of_place(plane_plan(8, 3)), CLFFT_REAL, CLFFT_HERMITIAN_PLANAR));
    check_calls(with_layouts(out_of_place(cube_plan(5, 4, 3)), CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL));
}

TEST(callbacks_convert_types_and_post_sees_the_scaled_value) {
    /* Sixteen 3-byte integers: 5 and then zeros, whose spectrum is flat. */
    unsigned char samples[48] = {5};
    cl_float magnitudes[16];
    cl_mem in = new_buffer(sizeof samples, samples), out = new_buffer(sizeof magnitudes, NULL);
    clfftPlanHandle plan = out_of_place(line_plan(16));
    with_load(plan, LOAD "{ uchar3 b = vload3(at, (__global uchar *)in);"
                         "  return (float2)(b.x + 256 * b.y + 65536 * b.z, 0); }", NULL);
    with_store(plan, STORE "{ ((__global float *)out)[at] = dot(value, value); }", NULL);
    OK(clfftSetPlanScale(plan, CLFFT_FORWARD, 2));
    OK(enqueue_with(describe(plan), &in, &out, NULL));
    read_buffer(out, sizeof magnitudes, magnitudes);
    for (size_t k = 0; k < 16; k++) CHECK(fabsf(magnitudes[k] - 100) < 1e-4f);
}

TEST(a_pre_callback_needs_no_input_buffer) {
    job *j = prepare(out_of_place(line_plan(16)));
    cl_mem none = NULL;
    with_load(j->plan, LOAD "{ return ((__global float2 *)data)[at]; }", j->in.buffer[0]);
    OK(enqueue_with(j, &none, j->out.buffer, NULL));
    VERIFY(j);
}

TEST(user_data_is_read_during_the_call_whatever_the_count) {
    const char *source = LOAD_TIMES("data ? " GAIN_IN_DATA " : 4");
    clfftPlanHandle given = line_plan(16), missing = line_plan(16);
    cl_mem data = gain_buffer(2);
    OK(clfftSetPlanCallback(given, "load", source, 0, PRECALLBACK, &data, 0));
    data = NULL;
    RUN_JOB_TIMES(prepare(given), 2);
    OK(clfftSetPlanCallback(missing, "load", source, 0, PRECALLBACK, NULL, 1));
    RUN_JOB_TIMES(prepare(missing), 4);
}

TEST(callback_source_may_hold_helpers_and_a_loose_prototype) {
    const char *source =
        "#define HALF 0.5\n"
        "typedef struct { fptype gain; } settings;\n"
        "fvect2 scaled(fvect2 v, settings s) { return v * s.gain; }\n"
        "fvect2 load(const __global void *in, size_t at, __global void *data) {\n"
        "    settings s = {HALF};\n"
        "    return scaled(((const __global double2 *)in)[at], s);\n"
        "}\n";
    clfftPlanHandle plan = with_load(line_plan(16), source, NULL);
    OK(clfftSetPlanPrecision(plan, CLFFT_DOUBLE));
    RUN_JOB_TIMES(prepare(plan), 0.5);
}

TEST(a_post_callback_that_only_draws_a_warning_builds) {
    const char *source = "float2 store(__global void *out, uint at, __global void *data, float2 value)"
                         "{ " STORED " = value; }";
    OK(bake(with_store(line_plan(16), source, NULL)));
}

TEST(each_callback_gets_local_memory_of_its_own_in_a_small_group) {
#define ROOM "volatile __local float *own = (volatile __local float *)room + get_local_id(0);"
    /* Each takes note of its region's address, and uses one float for each item. */
    const char *load =
        "float2 load(__global void *in, uint at, __global void *data, __local void *room) {" ROOM
        "  if (at == 0) ((__global ulong *)data)[0] = (ulong)room;"
        "  *own = get_local_size(0) <= 64 ? 2 : 0; return " LOADED " * *own; }";
    const char *store =
        "void store(__global void *out, uint at, __global void *data, float2 value, __local void *room) {" ROOM
        "  if (at == 0) ((__global ulong *)data)[1] = (ulong)room;"
        "  *own = 4; " STORED " = value * *own; }";
    cl_ulong regions[2];
    cl_mem data = new_buffer(sizeof regions, NULL);
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanCallback(plan, "load", load, 256, PRECALLBACK, &data, 1));
    OK(clfftSetPlanCallback(plan, "store", store, 256, POSTCALLBACK, &data, 1));
    RUN_JOB_TIMES(prepare(plan), 8);
    read_buffer(data, sizeof regions, regions);
    CHECK(regions[0] + 256 <= regions[1] || regions[1] + 256 <= regions[0]);
}

TEST(in_a_short_plan_the_post_callback_may_live_in_the_pre_source) {
    clfftPlanHandle plan = with_load(line_plan(16), LOAD_TIMES("2") STORE_TIMES("4"), NULL);
    RUN_JOB_TIMES(prepare(with_store(plan, "", NULL)), 8);
}

TEST(in_a_plane_both_sources_may_define_the_same_names) {
    clfftPlanHandle plan = with_load(plane_plan(8, 4), HELPER("2") LOAD_TIMES("gain()"), NULL);
    RUN_JOB_TIMES(prepare(with_store(plan, HELPER("4") STORE_TIMES("gain()"), NULL)), 8);
}
