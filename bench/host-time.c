/* Measures the library's own host time for one enqueue. The driver's two launching calls are
 * replaced by ones that do nothing; its queries are real, and so are counted against the library.
 * A second figure adds the driver's own clSetKernelArg.
 *
 *     make stage && cc -O2 -Iinclude -o build/host-time bench/host-time.c \
 *         -Lbuild/prefix/lib -Wl,-rpath,build/prefix/lib -lclFFT -lOpenCL && build/host-time
 */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC diagnostic ignored "-Wunused-parameter"

#include <clFFT.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { CALLS = 2000, TIMINGS = 51 };

static cl_context context;
static cl_command_queue queue;
static long launches;
static __typeof__(&clSetKernelArg) set_argument;

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    return set_argument ? set_argument(kernel, index, size, value) : CL_SUCCESS;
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

static double median_nanoseconds(clfftPlanHandle plan, cl_mem *buffers)
{
    double times[TIMINGS];
    for (int timing = 0; timing < TIMINGS; timing++) {
        double start = thread_nanoseconds();
        for (int call = 0; call < CALLS; call++)
            REQUIRE(!clfftEnqueueTransform(plan, call % 2 ? CLFFT_BACKWARD : CLFFT_FORWARD, 1, &queue,
                                           0, NULL, NULL, buffers, buffers + 2, NULL));
        times[timing] = (thread_nanoseconds() - start) / CALLS;
    }
    qsort(times, TIMINGS, sizeof *times, ascending);
    return times[TIMINGS / 2];
}

static void measure(const char *name, size_t length, clfftLayout layout, clfftResultLocation place)
{
    clfftPlanHandle plan;
    cl_mem buffers[4];
    for (int i = 0; i < 4; i++)
        REQUIRE(buffers[i] = clCreateBuffer(context, 0, length * sizeof(cl_float2), NULL, NULL));
    REQUIRE(!clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &length));
    REQUIRE(!clfftSetLayout(plan, layout, layout) && !clfftSetResultLocation(plan, place));
    REQUIRE(!clfftBakePlan(plan, 1, &queue, NULL, NULL));
    launches = 0;
    set_argument = NULL;
    double own = median_nanoseconds(plan, buffers);
    printf("| %s | %ld | %.0f | ", name, launches / CALLS / TIMINGS, own);
    set_argument = dlsym(RTLD_NEXT, "clSetKernelArg");
    printf("%.0f |\n", median_nanoseconds(plan, buffers));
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
    /* A probe needs real launches. */
    setenv("CLFFT_NO_EXTRAS", "1", 1);
    char name[256];
    REQUIRE(!clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("%s\n\n", name);
    puts("| Plan | Launches | ns for an enqueue | with clSetKernelArg |\n|---|---|---|---|");
    measure("64, in place", 64, CLFFT_COMPLEX_INTERLEAVED, CLFFT_INPLACE);
    measure("64, out of place", 64, CLFFT_COMPLEX_INTERLEAVED, CLFFT_OUTOFPLACE);
    measure("64, planar, out of place", 64, CLFFT_COMPLEX_PLANAR, CLFFT_OUTOFPLACE);
    measure("2^20, in place", 1 << 20, CLFFT_COMPLEX_INTERLEAVED, CLFFT_INPLACE);
    return clfftTeardown();
}
