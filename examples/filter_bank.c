/* Splits one long complex signal into bands with a bank of filters, by overlap-save, in one enqueue. */
#include "common.h"

#include <clFFT_ext.h>

/* A block of N samples gives HOP outputs that its two ends have not mixed. */
enum { BANDS = 8, TAPS = 129, N = 1024, HOP = N - TAPS + 1, BLOCKS = 20 };
enum { OUTPUTS = BLOCKS * HOP, SAMPLES = OUTPUTS + TAPS - 1 };

static cl_float2 input[SAMPLES], taps[BANDS][TAPS], bands[BANDS][OUTPUTS];

/* Each filter is a Hann window, turned at its band's frequency. */
static void design_filters(void) {
    for (int band = 0; band < BANDS; band++)
        for (int j = 0; j < TAPS; j++) {
            double size = (1 - cos(TWO_PI * (j + 0.5) / TAPS)) / TAPS, angle = TWO_PI * band * j / BANDS;
            taps[band][j].s[0] = (float)(size * cos(angle));
            taps[band][j].s[1] = (float)(size * sin(angle));
        }
}

static void run(Device *device, clfftPlanHandle plan, cl_mem from, cl_mem to) {
    CHECK(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &device->queue, 0, NULL, NULL, &from, &to, NULL));
}

static void filter(Device *device) {
    size_t n = N, tap_count = TAPS, hop = HOP;
    cl_mem filters = new_buffer(device, sizeof taps, taps), samples = new_buffer(device, sizeof input, input);
    cl_mem spectra = new_buffer(device, BANDS * N * sizeof(cl_float2), NULL);
    cl_mem results = new_buffer(device, sizeof bands, NULL);

    /* The filters' spectra, one after another. */
    clfftPlanHandle plan;
    CHECK(clfftCreateDefaultPlan(&plan, device->context, CLFFT_1D, &n));
    CHECK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    CHECK(clfftExtSetPlanPadding(plan, 1, &tap_count, NULL));
    CHECK(clfftSetPlanBatchSize(plan, BANDS));
    CHECK(clfftSetPlanDistance(plan, TAPS, N));
    run(device, plan, filters, spectra);

    /* All bands read the same blocks, and all blocks of a band share its spectrum. */
    clfftExtAxis block = {N, 1, 1}, batch[] = {{BLOCKS, HOP, HOP}, {BANDS, 0, OUTPUTS}};
    size_t spectrum_strides[] = {0, N};
    CHECK(clfftExtSetPlanGeometry(plan, 1, &block, 2, batch));
    CHECK(clfftExtSetPlanConvolution(plan, CLFFT_EXT_CONVOLVE, CLFFT_COMPLEX_INTERLEAVED, spectra));
    CHECK(clfftExtSetPlanSpectrumLayout(plan, CLFFT_COMPLEX_INTERLEAVED, 0, 2, spectrum_strides));
    CHECK(clfftExtSetPlanPadding(plan, 1, NULL, &hop));
    CHECK(clfftExtSetPlanOrigin(plan, CLFFT_EXT_OUTPUT, 0, TAPS - 1, CLFFT_EXT_SHIFTED));
    run(device, plan, samples, results);
    read_buffer(device, results, sizeof bands, bands);

    CHECK(clfftDestroyPlan(&plan));
    cl_mem buffers[] = {filters, samples, spectra, results};
    for (int i = 0; i < 4; i++) CHECK(clReleaseMemObject(buffers[i]));
}

static double error_against_direct_sums(void) {
    double error = 0, norm = 0;
    for (int band = 0; band < BANDS; band++)
        for (int k = 0; k < OUTPUTS; k++) {
            double re = 0, im = 0;
            for (int j = 0; j < TAPS; j++) {
                const float *x = input[k + TAPS - 1 - j].s, *h = taps[band][j].s;
                re += (double)x[0] * h[0] - (double)x[1] * h[1];
                im += (double)x[0] * h[1] + (double)x[1] * h[0];
            }
            error += pow(bands[band][k].s[0] - re, 2) + pow(bands[band][k].s[1] - im, 2);
            norm += re * re + im * im;
        }
    return sqrt(error / norm);
}

int main(void) {
    design_filters();
    for (int i = 0; i < 2 * SAMPLES; i++) input[i / 2].s[i % 2] = (float)rand() / (float)RAND_MAX - 0.5f;
    Device device = open_device();
    CHECK(clfftSetup(NULL));
    filter(&device);
    CHECK(clfftTeardown());

    double error = error_against_direct_sums();
    printf("filter_bank: %d bands of %d samples on %s, relative error %.1e\n", BANDS, OUTPUTS, device.name, error);
    close_device(&device);
    return error < 1e-5 ? 0 : 1;
}
