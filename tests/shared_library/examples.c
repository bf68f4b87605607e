/* Runs the examples of the manual, but for its recipes, against the sums that define them. */

#include "rig.h"

#include <complex.h>

#define PI 3.14159265358979323846
#define NEAR(actual, expected, bound) CHECK(cabs((double complex)(actual) - (expected)) <= (bound))

enum { N = 12, ROOM = 256 };

static float reals[ROOM], real_result[ROOM];
static float complex points[ROOM], result[ROOM];

static double complex root(int power, int order)
{
    return cexp(-2 * PI * I * power / order);
}

static double complex bin(const float complex *line, int stride, int k)
{
    double complex sum = 0;
    for (int j = 0; j < N; j++)
        sum += line[j * stride] * root(j * k, N);
    return sum;
}

static void check_spectra(void)
{
    cl_mem data = upload(points, sizeof points);
    OK(spectra(context, queue, data, N, 3));
    download(data, result, sizeof result);
    for (int i = 0; i < 3 * N; i++)
        NEAR(result[i], bin(points + i / N * N, 1, i % N), 1e-5);
}

static void check_image(void)
{
    enum { WIDTH = 6, HEIGHT = 4, KEPT = WIDTH / 2 + 1 };
    clfftPlanHandle plan;
    cl_mem data = upload(reals, sizeof reals);
    OK(plan_image(&plan, context, WIDTH, HEIGHT));
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, result, sizeof reals);
    for (int k = 0; k < KEPT * HEIGHT; k++) {
        double complex sum = 0;
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                sum += reals[y * 2 * KEPT + x] * root(x * (k % KEPT), WIDTH) * root(y * (k / KEPT), HEIGHT);
        NEAR(result[k], sum, 1e-5);
    }
}

static void check_power(void)
{
    short samples[N];
    float complex line[N];
    for (int j = 0; j < N; j++) {
        samples[j] = (short)(reals[j] * 30000);
        line[j] = samples[j] / 32768.0f;
    }
    clfftPlanHandle plan;
    cl_mem power = upload(NULL, (N / 2 + 1) * sizeof(float));
    OK(plan_power(&plan, context, N));
    OK(run(plan, CLFFT_FORWARD, upload(samples, sizeof samples), power));
    download(power, real_result, (N / 2 + 1) * sizeof(float));
    for (int k = 0; k <= N / 2; k++)
        NEAR(real_result[k], pow(cabs(bin(line, 1, k)), 2), 1e-4);
}

/* From place 7 of one buffer to a row that lies apart from it, over it, and exactly on it. */
static void check_offsets(void)
{
    size_t n = N;
    clfftPlanHandle plan;
    OK(clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &n));
    OK(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    for (int row = 3; row > 0; row--) {
        cl_mem data = upload(points, sizeof points);
        OK(add_row(plan, queue, data, 7, data, row, 7));
        download(data, result, sizeof result);
        for (int i = 0; i < ROOM; i++) {
            int k = i - 7 * row;
            NEAR(result[i], k >= 0 && k < N ? bin(points + 7, 1, k) : points[i], 1e-5);
        }
    }
}

static void check_diagnosis(void)
{
    size_t n = N;
    clfftPlanHandle plan;
    char told[4096] = "";
    FILE *file = tmpfile();
    OK(clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &n));
    bake_and_tell(0, queue, file);
    bake_and_tell(plan, queue, file);
    rewind(file);
    CHECK(fread(told, 1, sizeof told - 1, file) > 0);
    CHECK(strstr(told, "CLFFT_INVALID_PLAN\nclfftBakePlan failed"));
    CHECK(strstr(told, "CLFFT_SUCCESS\nsingle complex 12, batch 1"));

    cl_ulong nanoseconds = CL_ULONG_MAX;
    OK(time_once(plan, queue, upload(points, sizeof points), &nanoseconds));
    CHECK(nanoseconds != CL_ULONG_MAX);
}

static void check_filter(void)
{
    clfftPlanHandle plan;
    const float complex *filter = points + N;
    cl_mem data = upload(points, sizeof points), spectrum = upload(points + N, N * sizeof *points);
    OK(plan_filter(&plan, context, queue, spectrum, N));
    OK(clReleaseMemObject(spectrum));
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, result, sizeof result);
    for (int k = 0; k < N; k++) {
        double complex sum = 0;
        for (int j = 0; j < N; j++)
            sum += points[(k - j + N) % N] * filter[j];
        NEAR(result[k], sum, 1e-5);
    }
}

