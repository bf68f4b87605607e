/* Callbacks turn 16-bit samples into a magnitude spectrum, with no extra pass over memory. */
#include "common.h"

enum { LENGTH = 4096, BINS = LENGTH / 2 + 1, TONE = 440 };

/* Takes the place of each load, so the input buffer may hold any type. */
static const char LOAD[] =
    "float load_sample(__global void *input, uint offset, __global void *user) {\n"
    "    return ((__global short *)input)[offset] / 32768.0f;\n"
    "}\n";

/* Takes the place of each store. Its user data is a gain. */
static const char STORE[] =
    "void store_magnitude(__global void *output, uint offset, __global void *user, float2 value) {\n"
    "    ((__global float *)output)[offset] = length(value) * *(__global float *)user;\n"
    "}\n";

int main(void) {
    static cl_short samples[LENGTH];
    static float magnitudes[BINS];
    float gain = 2.0f / LENGTH;
    for (int i = 0; i < LENGTH; i++) samples[i] = (cl_short)lround(16384 * sin(TWO_PI * TONE * i / LENGTH));
    Device device = open_device();
    cl_mem input = new_buffer(&device, sizeof samples, samples);
    cl_mem output = new_buffer(&device, sizeof magnitudes, NULL);
    cl_mem user = new_buffer(&device, sizeof gain, &gain);

    size_t length = LENGTH;
    clfftPlanHandle plan;
    CHECK(clfftSetup(NULL));
    CHECK(clfftCreateDefaultPlan(&plan, device.context, CLFFT_1D, &length));
    CHECK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    CHECK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    CHECK(clfftSetPlanCallback(plan, "load_sample", LOAD, 0, PRECALLBACK, NULL, 0));
    CHECK(clfftSetPlanCallback(plan, "store_magnitude", STORE, 0, POSTCALLBACK, &user, 1));
    CHECK(clfftBakePlan(plan, 1, &device.queue, NULL, NULL));
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &device.queue, 0, NULL, NULL, &input, &output, NULL));
    read_buffer(&device, output, sizeof magnitudes, magnitudes);

    CHECK(clfftDestroyPlan(&plan));
    CHECK(clfftTeardown());
    CHECK(clReleaseMemObject(input));
    CHECK(clReleaseMemObject(output));
    CHECK(clReleaseMemObject(user));
    close_device(&device);

    printf("callbacks: bin %d has magnitude %.4f (expected 0.5)\n", TONE, magnitudes[TONE]);
    return fabsf(magnitudes[TONE] - 0.5f) < 1e-4f ? 0 : 1;
}
