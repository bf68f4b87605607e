/* Usage: guest LIBRARY MODE. Runs and checks a transform, then ends in the way that MODE names. */
#include <clFFT.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))
#define CALL(name, ...) REQUIRE(((__typeof__(&name))dlsym(library, #name))(__VA_ARGS__) == 0)

/* On the narrowed device that the tests give it, this takes several kernels, and so a bake starts
 * threads. */
enum { LENGTH = 1024, TONE = 5 };

static const char *library_path;
static void *library;
static cl_context context;
static cl_command_queue queue;
static clfftPlanHandle plan;

static void start(cl_ulong debug_flags)
{
    clfftSetupData data = {2, 14, 0, debug_flags};
    REQUIRE(library = dlopen(library_path, RTLD_NOW));
    CALL(clfftSetup, &data);
}

static void transform(void)
{
    static cl_float2 values[LENGTH];
    size_t length = LENGTH;
    for (int i = 0; i < LENGTH; i++) {
        values[i].s[0] = cos(2 * M_PI * TONE * i / LENGTH);
        values[i].s[1] = sin(2 * M_PI * TONE * i / LENGTH);
    }
    cl_mem data = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    CALL(clfftCreateDefaultPlan, &plan, context, CLFFT_1D, &length);
    CALL(clfftEnqueueTransform, plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &data, NULL, NULL);
    REQUIRE(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL) == 0);
    for (int i = 0; i < LENGTH; i++)
        REQUIRE(hypot(values[i].s[0] / LENGTH - (i == TONE), values[i].s[1] / LENGTH) < 1e-6);
    clReleaseMemObject(data);
}

static void stop(void)
{
    CALL(clfftDestroyPlan, &plan);
    CALL(clfftTeardown);
}

/* By its second round, every destructor of the library's own has run. */
static pthread_key_t key;
static void destructor(void *round)
{
    if (round == (void *)1) {
        pthread_setspecific(key, (void *)2);
        return;
    }
    stop();
    start(0);
    transform();
    stop();
}

static void *thread_with_destructor(void *unused)
{
    REQUIRE(pthread_key_create(&key, destructor) == 0);
    pthread_setspecific(key, (void *)1);
    start(0);
    transform();
    return unused;
}

static void *thread_that_outlives_the_library(void *unused)
{
    for (int round = 0; round < 2; round++) {
        start(0);
        transform();
        stop();
        REQUIRE(dlclose(library) == 0);
    }
    return unused;
}

static void on_a_thread(void *(*work)(void *))
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    const char *mode = argv[2];
    library_path = argv[1];

    cl_platform_id platform;
    cl_device_id device;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL) == 0);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == 0);
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    REQUIRE(queue = clCreateCommandQueue(context, device, 0, NULL));

    if (strcmp(mode, "thread-destructor") == 0) {
        on_a_thread(thread_with_destructor);
    } else if (strcmp(mode, "dlclose") == 0) {
        on_a_thread(thread_that_outlives_the_library);
    } else {
        /* Registered before the library is loaded, so it runs after anything of the library's. */
        if (strcmp(mode, "exit-handler") == 0)
            atexit(stop);
        start(strcmp(mode, "dump") == 0 ? CLFFT_DUMP_PROGRAMS : 0);
        transform();
        if (strcmp(mode, "teardown") == 0)
            stop();
    }
    return 0;
}
