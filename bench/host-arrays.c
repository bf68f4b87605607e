/* Times clfftExtTransformHost on ordinary host memory, and checks its results.
 *
 *     cc -O2 bench/host-arrays.c -o host-arrays $(pkg-config --cflags --libs clFFT) -lOpenCL -lm
 *     ./host-arrays [DIVISOR]
 *
 * It needs 20 GiB of host memory and a device with a buffer of 4 GiB. A DIVISOR that is a power of
 * two, up to 256, makes everything that much smaller. */
#define _POSIX_C_SOURCE 200809L
#include "../examples/common.h"
#include <clFFT_ext.h>
#include <complex.h>
#include <string.h>
#include <time.h>

enum { REPEATS = 5 };
static const size_t GIB = (size_t)1 << 30;

static Device device;
static float complex *input, *output;

typedef struct {
    size_t n[3], batch, cap;
    clfftPlanHandle plan;
    /* With a buffer, the job is done by a write, an enqueue and a read. */
    cl_mem buffer;
} Job;

static size_t points_of(const Job *job) { return job->n[0] * job->n[1] * job->n[2]; }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_once(Job *job) {
    size_t bytes = points_of(job) * job->batch * sizeof *input;
    clfftExtHostArrays arrays = {.input = {input}, .output = {output}};
    double start = now();
    if (job->buffer) {
        CHECK(clEnqueueWriteBuffer(device.queue, job->buffer, CL_FALSE, 0, bytes, input, 0, NULL, NULL));
        CHECK(clfftEnqueueTransform(job->plan, CLFFT_FORWARD, 1, &device.queue, 0, NULL, NULL, &job->buffer,
                                    NULL, NULL));
        read_buffer(&device, job->buffer, bytes, output);
    } else {
        CHECK(clfftExtTransformHost(job->plan, CLFFT_FORWARD, 1, &device.queue, &arrays, job->cap));
    }
    return now() - start;
}

/* The input is zero but for a few points of each transform, so any result is a short sum. */
enum { IMPULSES = 8, SAMPLES = 100000 };

static size_t impulse_at(const Job *job, size_t transform, size_t number) {
    return (transform * 7919 + number * 2654435761u) % points_of(job);
}

static void fill(const Job *job) {
    memset(input, 0, points_of(job) * job->batch * sizeof *input);
    memset(output, 0, points_of(job) * job->batch * sizeof *output);
    for (size_t t = 0; t < job->batch; t++)
        for (size_t i = 0; i < IMPULSES; i++) input[t * points_of(job) + impulse_at(job, t, i)] += 1 + I * i;
}

/* The relative L2 error over random points of the output. */
static double sampled_error(const Job *job) {
    double error = 0, norm = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        size_t t = (size_t)rand() % job->batch, k = (size_t)rand() % points_of(job);
        double complex sum = 0;
        for (size_t i = 0; i < IMPULSES; i++) {
            double turns = 0;
            for (size_t axis = 0, a = impulse_at(job, t, i), b = k; axis < 3; axis++) {
                size_t n = job->n[axis];
                turns += (double)(a % n * (b % n) % n) / (double)n;
                a /= n, b /= n;
            }
            sum += (1 + I * i) * cexp(-TWO_PI * I * turns);
        }
        error += pow(cabs(output[t * points_of(job) + k] - sum), 2);
        norm += pow(cabs(sum), 2);
    }
    return sqrt(error / norm);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Prints a row, and returns the median time. */
static double measure(const char *how, Job job) {
    size_t bytes = points_of(&job) * job.batch * sizeof *input;
    int is_plain = strcmp(how, "plain calls") == 0, repeats = bytes < GIB / 64 ? 101 : REPEATS;
    CHECK(clfftCreateDefaultPlan(&job.plan, device.context, CLFFT_3D, job.n));
    CHECK(clfftSetPlanBatchSize(job.plan, job.batch));
    CHECK(clfftSetResultLocation(job.plan, is_plain ? CLFFT_INPLACE : CLFFT_OUTOFPLACE));
    job.buffer = is_plain ? new_buffer(&device, bytes, NULL) : NULL;
    fill(&job);
    double first = time_once(&job), error = sampled_error(&job), times[101];
    for (int i = 0; i < repeats; i++) times[i] = time_once(&job);
    qsort(times, (size_t)repeats, sizeof *times, ascending);
    printf("| %zu of %zux%zux%zu | %s | %.3f | %.1f | %.0f | %.1e |\n", job.batch, job.n[0], job.n[1], job.n[2],
           how, 1e3 * times[repeats / 2], 1e-9 * (double)bytes / times[repeats / 2], 1e3 * first, error);
    fflush(stdout);
    check(!(error < 5e-7), "the check of the result");
    if (job.buffer) CHECK(clReleaseMemObject(job.buffer));
    CHECK(clfftDestroyPlan(&job.plan));
    return times[repeats / 2];
}

int main(int argc, char **argv) {
    size_t divisor = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    check(divisor < 1 || divisor > 256 || (divisor & (divisor - 1)), "reading the divisor");
    size_t gib = GIB / divisor, lines = gib / 1024 / sizeof *input;
    input = malloc(10 * gib), output = malloc(10 * gib);
    check(!input || !output, "malloc");
    device = open_device();
    CHECK(clfftSetup(NULL));
    printf("%s, complex floats\n\n| Transforms | How | Median ms | GB/s | First call, ms | Error |\n"
           "|---|---|--:|--:|--:|--:|\n", device.name);

    for (size_t batch = 1; batch <= 4096 / divisor; batch *= 64) {
        measure("plain calls", (Job){.n = {1024, 1, 1}, .batch = batch});
        measure("host call", (Job){.n = {1024, 1, 1}, .batch = batch});
    }
    double plain = measure("plain calls", (Job){.n = {1024, 1, 1}, .batch = 4 * lines});
    double streamed = measure("host call", (Job){.n = {1024, 1, 1}, .batch = 4 * lines});
    double one = measure("host call", (Job){.n = {1024, 1, 1}, .batch = lines});
    double ten = measure("host call", (Job){.n = {1024, 1, 1}, .batch = 10 * lines});
    size_t depth = 512 / divisor;
    double whole = measure("no cap", (Job){.n = {1024, 1024, depth}, .batch = 1, .cap = (size_t)-1});
    double capped = measure("cap of a quarter", (Job){.n = {1024, 1024, depth}, .batch = 1, .cap = gib});
    double small = measure("cap of a half", (Job){.n = {1024, 256, depth}, .batch = 1, .cap = gib / 2});
    double large = measure("the same cap", (Job){.n = {1024, 2560, depth}, .batch = 1, .cap = gib / 2});
    measure("cap of a quarter", (Job){.n = {1024 * 1024 * depth, 1, 1}, .batch = 1, .cap = gib});

    printf("\nA batch is %.2f times as fast as by plain calls.\n", plain / streamed);
    printf("Under its cap, the 3D transform takes %.2f times as long.\n", capped / whole);
    printf("Ten times the data takes %.1f times as long as a batch, and %.1f as one transform.\n",
           ten / one, large / small);
    CHECK(clfftTeardown());
    close_device(&device);
    return 0;
}
