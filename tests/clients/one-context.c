/* clFFT's suite creates an OpenCL context for each test, which on a GPU takes longer than most of
 * the tests. The linker sends those calls here, where SUITE_ONE_CONTEXT makes them share one. */
#include <CL/cl.h>
#include <stdlib.h>

typedef void(CL_CALLBACK *Notify)(const char *, const void *, size_t, void *);
typedef cl_context CreateContext(const cl_context_properties *, cl_uint, const cl_device_id *, Notify, void *, cl_int *);

CreateContext __real_clCreateContext;

cl_context __wrap_clCreateContext(const cl_context_properties *properties, cl_uint count,
                                  const cl_device_id *devices, Notify notify, void *user, cl_int *status) {
    static cl_context shared;
    if (!getenv("SUITE_ONE_CONTEXT")) return __real_clCreateContext(properties, count, devices, notify, user, status);
    if (!shared) shared = __real_clCreateContext(properties, count, devices, notify, user, status);
    if (shared) *status = clRetainContext(shared);
    return shared;
}
