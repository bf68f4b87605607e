/* Calls that are not quite proper, and that working programs make. */
#include "job.h"

TEST(the_distance_of_a_lone_transform_is_ignored) {
    size_t distances[] = {0, 3, 0xdeadbeef};
    for (size_t i = 0; i < COUNT(distances); i++) {
        clfftPlanHandle plan = out_of_place(line_plan(16));
        OK(clfftSetPlanDistance(plan, distances[i], distances[COUNT(distances) - 1 - i]));
        RUN(plan);
    }
}

TEST(batches_may_be_interleaved) {
    clfftPlanHandle plan = batched(line_plan(16), 4);
    OK(clfftSetPlanInStride(plan, CLFFT_1D, SIZES(4)));
    OK(clfftSetPlanOutStride(plan, CLFFT_1D, SIZES(4)));
    OK(clfftSetPlanDistance(plan, 1, 1));
    RUN(plan);
}

TEST(input_windows_may_overlap) {
    clfftPlanHandle plans[] = {batched(out_of_place(line_plan(64)), 7), batched(out_of_place(line_plan(64)), 7),
                               batched(out_of_place(line_plan(64)), 7)};
    OK(clfftSetPlanDistance(plans[0], 16, 64));
    OK(clfftSetPlanDistance(plans[1], 0, 64));
    OK(clfftSetLayout(plans[2], CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    OK(clfftSetPlanDistance(plans[2], 16, 33));
    for (size_t i = 0; i < COUNT(plans); i++) RUN(plans[i]);
}

TEST(a_dimension_of_length_one_may_have_stride_zero) {
    clfftPlanHandle plan = cube_plan(16, 1, 1);
    OK(clfftSetPlanInStride(plan, CLFFT_3D, SIZES(1, 0, 0)));
    OK(clfftSetPlanOutStride(plan, CLFFT_3D, SIZES(1, 0, 0)));
    RUN(plan);
}

TEST(surplus_strides_are_ignored) {
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanInStride(plan, CLFFT_3D, SIZES(1, 99, 999)));
    OK(clfftSetPlanOutStride(plan, CLFFT_3D, SIZES(1, 99, 999)));
    RUN(plan);
}

TEST(a_short_stride_list_leaves_the_higher_strides_in_force) {
    job *j = prepare(plane_plan(8, 4));
    OK(clfftSetPlanInStride(j->plan, CLFFT_1D, SIZES(1)));
    OK(clfftSetPlanOutStride(j->plan, CLFFT_1D, SIZES(1)));
    RUN_JOB(j);
}

TEST(default_strides_keep_hermitian_rows_a_whole_length_apart) {
    clfftPlanHandle plan = out_of_place(plane_plan(8, 4));
    OK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    job *j = prepare(plan);
    EQUAL(j->out.stride[1], 8);
    RUN_JOB(j);
}

TEST(one_buffer_may_be_both_sides_of_an_out_of_place_plan) {
    clfftPlanHandle plans[] = {line_plan(16), line_plan(8192),
                               with_layouts(plane_plan(8, 4), CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED)};
    for (size_t i = 0; i < COUNT(plans); i++) {
        job *j = prepare(plans[i]);
        out_of_place(j->plan);
        RUN_JOB(j);
    }
}

TEST(a_plan_stays_complex_when_real_to_real_is_refused) {
    job *j = prepare(line_plan(16));
    EQUAL(clfftSetLayout(j->plan, CLFFT_REAL, CLFFT_REAL), CLFFT_NOTIMPLEMENTED);
    RUN_JOB(j);
}

TEST(sub_buffers_are_plain_buffers) {
    job *j = prepare(out_of_place(line_plan(16)));
    size_t bytes = j->in.scalars * scalar_bytes(j);
    cl_mem parent = new_buffer(3 * 4096, NULL), inside = sub_buffer(parent, 4096, bytes);
    OK(clEnqueueCopyBuffer(*queue(), j->in.buffer[0], inside, 0, 0, bytes, 0, NULL, NULL));
    j->in.buffer[0] = inside;
    j->out.buffer[0] = sub_buffer(parent, 2 * 4096, bytes);
    RUN_JOB(j);
}
