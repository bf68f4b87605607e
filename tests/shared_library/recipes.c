/* Runs the recipes of docs/guide.md against the sums that define them. */

#include "rig.h"

#include <complex.h>

#define PI 3.14159265358979323846
#define NEAR(actual, expected, bound) CHECK(cabs((double complex)(actual) - (expected)) <= (bound))

enum { N = 12, TAPS = 4, ROOM = 256 };

static float reals[ROOM], real_result[ROOM];
static float complex points[ROOM], result[ROOM];

static double complex root(int power)
{
    return cexp(-2 * PI * I * power / N);
}

/* The last frame is silent. */
static void check_spectrogram(void)
{
    enum { HOP = 3, FRAMES = 9 };
    short samples[HOP * FRAMES + N][2] = {{0}};
    for (int i = 0; i < 2 * HOP * (FRAMES - 1); i++)
        samples[i / 2][i % 2] = (short)(reals[i] * 32000);
    clfftPlanHandle plan;
    cl_mem levels = upload(NULL, sizeof real_result);
    OK(plan_spectrogram(&plan, context, upload(reals, N * sizeof(float)), N, HOP, FRAMES));
    OK(run(plan, CLFFT_FORWARD, upload(samples, sizeof samples), levels));
    download(levels, real_result, sizeof real_result);
    for (int i = 0; i < N * (FRAMES - 1); i++) {
        double complex sum = 0;
        for (int j = 0; j < N; j++) {
            const short *iq = samples[i / N * HOP + j];
            sum += reals[j] * (iq[0] + I * (double)iq[1]) * root(j * (i % N - N / 2));
        }
        NEAR(real_result[i], 20 * log10(cabs(sum)), 1e-3);
    }
    for (int k = 0; k < N; k++)
        CHECK(real_result[N * (FRAMES - 1) + k] == -INFINITY);
}

/* Filter f has the taps from reals[f * TAPS] on. */
static cl_mem new_spectra(int filters)
{
    float complex spectra[ROOM] = {0};
    for (int i = 0; i < filters * N; i++)
        for (int j = 0; j < TAPS; j++)
            spectra[i] += reals[i / N * TAPS + j] * root(j * (i % N));
    return upload(spectra, sizeof spectra);
}

static void check_bank(void)
{
    enum { FILTERS = 3, BLOCKS = 5, ROW = BLOCKS * (N - TAPS + 1) };
    clfftPlanHandle plan;
    cl_mem rows = upload(NULL, sizeof result);
    OK(plan_bank(&plan, context, new_spectra(FILTERS), FILTERS, TAPS, N, BLOCKS));
    OK(run(plan, CLFFT_FORWARD, upload(points, (ROW + TAPS - 1) * sizeof *points), rows));
    download(rows, result, sizeof result);
    for (int i = 0; i < FILTERS * ROW; i++) {
        double complex sum = 0;
        for (int j = 0; j < TAPS; j++)
            sum += reals[i / ROW * TAPS + j] * points[i % ROW + TAPS - 1 - j];
        NEAR(result[i], sum, 1e-5);
    }
}

static void check_same(void)
{
    enum { SAMPLES = N - TAPS / 2 };
    clfftPlanHandle plan;
    float *signal = reals + 100;
    cl_mem data = upload(signal, SAMPLES * sizeof(float));
    OK(plan_same(&plan, context, new_spectra(1), TAPS, N, SAMPLES));
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, real_result, SAMPLES * sizeof(float));
    for (int k = 0; k < SAMPLES; k++) {
        double sum = 0;
        for (int j = 0, from = k + (TAPS - 1) / 2; j < TAPS; j++, from--)
            sum += from >= 0 && from < SAMPLES ? reals[j] * signal[from] : 0;
        NEAR(real_result[k], sum, 1e-5);
    }
}

static void check_poisson(void)
{
    enum { NY = 7, KEPT = N / 2 + 1 };
    float factors[NY * KEPT], *u = real_result;
    for (int i = 0; i < NY * KEPT; i++)
        factors[i] = 1 / (2 * cos(2 * PI * (i % KEPT) / N) + 2 * cos(PI * (i / KEPT + 1) / NY) - 4);
    clfftPlanHandle plan;
    cl_mem data = upload(reals, sizeof reals);
    OK(plan_poisson(&plan, context, upload(factors, sizeof factors), N, NY));
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, u, sizeof reals);
    for (int i = 0; i < N * NY; i++) {
        int x = i % N, y = i / N;
        double across = (y > 0 ? u[i - N] : -u[i]) + (y < NY - 1 ? u[i + N] : -u[i]);
        NEAR(across + u[y * N + (x + 1) % N] + u[y * N + (x + N - 1) % N] - 4 * u[i], reals[i], 1e-5);
    }
}

int main(void)
{
    start();
    for (int i = 0; i < ROOM; i++) {
        reals[i] = rand() % 2001 / 1000.0f - 1;
        points[i] = reals[i] + I * (rand() % 2001 / 1000.0f - 1);
    }
    check_spectrogram();
    check_bank();
    check_same();
    check_poisson();
    return clfftTeardown();
}
