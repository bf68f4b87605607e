/* What becomes of the backward scale when a plan made for 32 points is set to 64. */

#include "rig.h"

enum { MADE = 32, N = 64 };

static clfftPlanHandle plan;

static void new_plan(void)
{
    size_t n = MADE;
    OK(clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &n));
}

static double scale_once_resized(void)
{
    size_t n = N;
    double scale;
    OK(clfftSetPlanLength(plan, CLFFT_1D, &n));
    OK(clfftExtGetPlanScale(plan, CLFFT_BACKWARD, &scale));
    return scale;
}

/* The filter is 1 at place 0 and 0 elsewhere, so the sums are the input itself. */
static void check_convolution(int is_resized_first)
{
    float ones[2 * N] = {0}, values[N];
    for (int i = 0; i < N; i++) {
        ones[2 * i] = 1;
        values[i] = i;
    }
    cl_mem data = upload(values, sizeof values);
    new_plan();
    if (is_resized_first)
        CHECK(scale_once_resized() == 1.0 / MADE);
    OK(clfftExtSetPlanConvolution(plan, CLFFT_EXT_CONVOLVE, CLFFT_REAL, upload(ones, sizeof ones)));
    if (!is_resized_first)
        CHECK(scale_once_resized() == 1.0 / N);
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, values, sizeof values);
    for (int i = 0; i < N; i++)
        CHECK(fabs(values[i] - i) < 1e-4);
    OK(clfftSetPlanScale(plan, CLFFT_BACKWARD, 3));
    CHECK(scale_once_resized() == 3);
}

int main(void)
{
    clfftExtAxis axes[] = {{MADE, 1, 1}, {2, N, N}};
    clfftExtTrig cosine = CLFFT_EXT_DCT2;
    size_t held = 8;
    start();
    check_convolution(0);
    check_convolution(1);

    new_plan();
    OK(clfftExtSetPlanGeometry(plan, 2, axes, 0, NULL));
    CHECK(scale_once_resized() == 1.0 / N);
    new_plan();
    OK(clfftExtSetPlanPadding(plan, 1, &held, NULL));
    CHECK(scale_once_resized() == 1.0 / N);
    new_plan();
    OK(clfftExtSetPlanStorage(plan, CLFFT_EXT_NATIVE, CLFFT_EXT_HALF));
    CHECK(scale_once_resized() == 1.0 / N);
    new_plan();
    OK(clfftExtSetPlanTrig(plan, 1, &cosine));
    CHECK(scale_once_resized() == 0.5 / N);
    return clfftTeardown();
}
