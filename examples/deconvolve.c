/* Sharpens a blurred image of stars by Richardson and Lucy's iteration. Each step is a convolution
 * and a correlation, whose callbacks do the division and the product between them. */
#include "common.h"

#include <clFFT_ext.h>

enum { WIDTH = 200, HEIGHT = 150, PIXELS = WIDTH * HEIGHT, SPREAD = 15, STARS = 20, STEPS = 60 };

static const char divide[] =
    "void divide(__global void *out, uint i, __global void *seen, float blurred)"
    "{ ((__global float *)out)[i] = ((__global float *)seen)[i] / fmax(blurred, 1e-6f); }";
static const char multiply[] =
    "void multiply(__global void *out, uint i, __global void *unused, float factor)"
    "{ ((__global float *)out)[i] *= factor; }";

/* Out of place, with rows of these widths on its two sides. */
static clfftPlanHandle new_plan(Device *device, size_t padded[2], size_t width, size_t out_width) {
    clfftExtAxis axes[] = {{padded[0], 1, 1}, {padded[1], width, out_width}};
    clfftPlanHandle plan;
    CHECK(clfftCreateDefaultPlan(&plan, device->context, CLFFT_2D, padded));
    CHECK(clfftExtSetPlanGeometry(plan, 2, axes, 0, NULL));
    CHECK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    return plan;
}

static void run(Device *device, clfftPlanHandle plan, cl_mem from, cl_mem to) {
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &device->queue, 0, NULL, NULL, &from, &to, NULL));
}

/* The origin puts the centre of the spread at position 0, so that filtering moves nothing. */
static cl_mem new_spectrum(Device *device, size_t padded[2], float *spread) {
    size_t kept = padded[0] / 2 + 1, held[] = {SPREAD, SPREAD};
    cl_mem taps = new_buffer(device, SPREAD * SPREAD * sizeof(float), spread);
    cl_mem spectrum = new_buffer(device, kept * padded[1] * sizeof(cl_float2), NULL);
    clfftPlanHandle plan = new_plan(device, padded, SPREAD, kept);
    CHECK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    CHECK(clfftExtSetPlanPadding(plan, 2, held, NULL));
    for (cl_uint axis = 0; axis < 2; axis++)
        CHECK(clfftExtSetPlanOrigin(plan, CLFFT_EXT_INPUT, axis, -(SPREAD / 2), CLFFT_EXT_SHIFTED));
    run(device, plan, taps, spectrum);
    CHECK(clfftDestroyPlan(&plan));
    CHECK(clReleaseMemObject(taps));
    return spectrum;
}

static clfftPlanHandle new_filter(Device *device, size_t padded[2], clfftExtConvolution mode, cl_mem spectrum) {
    size_t held[] = {WIDTH, HEIGHT};
    clfftPlanHandle plan = new_plan(device, padded, WIDTH, WIDTH);
    CHECK(clfftExtSetPlanConvolution(plan, mode, CLFFT_REAL, spectrum));
    CHECK(clfftExtSetPlanPadding(plan, 2, held, held));
    return plan;
}

/* A Gaussian with a fainter one beside it, so that convolving and correlating differ. */
static void make_spread(float *spread) {
    double total = 0;
    for (int i = 0; i < SPREAD * SPREAD; i++) {
        int x = i % SPREAD - SPREAD / 2, y = i / SPREAD - SPREAD / 2;
        total += spread[i] = (float)(exp(-(x * x + y * y) / 3.0) + 0.4 * exp(-((x - 3) * (x - 3) + y * y) / 3.0));
    }
    for (int i = 0; i < SPREAD * SPREAD; i++) spread[i] /= (float)total;
}

static void add_star(float *sky, float *seen, const float *spread) {
    int x = SPREAD + rand() % (WIDTH - 2 * SPREAD), y = SPREAD + rand() % (HEIGHT - 2 * SPREAD);
    float brightness = (float)(20 + rand() % 80);
    sky[y * WIDTH + x] += brightness;
    for (int i = 0; i < SPREAD * SPREAD; i++)
        seen[(y + i / SPREAD - SPREAD / 2) * WIDTH + x + i % SPREAD - SPREAD / 2] += brightness * spread[i];
}

static double distance(const float *image, const float *sky) {
    double error = 0, norm = 0;
    for (int i = 0; i < PIXELS; i++) {
        error += pow(image[i] - sky[i], 2);
        norm += pow(sky[i], 2);
    }
    return sqrt(error / norm);
}

int main(void) {
    static float spread[SPREAD * SPREAD], sky[PIXELS], seen[PIXELS], sharp[PIXELS];
    make_spread(spread);
    for (int star = 0; star < STARS; star++) add_star(sky, seen, spread);
    for (int i = 0; i < PIXELS; i++) sharp[i] = 1;

    Device device = open_device();
    CHECK(clfftSetup(NULL));
    size_t padded[2];
    CHECK(clfftExtGetFastLength(device.queue, WIDTH + SPREAD / 2, &padded[0]));
    CHECK(clfftExtGetFastLength(device.queue, HEIGHT + SPREAD / 2, &padded[1]));
    cl_mem spectrum = new_spectrum(&device, padded, spread), observed = new_buffer(&device, sizeof seen, seen);
    cl_mem estimate = new_buffer(&device, sizeof sharp, sharp), ratio = new_buffer(&device, sizeof sharp, NULL);
    clfftPlanHandle blur = new_filter(&device, padded, CLFFT_EXT_CONVOLVE, spectrum);
    clfftPlanHandle correct = new_filter(&device, padded, CLFFT_EXT_CORRELATE, spectrum);
    CHECK(clfftSetPlanCallback(blur, "divide", divide, 0, POSTCALLBACK, &observed, 1));
    CHECK(clfftSetPlanCallback(correct, "multiply", multiply, 0, POSTCALLBACK, NULL, 0));

    for (int step = 0; step < STEPS; step++) {
        run(&device, blur, estimate, ratio);
        run(&device, correct, ratio, estimate);
    }
    read_buffer(&device, estimate, sizeof sharp, sharp);
    double before = distance(seen, sky), after = distance(sharp, sky);
    printf("deconvolve: %d steps on %s took the error from %.2f to %.2f\n", STEPS, device.name, before, after);

    CHECK(clfftDestroyPlan(&blur));
    CHECK(clfftDestroyPlan(&correct));
    cl_mem buffers[] = {spectrum, observed, estimate, ratio};
    for (int i = 0; i < 4; i++) CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clfftTeardown());
    close_device(&device);
    return after < before / 2 ? 0 : 1;
}
