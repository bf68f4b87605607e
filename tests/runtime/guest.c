/* Usage: guest LIBRARY MODE. Runs and checks a transform, then ends in the way that MODE names. */
#include <clFFT.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))
#define FIND(name) ((__typeof__(&name))dlsym(library, #name))
#define CALL(name, ...) REQUIRE(FIND(name)(__VA_ARGS__) == 0)

/* On the narrowed device that the tests give it, LENGTH takes several kernels, and so a bake starts
 * threads. */
enum { LENGTH = 1024, SCARCE_LENGTH = 1 << 23, TONE = 5 };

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

static clfftStatus enqueue(cl_mem data)
{
    return FIND(clfftEnqueueTransform)(plan, CLFFT_FORWARD, 1, &queue, 0, NULL, NULL, &data, NULL, NULL);
}

/* With too little address space left for the scratch of SCARCE_LENGTH. */
static void enqueue_in_vain(cl_mem data)
{
    struct rlimit usual, scarce;
    long pages;
    CALL(clfftBakePlan, plan, 1, &queue, NULL, NULL);
    FILE *memory = fopen("/proc/self/statm", "r");
    REQUIRE(fscanf(memory, "%ld", &pages) == 1 && getrlimit(RLIMIT_AS, &usual) == 0);
    scarce = (struct rlimit){pages * getpagesize() + (16 << 20), usual.rlim_max};
    REQUIRE(setrlimit(RLIMIT_AS, &scarce) == 0);
    clfftStatus status = enqueue(data);
    REQUIRE(status == CLFFT_OUT_OF_HOST_MEMORY || status == CLFFT_MEM_OBJECT_ALLOCATION_FAILURE);
    REQUIRE(setrlimit(RLIMIT_AS, &usual) == 0);
}

static void transform(size_t length)
{
    size_t bytes = length * sizeof(cl_float2);
    cl_float2 *values = malloc(bytes);
    for (size_t i = 0; i < length; i++) {
        values[i].s[0] = cos(2 * M_PI * TONE * i / length);
        values[i].s[1] = sin(2 * M_PI * TONE * i / length);
    }
    cl_mem data = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    CALL(clfftCreateDefaultPlan, &plan, context, CLFFT_1D, &length);
    if (length == SCARCE_LENGTH)
        enqueue_in_vain(data);
    REQUIRE(enqueue(data) == CLFFT_SUCCESS);
    REQUIRE(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, bytes, values, 0, NULL, NULL) == 0);
    for (size_t i = 0; i < length; i++)
        REQUIRE(hypot(values[i].s[0] / length - (i == TONE), values[i].s[1] / length) < 1e-6);
    clReleaseMemObject(data);
    free(values);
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
    transform(LENGTH);
    stop();
}

static void *thread_with_destructor(void *unused)
{
    REQUIRE(pthread_key_create(&key, destructor) == 0);
    pthread_setspecific(key, (void *)1);
    start(0);
    transform(LENGTH);
    return unused;
}

static void *thread_that_outlives_the_library(void *unused)
{
    for (int round = 0; round < 2; round++) {
        start(0);
        transform(LENGTH);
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
        transform(strcmp(mode, "scarce-memory") == 0 ? SCARCE_LENGTH : LENGTH);
        if (strcmp(mode, "teardown") == 0)
            stop();
    }
    return 0;
}
