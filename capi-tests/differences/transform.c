/* Transforms that clFFT refuses or gets wrong. */
#include <math.h>
#include <stdlib.h>

#include "job.h"

#define HI CLFFT_HERMITIAN_INTERLEAVED

TEST(any_length_works) {
    clfftPlanHandle plan = out_of_place(line_plan(16));
    OK(clfftSetPlanLength(plan, CLFFT_1D, SIZES(17)));
    RUN(plan);
    RUN_JOB(backward(prepare(out_of_place(plane_plan(34, 34)))));
    RUN(with_layouts(out_of_place(line_plan(149)), CLFFT_REAL, HI));
}

/* Three impulses, whose spectrum is known at every bin. */
static void check_long_line(size_t n, clfftPrecision precision, clfftLayout layout) {
    clfftPlanHandle plan = with_layouts(out_of_place(line_plan(n)), layout, layout == CLFFT_REAL ? HI : layout);
    OK(clfftSetPlanPrecision(plan, precision));
    job *j = describe(plan);
    size_t size = scalar_bytes(j), places[] = {1, n / 3, n - 5}, bins = 0;
    size_t parts = layout == CLFFT_REAL ? 1 : 2, row = row_length(j, &j->out);
    void *data = calloc(2 * row, size);
    for (size_t i = 0; i < COUNT(places); i++) {
        size_t at = parts * places[i];
        if (j->is_double) ((double *)data)[at] = 1; else ((float *)data)[at] = 1;
    }
    cl_mem in = new_buffer(parts * n * size, data), out = new_buffer(2 * row * size, NULL);
    OK(enqueue_with(j, &in, &out, NULL));
    read_buffer(out, 2 * row * size, data);
    long double missed = 0;
    for (size_t k = (row - 1) % 997; k < row; k += 997, bins++) {
        long double re = j->is_double ? ((double *)data)[2 * k] : ((float *)data)[2 * k];
        long double im = j->is_double ? ((double *)data)[2 * k + 1] : ((float *)data)[2 * k + 1];
        for (size_t i = 0; i < COUNT(places); i++) {
            re -= cosl(2 * M_PIl * (places[i] * k % n) / n);
            im += sinl(2 * M_PIl * (places[i] * k % n) / n);
        }
        missed += re * re + im * im;
    }
    free(data);
    CHECK(sqrtl(missed / bins / COUNT(places)) <= (j->is_double ? 1.5e-15 : 5e-7));
}

TEST(only_memory_limits_a_real_line_in_single_precision) {
    check_long_line(1 << 25, CLFFT_SINGLE, CLFFT_REAL);
}

TEST(only_memory_limits_a_real_line_in_double_precision) {
    check_long_line(1 << 23, CLFFT_DOUBLE, CLFFT_REAL);
}

/* The first prime past 2^21, from where the device makes the filter of Bluestein's algorithm. */
#define LONG_PRIME 2097169

TEST(a_long_prime_works) {
    check_long_line(LONG_PRIME, CLFFT_SINGLE, CLFFT_COMPLEX_INTERLEAVED);
}

TEST(a_long_prime_works_without_fp64) {
    setenv("CLFFT_LIMITS", "fp64=0", 1);
    check_long_line(LONG_PRIME, CLFFT_SINGLE, CLFFT_COMPLEX_INTERLEAVED);
}

TEST(the_fast_precisions_are_the_plain_ones) {
    for (clfftPrecision set = CLFFT_SINGLE_FAST, got; set <= CLFFT_DOUBLE_FAST; set++) {
        clfftPlanHandle plan = line_plan(9);
        OK(clfftSetPlanPrecision(plan, set));
        RUN(plan);
        OK(clfftGetPlanPrecision(plan, &got));
        EQUAL(got, set);
    }
}

TEST(any_packed_plane_can_be_transposed) {
    clfftPlanHandle plan = batched(plane_plan(6, 5), 2);
    OK(clfftSetPlanTransposeResult(plan, CLFFT_TRANSPOSED));
    RUN_JOB(allocate(transposed(describe(plan))));
}

TEST(sides_may_differ_in_place_where_it_cannot_matter) {
    clfftPlanHandle plan = plane_plan(16, 1);
    OK(clfftSetPlanDistance(plan, 16, 0));
    OK(clfftSetPlanOutStride(plan, CLFFT_2D, SIZES(1, 99)));
    RUN(plan);
}

TEST(every_row_ignores_its_imaginary_nyquist_part) {
    RUN(with_layouts(batched(out_of_place(line_plan(16)), 4), HI, CLFFT_REAL));
    RUN(with_layouts(out_of_place(plane_plan(8, 4)), HI, CLFFT_REAL));
}

TEST(real_rows_need_not_line_up_in_shared_memory) {
    clfftPlanHandle in_place = plane_plan(64, 64);
    OK(clfftSetLayout(in_place, CLFFT_REAL, HI));
    RUN(in_place);
    job *aliased = describe(with_layouts(out_of_place(plane_plan(64, 64)), HI, CLFFT_REAL));
    aliased->in_place = 1;
    RUN_JOB(allocate(aliased));
}

TEST(interleaved_and_planar_data_convert_in_place) {
    RUN(with_layouts(batched(line_plan(16), 300), CLFFT_COMPLEX_INTERLEAVED, CLFFT_COMPLEX_PLANAR));
    RUN(with_layouts(batched(line_plan(16), 300), CLFFT_COMPLEX_PLANAR, CLFFT_COMPLEX_INTERLEAVED));
}

TEST(baking_keeps_dimensions_of_length_one) {
    clfftPlanHandle plan = cube_plan(1, 16, 1), copy;
    size_t got[3];
    RUN(plan);
    OK(clfftCopyPlan(&copy, context(), plan));
    OK(clfftGetPlanLength(copy, CLFFT_3D, got));
    CHECK(got[0] == 1 && got[1] == 16 && got[2] == 1);
    EQUAL(describe(plan)->in.stride[2], 16);
}

TEST(a_batch_of_zero_is_one_transform) {
    job *j = prepare(plane_plan(8, 4));
    batched(j->plan, 0);
    RUN_JOB(j);
    EQUAL(describe(j->plan)->batch, 0);
}

TEST(a_scale_may_be_infinite) {
    cl_float data[32] = {1, -1};
    cl_mem buffer = new_buffer(sizeof data, data);
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanScale(plan, CLFFT_FORWARD, INFINITY));
    OK(enqueue_with(describe(plan), &buffer, NULL, NULL));
    read_buffer(buffer, sizeof data, data);
    for (size_t k = 0; k < 16; k++) CHECK(data[2 * k] == INFINITY && data[2 * k + 1] == -INFINITY);
}
