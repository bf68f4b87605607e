/* The smallest use: a complex transform in place finds the frequency of a tone. */
#include "common.h"

enum { LENGTH = 1009, TONE = 37 }; /* Any length works, primes too. */

int main(void) {
    static float data[LENGTH][2];
    for (int i = 0; i < LENGTH; i++) {
        data[i][0] = (float)cos(TWO_PI * TONE * i / LENGTH);
        data[i][1] = (float)sin(TWO_PI * TONE * i / LENGTH);
    }
    Device device = open_device();
    cl_mem buffer = new_buffer(&device, sizeof data, data);

    /* A new plan is single precision, complex interleaved and in place. */
    size_t length = LENGTH;
    clfftPlanHandle plan;
    CHECK(clfftSetup(NULL));
    CHECK(clfftCreateDefaultPlan(&plan, device.context, CLFFT_1D, &length));
    CHECK(clfftBakePlan(plan, 1, &device.queue, NULL, NULL));
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &device.queue, 0, NULL, NULL, &buffer, NULL, NULL));
    read_buffer(&device, buffer, sizeof data, data);

    CHECK(clfftDestroyPlan(&plan));
    CHECK(clfftTeardown());
    CHECK(clReleaseMemObject(buffer));
    close_device(&device);

    int peak = 0;
    for (int k = 1; k < LENGTH; k++)
        if (hypotf(data[k][0], data[k][1]) > hypotf(data[peak][0], data[peak][1])) peak = k;
    printf("complex_1d: the peak is %.2f in bin %d (expected %d in bin %d)\n", data[peak][0], peak, LENGTH, TONE);
    return peak == TONE && fabsf(data[peak][0] - LENGTH) < 0.01f ? 0 : 1;
}
