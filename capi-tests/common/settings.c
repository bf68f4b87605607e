/* Setters and getters. */
#include "job.h"

TEST(no_setter_recomputes_another_setting) {
    clfftPlanHandle plan = plane_plan(8, 6);
    OK(clfftSetPlanLength(plan, CLFFT_2D, SIZES(4, 2)));
    OK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    OK(clfftSetPlanPrecision(plan, CLFFT_DOUBLE));
    job *j = describe(plan);
    CHECK(j->n[0] == 4 && j->n[1] == 2 && j->backward_scale == (cl_float)(1.0 / 48));
    CHECK(j->in.stride[1] == 8 && j->out.stride[1] == 8 && j->in.distance == 48 && j->out.distance == 48);
}

TEST(a_shortened_plan_keeps_its_backward_scale) {
    clfftPlanHandle plan = line_plan(32);
    OK(clfftSetPlanLength(plan, CLFFT_1D, SIZES(16)));
    job *j = prepare(plan);
    CHECK(j->backward_scale == 1.0 / 32);
    RUN_JOB(backward(j));
}

TEST(every_setter_unbakes_even_with_the_same_value) {
#define UNBAKES(setter, ...)                     \
    plan = line_plan(16);                        \
    OK(bake(plan));                              \
    CHECK(is_baked(plan));                       \
    OK(clfftSet##setter(plan, __VA_ARGS__));     \
    CHECK(!is_baked(plan))
    clfftPlanHandle plan;
    UNBAKES(PlanDim, CLFFT_1D);
    UNBAKES(PlanLength, CLFFT_1D, SIZES(16));
    UNBAKES(PlanInStride, CLFFT_1D, SIZES(1));
    UNBAKES(PlanOutStride, CLFFT_1D, SIZES(1));
    UNBAKES(PlanDistance, 16, 16);
    UNBAKES(PlanBatchSize, 1);
    UNBAKES(PlanPrecision, CLFFT_SINGLE);
    UNBAKES(PlanScale, CLFFT_FORWARD, 1);
    UNBAKES(Layout, CLFFT_COMPLEX_INTERLEAVED, CLFFT_COMPLEX_INTERLEAVED);
    UNBAKES(ResultLocation, CLFFT_INPLACE);
    UNBAKES(PlanTransposeResult, CLFFT_NOTRANSPOSE);
}

TEST(a_changed_dimension_cuts_the_lists_or_extends_them_with_zeros) {
    clfftPlanHandle plan = plane_plan(8, 4);
    clfftDim dim;
    cl_uint count;
    size_t got[3];
    EQUAL(clfftSetPlanDim(plan, (clfftDim)0), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftSetPlanDim(plan, ENDDIMENSION), CLFFT_NOTIMPLEMENTED);
    OK(clfftSetPlanDim(plan, CLFFT_1D));
    EQUAL(clfftGetPlanLength(plan, CLFFT_2D, got), CLFFT_INVALID_ARG_INDEX);
    OK(clfftSetPlanDim(plan, CLFFT_3D));
    OK(clfftGetPlanDim(plan, &dim, &count));
    CHECK(dim == CLFFT_3D && count == 3);
    job *j = describe(plan);
    CHECK(j->n[0] == 8 && j->in.stride[0] == 1 && j->out.stride[0] == 1);
    for (int i = 1; i < 3; i++) CHECK(j->n[i] == 0 && j->in.stride[i] == 0 && j->out.stride[i] == 0);
}

TEST(lengths_set_the_dimension_and_leave_the_strides) {
    clfftPlanHandle plan = line_plan(8);
    clfftDim dim;
    cl_uint count;
    size_t got[2];
    EQUAL(clfftSetPlanLength(plan, ENDDIMENSION, NULL), CLFFT_INVALID_HOST_PTR);
    EQUAL(clfftSetPlanLength(plan, ENDDIMENSION, SIZES(0, 0, 0, 0)), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftSetPlanLength(plan, CLFFT_2D, SIZES(4, 0)), CLFFT_INVALID_ARG_VALUE);
    OK(clfftSetPlanLength(plan, CLFFT_2D, SIZES(4, 6)));
    OK(clfftGetPlanDim(plan, &dim, &count));
    OK(clfftGetPlanLength(plan, CLFFT_2D, got));
    CHECK(dim == CLFFT_2D && count == 2 && got[0] == 4 && got[1] == 6);
    EQUAL(clfftGetPlanInStride(plan, CLFFT_2D, got), CLFFT_INVALID_ARG_INDEX);
    EQUAL(clfftGetPlanOutStride(plan, CLFFT_2D, got), CLFFT_INVALID_ARG_INDEX);
}

typedef clfftStatus (*list_call)(clfftPlanHandle, clfftDim, size_t *);

TEST(strides_take_any_values_and_leave_the_dimension) {
    list_call calls[][2] = {{clfftSetPlanInStride, clfftGetPlanInStride},
                            {clfftSetPlanOutStride, clfftGetPlanOutStride}};
    for (size_t i = 0; i < COUNT(calls); i++) {
        clfftPlanHandle plan = plane_plan(8, 4);
        clfftDim dim;
        cl_uint count;
        size_t got[3];
        list_call set = calls[i][0], get = calls[i][1];
        EQUAL(set(plan, ENDDIMENSION, NULL), CLFFT_INVALID_HOST_PTR);
        EQUAL(set(plan, ENDDIMENSION, SIZES(1, 1, 1, 1)), CLFFT_NOTIMPLEMENTED);
        OK(set(plan, CLFFT_3D, SIZES(0, (size_t)-1, 5)));
        OK(get(plan, CLFFT_3D, got));
        CHECK(got[0] == 0 && got[1] == (size_t)-1 && got[2] == 5);
        OK(set(plan, CLFFT_1D, SIZES(2)));
        EQUAL(get(plan, CLFFT_2D, got), CLFFT_INVALID_ARG_INDEX);
        OK(clfftGetPlanDim(plan, &dim, &count));
        EQUAL(dim, CLFFT_2D);
    }
}

TEST(list_getters_write_just_the_entries_asked_for) {
    list_call getters[] = {clfftGetPlanLength, clfftGetPlanInStride, clfftGetPlanOutStride};
    clfftPlanHandle plan = plane_plan(8, 4);
    for (size_t i = 0; i < COUNT(getters); i++) {
        size_t got[4] = {77, 77, 77, 77};
        EQUAL(getters[i](plan, ENDDIMENSION, NULL), CLFFT_INVALID_HOST_PTR);
        EQUAL(getters[i](plan, ENDDIMENSION, got), CLFFT_NOTIMPLEMENTED);
        EQUAL(getters[i](plan, CLFFT_3D, got), CLFFT_INVALID_ARG_INDEX);
        OK(getters[i](plan, CLFFT_1D, got));
        CHECK(got[0] == (i == 0 ? 8 : 1) && got[1] == 77);
    }
}

TEST(distances_and_batch_take_any_value) {
    clfftPlanHandle plan = batched(line_plan(16), 0);
    OK(clfftSetPlanDistance(plan, 0, (size_t)-1));
    job *j = describe(plan);
    CHECK(j->batch == 0 && j->in.distance == 0 && j->out.distance == (size_t)-1);
}

TEST(enumerators_past_the_end_are_refused) {
    clfftPlanHandle plan = line_plan(16);
    cl_float scale;
    for (int past = 0; past <= 42; past += 42) {
#define REFUSED(call) EQUAL(call, CLFFT_INVALID_ARG_VALUE)
        REFUSED(clfftSetPlanPrecision(plan, ENDPRECISION + past));
        REFUSED(clfftSetResultLocation(plan, ENDPLACE + past));
        REFUSED(clfftSetPlanTransposeResult(plan, ENDTRANSPOSED + past));
        REFUSED(clfftSetLayout(plan, ENDLAYOUT + past, CLFFT_REAL));
        REFUSED(clfftSetLayout(plan, CLFFT_REAL, ENDLAYOUT + past));
        REFUSED(clfftSetPlanScale(plan, ENDDIRECTION + past, 1));
        REFUSED(clfftGetPlanScale(plan, ENDDIRECTION + past, &scale));
    }
    RUN(plan);
}

TEST(any_direction_but_forward_names_the_backward_scale) {
    clfftPlanHandle plan = line_plan(16);
    cl_float scale;
    OK(clfftSetPlanScale(plan, (clfftDirection)0, 3));
    OK(clfftGetPlanScale(plan, (clfftDirection)-2, &scale));
    job *j = describe(plan);
    CHECK(scale == 3 && j->backward_scale == 3 && j->forward_scale == 1);
}

TEST(only_pairs_of_layouts_that_fit_are_taken) {
    /* No layout, complex, Hermitian and real. */
    const int family[] = {0, 1, 1, 2, 2, 3};
    for (int in = 0; in < ENDLAYOUT; in++) {
        for (int out = 0; out < ENDLAYOUT; out++) {
            int fits = (family[in] == 1 && family[out] == 1) || family[in] * family[out] == 6;
            clfftPlanHandle plan = line_plan(16);
            OK(clfftSetLayout(plan, CLFFT_COMPLEX_PLANAR, CLFFT_COMPLEX_INTERLEAVED));
            EQUAL(clfftSetLayout(plan, in, out), fits ? CLFFT_SUCCESS : CLFFT_NOTIMPLEMENTED);
            job *j = describe(plan);
            EQUAL(j->in.layout, fits ? in : CLFFT_COMPLEX_PLANAR);
            EQUAL(j->out.layout, fits ? out : CLFFT_COMPLEX_INTERLEAVED);
        }
    }
}

TEST(the_default_scale_is_a_double_and_a_set_one_is_a_float) {
    clfftPlanHandle plans[] = {line_plan(9), line_plan(9)};
    OK(clfftSetPlanScale(plans[1], CLFFT_BACKWARD, 1.0f / 9));
    for (int set = 0; set < 2; set++) {
        OK(clfftSetPlanPrecision(plans[set], CLFFT_DOUBLE));
        job *j = prepare(plans[set]);
        j->backward_scale = set ? (double)(1.0f / 9) : 1.0 / 9;
        RUN_JOB(backward(j));
    }
}

TEST(a_scale_of_zero_gives_zeros) {
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanScale(plan, CLFFT_FORWARD, 0));
    RUN(plan);
}
