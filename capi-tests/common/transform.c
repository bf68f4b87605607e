/* What is computed, and where it is read and written. */
#include "job.h"

#define CI CLFFT_COMPLEX_INTERLEAVED
#define CP CLFFT_COMPLEX_PLANAR
#define HI CLFFT_HERMITIAN_INTERLEAVED
#define HP CLFFT_HERMITIAN_PLANAR

TEST(forward_turns_clockwise_and_backward_divides_by_the_length) {
    cl_float impulse[32] = {0, 0, 1}, out[32];
    cl_mem buffer = new_buffer(sizeof impulse, impulse);
    job *j = describe(line_plan(16));
    OK(enqueue_with(j, &buffer, NULL, NULL));
    read_buffer(buffer, sizeof out, out);
    CHECK(out[0] == 1 && out[2 * 4 + 1] == -1);
    buffer = new_buffer(sizeof impulse, impulse);
    OK(enqueue_with(backward(j), &buffer, NULL, NULL));
    read_buffer(buffer, sizeof out, out);
    CHECK(out[0] == 1.0f / 16 && out[2 * 4 + 1] == 1.0f / 16);
}

TEST(one_baked_plan_runs_both_ways_each_with_its_scale) {
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanScale(plan, CLFFT_FORWARD, 3));
    OK(clfftSetPlanScale(plan, CLFFT_BACKWARD, -0.7f));
    OK(bake(plan));
    RUN(plan);
    RUN_JOB(backward(prepare(plan)));
}

TEST(every_layout_pair_works_out_of_place) {
    clfftLayout pairs[][2] = {{CI, CI}, {CI, CP}, {CP, CI}, {CP, CP},
                              {CLFFT_REAL, HI}, {CLFFT_REAL, HP}, {HI, CLFFT_REAL}, {HP, CLFFT_REAL}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        RUN(with_layouts(batched(out_of_place(line_plan(15)), 3), pairs[i][0], pairs[i][1]));
    }
}

TEST(the_usual_layout_pairs_work_in_place) {
    RUN(with_layouts(line_plan(16), CP, CP));
    RUN(with_layouts(plane_plan(8, 4), CLFFT_REAL, HI));
    RUN(with_layouts(plane_plan(5, 4), HI, CLFFT_REAL));
}

TEST(hermitian_planar_data_is_refused_in_place) {
    EQUAL(bake(with_layouts(line_plan(16), CLFFT_REAL, HP)), CLFFT_INVALID_PLAN);
    EQUAL(bake(with_layouts(line_plan(16), HP, CLFFT_REAL)), CLFFT_INVALID_PLAN);
}

TEST(complex_sides_that_differ_are_refused_in_place) {
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanInStride(plan, CLFFT_1D, SIZES(2)));
    EQUAL(bake(plan), CLFFT_INVALID_PLAN);
    plan = batched(line_plan(16), 2);
    OK(clfftSetPlanDistance(plan, 16, 17));
    EQUAL(bake(plan), CLFFT_INVALID_PLAN);
    EQUAL(enqueue(prepare(plan)), CLFFT_INVALID_PLAN);
}

TEST(strides_and_distances_count_each_sides_own_elements) {
    clfftPlanHandle plan = batched(out_of_place(cube_plan(4, 3, 2)), 2);
    OK(clfftSetLayout(plan, CP, CI));
    OK(clfftSetPlanInStride(plan, CLFFT_3D, SIZES(2, 9, 31)));
    OK(clfftSetPlanOutStride(plan, CLFFT_3D, SIZES(7, 2, 1)));
    OK(clfftSetPlanDistance(plan, 70, 33));
    RUN(plan);
}

TEST(dimension_zero_is_halved_even_when_it_is_the_slow_one) {
    clfftPlanHandle plan = out_of_place(plane_plan(8, 3));
    OK(clfftSetLayout(plan, CLFFT_REAL, HI));
    OK(clfftSetPlanInStride(plan, CLFFT_2D, SIZES(3, 1)));
    OK(clfftSetPlanOutStride(plan, CLFFT_2D, SIZES(3, 1)));
    RUN(plan);
}

TEST(real_data_may_be_spread_out_in_place) {
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetLayout(plan, CLFFT_REAL, HI));
    OK(clfftSetPlanInStride(plan, CLFFT_1D, SIZES(2)));
    OK(clfftSetPlanOutStride(plan, CLFFT_1D, SIZES(2)));
    RUN(plan);
}

/* The input is noise, so this also shows that dimension 0 comes last. */
TEST(a_real_cube_is_made_from_read_only_input) {
    job *j = prepare(with_layouts(out_of_place(cube_plan(5, 4, 3)), HI, CLFFT_REAL));
    size_t bytes = j->in.scalars * scalar_bytes(j);
    cl_mem read_only = clCreateBuffer(context(), CL_MEM_READ_ONLY, bytes, NULL, NULL);
    OK(clEnqueueCopyBuffer(*queue(), j->in.buffer[0], read_only, 0, 0, bytes, 0, NULL, NULL));
    j->in.buffer[0] = read_only;
    RUN_JOB(j);
}

TEST(a_lone_real_line_ignores_imaginary_dc_and_nyquist_parts) {
    RUN(with_layouts(out_of_place(line_plan(16)), HI, CLFFT_REAL));
}

TEST(length_one_is_a_scaled_copy) {
    clfftPlanHandle plans[] = {out_of_place(cube_plan(1, 1, 1)),
                               with_layouts(out_of_place(line_plan(1)), CLFFT_REAL, HI),
                               with_layouts(out_of_place(line_plan(1)), HI, CLFFT_REAL)};
    for (size_t i = 0; i < COUNT(plans); i++) {
        OK(clfftSetPlanScale(plans[i], CLFFT_FORWARD, 3));
        OK(clfftSetPlanScale(plans[i], CLFFT_BACKWARD, 5));
        RUN(plans[i]);
    }
}

TEST(a_transposed_result_has_its_axes_swapped) {
    for (int in_place = 0; in_place < 2; in_place++) {
        clfftPlanHandle plan = batched(plane_plan(64, 32), 2);
        OK(clfftSetPlanTransposeResult(plan, CLFFT_TRANSPOSED));
        job *j = transposed(describe(in_place ? plan : out_of_place(plan)));
        RUN_JOB(in_place ? backward(allocate(j)) : allocate(j));
    }
}

TEST(transposition_is_refused_where_it_has_no_meaning) {
    clfftPlanHandle plans[] = {line_plan(64), cube_plan(64, 32, 32), out_of_place(plane_plan(64, 32)),
                               with_layouts(out_of_place(plane_plan(64, 32)), CLFFT_REAL, HI)};
    OK(clfftSetPlanOutStride(plans[2], CLFFT_2D, SIZES(1, 70)));
    for (size_t i = 0; i < COUNT(plans); i++) {
        OK(clfftSetPlanTransposeResult(plans[i], CLFFT_TRANSPOSED));
        EQUAL(bake(plans[i]), CLFFT_TRANSPOSED_NOTIMPLEMENTED);
    }
}
