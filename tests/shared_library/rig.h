/* One context and queue, and checks that end the program. */

#include "manual.h"

#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    do { if (!(condition)) fail(__FILE__, __LINE__, #condition); } while (0)
#define OK(call) CHECK((call) == 0)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline const char *last_error(void)
{
    static char text[4096];
    clfftExtGetLastError(sizeof text, text, NULL);
    return text;
}

static inline void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, last_error());
    exit(1);
}

static inline void start(void)
{
    cl_platform_id platform;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    CHECK(queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL));
    OK(clfftSetup(NULL));
}

/* `data` may be NULL. */
static inline cl_mem upload(void *data, size_t bytes)
{
    cl_mem buffer = clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, data, NULL);
    CHECK(buffer);
    return buffer;
}

static inline void download(cl_mem buffer, void *data, size_t bytes)
{
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

static inline clfftStatus run(clfftPlanHandle plan, clfftDirection direction, cl_mem in, cl_mem out)
{
    return clfftEnqueueTransform(plan, direction, 1, &queue, 0, NULL, NULL, &in, &out, NULL);
}
