/* Measures the library's own host time for one enqueue. The driver's two launching calls are
 * replaced by ones that do nothing; its queries are real, and so are counted against the library.
 *
 *     make stage && cc -O2 -Iinclude -o build/host-time bench/host-time.c \
 *         -Lbuild/prefix/lib -Wl,-rpath,build/prefix/lib -lclFFT -lOpenCL && build/host-time
 */
#define _POSIX_C_SOURCE 200112L
#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC diagnostic ignored "-Wunused-parameter"

#include <clFFT.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { CALLS = 10000, TIMINGS = 101 };

static cl_context context;
static cl_command_queue queue;
static long launches;

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue on, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *items, const size_t *group,
                              cl_uint waits, const cl_event *wait, cl_event *event)
{
    REQUIRE(!event);
    launches++;
    return CL_SUCCESS;
}

static double thread_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, size_t length, clfftLayout layout, clfftResultLocation place)
{
    clfftPlanHandle plan;
    cl_mem buffers[4];
    double times[TIMINGS];
    for (int i = 0; i < 4; i++)
        REQUIRE(buffers[i] = clCreateBuffer(context, 0, length * sizeof(cl_float2), NULL, NULL));
    REQUIRE(!clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &length));
    REQUIRE(!clfftSetLayout(plan, layout, layout) && !clfftSetResultLocation(plan, place));
    REQUIRE(!clfftBakePlan(plan, 1, &queue, NULL, NULL));
    launches = 0;
    for (int timing = 0; timing < TIMINGS; timing++) {
        double start = thread_nanoseconds();
        for (int call = 0; call < CALLS; call++)
            REQUIRE(!clfftEnqueueTransform(plan, call % 2 ? CLFFT_BACKWARD : CLFFT_FORWARD, 1, &queue,
                                           0, NULL, NULL, buffers, buffers + 2, NULL));
        times[timing] = (thread_nanoseconds() - start) / CALLS;
    }
    qsort(times, TIMINGS, sizeof *times, ascending);
    printf("| %s | %ld | %.0f |\n", name, launches / CALLS / TIMINGS, times[TIMINGS / 2]);
    for (int i = 0; i < 4; i++)
        clReleaseMemObject(buffers[i]);
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    REQUIRE(!clGetPlatformIDs(1, &platform, NULL));
    REQUIRE(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    REQUIRE(queue = clCreateCommandQueue(context, device, 0, NULL));
    /* A probe needs real launches, and a fused kernel a real event. */
    setenv("CLFFT_NO_EXTRAS", "1", 1);
    puts("| Plan | Launches | Median ns for an enqueue |\n|---|---|---|");
    measure("64, in place", 64, CLFFT_COMPLEX_INTERLEAVED, CLFFT_INPLACE);
    measure("64, out of place", 64, CLFFT_COMPLEX_INTERLEAVED, CLFFT_OUTOFPLACE);
    measure("64, planar, out of place", 64, CLFFT_COMPLEX_PLANAR, CLFFT_OUTOFPLACE);
    measure("2^20, in place", 1 << 20, CLFFT_COMPLEX_INTERLEAVED, CLFFT_INPLACE);
    return clfftTeardown();
}