static void check_linear_filter(void)
{
    enum { SAMPLES = 19, TAPS = 5, OUTPUTS = SAMPLES + TAPS - 1 };
    clfftPlanHandle plan;
    float *taps = reals + SAMPLES;
    cl_mem out = upload(NULL, OUTPUTS * sizeof(float));
    OK(plan_linear_filter(&plan, context, queue, SAMPLES, upload(taps, TAPS * sizeof(float)), TAPS,
                          upload(NULL, OUTPUTS * sizeof *points)));
    OK(run(plan, CLFFT_FORWARD, upload(reals, SAMPLES * sizeof(float)), out));
    download(out, real_result, OUTPUTS * sizeof(float));
    for (int k = 0; k < OUTPUTS; k++) {
        double sum = 0;
        for (int j = 0; j < TAPS; j++)
            sum += k - j >= 0 && k - j < SAMPLES ? reals[k - j] * taps[j] : 0;
        NEAR(real_result[k], sum, 1e-5);
    }
}

static void check_blocks(void)
{
    clfftPlanHandle plan;
    cl_mem data = upload(reals, sizeof reals);
    OK(plan_blocks(&plan, context, ROOM / 64));
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, real_result, sizeof reals);
    for (int k = 0; k < ROOM; k++) {
        double sum = 0;
        for (int j = 0; j < 64; j++)
            sum += 4 * reals[k / 64 * 64 + j] * cos(PI * (j % 8 + 0.5) * (k % 8) / 8) *
                   cos(PI * (j / 8 + 0.5) * (k / 8 % 8) / 8);
        NEAR(real_result[k], sum, 1e-4);
    }
    OK(run(plan, CLFFT_BACKWARD, data, NULL));
    download(data, real_result, sizeof reals);
    for (int j = 0; j < ROOM; j++)
        NEAR(real_result[j], reals[j], 1e-5);
}

static void check_middle_axis(void)
{
    enum { P = 2, R = 3 };
    double complex array[P * N * R];
    for (int i = 0; i < P * N * R; i++)
        array[i] = points[i];
    clfftPlanHandle plan;
    cl_mem data = upload(array, sizeof array);
    OK(plan_middle_axis(&plan, context, P, N, R));
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, array, sizeof array);
    for (int i = 0; i < P * N * R; i++)
        NEAR(array[i], bin(points + i / (N * R) * N * R + i % R, R, i / R % N) / sqrt(N), 1e-13);
}

static double from_half(cl_half bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static void check_halves(void)
{
    cl_half halves[N][2];
    float complex line[N];
    for (int j = 0; j < N; j++) {
        halves[j][0] = (cl_half)(0x3800 + rand() % 1024);
        halves[j][1] = (cl_half)(0xb400 + rand() % 1024);
        line[j] = from_half(halves[j][0]) + I * from_half(halves[j][1]);
    }
    clfftPlanHandle plan;
    cl_mem data = upload(halves, sizeof halves);
    OK(plan_halves(&plan, context, N));
    OK(run(plan, CLFFT_FORWARD, data, NULL));
    download(data, halves, sizeof halves);
    for (int k = 0; k < N; k++)
        NEAR(from_half(halves[k][0]) + I * from_half(halves[k][1]), bin(line, 1, k) / N, 1e-3);
}

static void check_volume(void)
{
    size_t lengths[] = {N, 1, 2};
    for (int i = 0; i < 2 * N; i++)
        result[i] = points[i];
    OK(transform_volume(context, 1, &queue, lengths, (cl_float2 *)result));
    for (int k = 0; k < N; k++)
        NEAR(result[N + k], bin(points, 1, k) - bin(points + N, 1, k), 1e-5);
}

int main(void)
{
    start();
    for (int i = 0; i < ROOM; i++) {
        reals[i] = rand() % 2001 / 1000.0f - 1;
        points[i] = reals[i] + I * (rand() % 2001 / 1000.0f - 1);
    }
    check_spectra();
    check_image();
    check_power();
    check_offsets();
    check_diagnosis();
    check_filter();
    check_linear_filter();
    check_blocks();
    check_middle_axis();
    check_halves();
    check_volume();
    return clfftTeardown();
}
