#include "job.h"

static clfftPlanHandle default_plan(clfftDim dim, const size_t *lengths) {
    clfftPlanHandle plan;
    OK(clfftCreateDefaultPlan(&plan, context(), dim, lengths));
    return plan;
}

clfftPlanHandle line_plan(size_t n) {
    return default_plan(CLFFT_1D, &n);
}

clfftPlanHandle plane_plan(size_t n0, size_t n1) {
    return default_plan(CLFFT_2D, SIZES(n0, n1));
}

clfftPlanHandle cube_plan(size_t n0, size_t n1, size_t n2) {
    return default_plan(CLFFT_3D, SIZES(n0, n1, n2));
}

clfftPlanHandle out_of_place(clfftPlanHandle plan) {
    OK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    return plan;
}

clfftPlanHandle batched(clfftPlanHandle plan, size_t batch) {
    OK(clfftSetPlanBatchSize(plan, batch));
    return plan;
}

clfftPlanHandle with_layouts(clfftPlanHandle plan, clfftLayout in, clfftLayout out) {
    clfftDim dim;
    cl_uint count;
    OK(clfftSetLayout(plan, in, out));
    OK(clfftGetPlanDim(plan, &dim, &count));
    job *shape = describe(plan);
    size_t rows[2] = {row_length(shape, &shape->in), row_length(shape, &shape->out)};
    if (shape->in_place && in == CLFFT_REAL) rows[0] = 2 * rows[1];
    if (shape->in_place && out == CLFFT_REAL) rows[1] = 2 * rows[0];
    size_t n1 = shape->n[1], n2 = shape->n[2];
    OK(clfftSetPlanInStride(plan, dim, SIZES(1, rows[0], rows[0] * n1)));
    OK(clfftSetPlanOutStride(plan, dim, SIZES(1, rows[1], rows[1] * n1)));
    OK(clfftSetPlanDistance(plan, rows[0] * n1 * n2, rows[1] * n1 * n2));
    return plan;
}

clfftStatus bake(clfftPlanHandle plan) {
    return clfftBakePlan(plan, 1, queue(), NULL, NULL);
}

int is_baked(clfftPlanHandle plan) {
    size_t bytes;
    clfftStatus status = clfftGetTmpBufSize(plan, &bytes);
    CHECK(status == CLFFT_SUCCESS || status == CLFFT_INVALID_OPERATION);
    return status == CLFFT_SUCCESS;
}
