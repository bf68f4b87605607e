/* clfft-rs: fast Fourier transforms for OpenCL, through the interface of clFFT.
 *
 * Create a plan, adjust it with the setters in any order, and enqueue it. Every function may be
 * called from any thread. One that fails changes nothing; CLFFT_LOG=1 in the environment makes it
 * say why. A NULL pointer that is not described as optional gives an error.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#ifndef CLFFT_H
#define CLFFT_H

/* Generated from src/capi by `UPDATE_HEADERS=1 cargo test --test headers`. */


#if defined(__APPLE__) || defined(__MACOSX)
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include "clFFT.version.h"

#if defined(_WIN32) && !defined(CLFFT_STATIC)
#define CLFFTAPI __declspec(dllimport)
#else
#define CLFFTAPI
#endif

/**
 * What every function returns. Negative values are OpenCL's own codes, and an OpenCL code that is
 * not listed here is passed on as it is.
 */
enum clfftStatus_ {
    CLFFT_SUCCESS = 0,
    CLFFT_DEVICE_NOT_FOUND = -1,
    CLFFT_DEVICE_NOT_AVAILABLE = -2,
    CLFFT_COMPILER_NOT_AVAILABLE = -3,
    CLFFT_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CLFFT_OUT_OF_RESOURCES = -5,
    CLFFT_OUT_OF_HOST_MEMORY = -6,
    CLFFT_PROFILING_INFO_NOT_AVAILABLE = -7,
    CLFFT_MEM_COPY_OVERLAP = -8,
    CLFFT_IMAGE_FORMAT_MISMATCH = -9,
    CLFFT_IMAGE_FORMAT_NOT_SUPPORTED = -10,
    CLFFT_BUILD_PROGRAM_FAILURE = -11,
    CLFFT_MAP_FAILURE = -12,
    CLFFT_INVALID_VALUE = -30,
    CLFFT_INVALID_DEVICE_TYPE = -31,
    CLFFT_INVALID_PLATFORM = -32,
    CLFFT_INVALID_DEVICE = -33,
    CLFFT_INVALID_CONTEXT = -34,
    CLFFT_INVALID_QUEUE_PROPERTIES = -35,
    CLFFT_INVALID_COMMAND_QUEUE = -36,
    CLFFT_INVALID_HOST_PTR = -37,
    CLFFT_INVALID_MEM_OBJECT = -38,
    CLFFT_INVALID_IMAGE_FORMAT_DESCRIPTOR = -39,
    CLFFT_INVALID_IMAGE_SIZE = -40,
    CLFFT_INVALID_SAMPLER = -41,
    CLFFT_INVALID_BINARY = -42,
    CLFFT_INVALID_BUILD_OPTIONS = -43,
    CLFFT_INVALID_PROGRAM = -44,
    CLFFT_INVALID_PROGRAM_EXECUTABLE = -45,
    CLFFT_INVALID_KERNEL_NAME = -46,
    CLFFT_INVALID_KERNEL_DEFINITION = -47,
    CLFFT_INVALID_KERNEL = -48,
    CLFFT_INVALID_ARG_INDEX = -49,
    CLFFT_INVALID_ARG_VALUE = -50,
    CLFFT_INVALID_ARG_SIZE = -51,
    CLFFT_INVALID_KERNEL_ARGS = -52,
    CLFFT_INVALID_WORK_DIMENSION = -53,
    CLFFT_INVALID_WORK_GROUP_SIZE = -54,
    CLFFT_INVALID_WORK_ITEM_SIZE = -55,
    CLFFT_INVALID_GLOBAL_OFFSET = -56,
    CLFFT_INVALID_EVENT_WAIT_LIST = -57,
    CLFFT_INVALID_EVENT = -58,
    CLFFT_INVALID_OPERATION = -59,
    CLFFT_INVALID_GL_OBJECT = -60,
    CLFFT_INVALID_BUFFER_SIZE = -61,
    CLFFT_INVALID_MIP_LEVEL = -62,
    CLFFT_INVALID_GLOBAL_WORK_SIZE = -63,
    /**
     * A fault inside the library. Please report it.
     */
    CLFFT_BUGCHECK = 4096,
    /**
     * The request is outside what the library does, or past one of its size limits.
     */
    CLFFT_NOTIMPLEMENTED = 4097,
    /**
     * A transposed result was asked of a plan that is not packed, complex and 2D.
     */
    CLFFT_TRANSPOSED_NOTIMPLEMENTED = 4098,
    /**
     * Never returned.
     */
    CLFFT_FILE_NOT_FOUND = 4099,
    /**
     * Never returned.
     */
    CLFFT_FILE_CREATE_FAILURE = 4100,
    /**
     * Never returned.
     */
    CLFFT_VERSION_MISMATCH = 4101,
    /**
     * The handle names no plan, or the plan's settings contradict each other.
     */
    CLFFT_INVALID_PLAN = 4102,
    /**
     * The plan is in double precision, which the device lacks.
     */
    CLFFT_DEVICE_NO_DOUBLE = 4103,
    /**
     * Never returned: a plan is compiled for each device that it is used on.
     */
    CLFFT_DEVICE_MISMATCH = 4104,
    CLFFT_ENDSTATUS = 4105
};

/**
 * How many axes are transformed, or how many entries an array argument has.
 */
enum clfftDim_ {
    CLFFT_1D = 1,
    CLFFT_2D = 2,
    CLFFT_3D = 3,
    ENDDIMENSION = 4
};

/**
 * The type of the data and of the arithmetic.
 */
enum clfftPrecision_ {
    CLFFT_SINGLE = 1,
    CLFFT_DOUBLE = 2,
    /**
     * Behaves as `CLFFT_SINGLE`.
     */
    CLFFT_SINGLE_FAST = 3,
    /**
     * Behaves as `CLFFT_DOUBLE`.
     */
    CLFFT_DOUBLE_FAST = 4,
    ENDPRECISION = 5
};

/**
 * The sign in exp(sign * 2 pi i j k / N).
 */
enum clfftDirection_ {
    CLFFT_FORWARD = -1,
    CLFFT_BACKWARD = 1,
    CLFFT_MINUS = -1,
    CLFFT_PLUS = 1,
    ENDDIRECTION = 2
};

/**
 * What one side of a transform holds, and in how many buffers.
 */
enum clfftLayout_ {
    /**
     * One buffer of (real, imaginary) pairs.
     */
    CLFFT_COMPLEX_INTERLEAVED = 1,
    /**
     * A buffer of real parts, then a buffer of imaginary parts.
     */
    CLFFT_COMPLEX_PLANAR = 2,
    /**
     * The spectrum of real data as pairs: N / 2 + 1 entries along axis 0.
     */
    CLFFT_HERMITIAN_INTERLEAVED = 3,
    /**
     * The spectrum of real data in two buffers.
     */
    CLFFT_HERMITIAN_PLANAR = 4,
    /**
     * One buffer of scalars.
     */
    CLFFT_REAL = 5,
    ENDLAYOUT = 6
};

/**
 * Where the result goes.
 */
enum clfftResultLocation_ {
    /**
     * Over the input.
     */
    CLFFT_INPLACE = 1,
    /**
     * Into the output buffers; the input is left as it was.
     */
    CLFFT_OUTOFPLACE = 2,
    ENDPLACE = 3
};

/**
 * Whether the result of a 2D transform has its axes swapped.
 */
enum clfftResultTransposed_ {
    CLFFT_NOTRANSPOSE = 1,
    /**
     * Entry (x, y) of an N0 by N1 result is stored at x * N1 + y.
     */
    CLFFT_TRANSPOSED = 2,
    ENDTRANSPOSED = 3
};

/**
 * Which access a callback replaces.
 */
enum clfftCallbackType_ {
    /**
     * Each load of an input element.
     */
    PRECALLBACK = 0,
    /**
     * Each store of an output element.
     */
    POSTCALLBACK = 1
};

typedef enum clfftStatus_ clfftStatus;

/**
 * Options for `clfftSetup`.
 */
struct clfftSetupData_ {
    /**
     * The version numbers are filled in by `clfftInitSetupData`, and never checked.
     */
    cl_uint major;
    cl_uint minor;
    cl_uint patch;
    /**
     * 0, or `CLFFT_DUMP_PROGRAMS`.
     */
    cl_ulong debugFlags;
};

typedef struct clfftSetupData_ clfftSetupData;

/**
 * Names a plan. It is never 0, and never names another plan after its own is destroyed.
 */
typedef size_t clfftPlanHandle;

typedef enum clfftDim_ clfftDim;

typedef enum clfftPrecision_ clfftPrecision;

typedef enum clfftDirection_ clfftDirection;

typedef enum clfftLayout_ clfftLayout;

typedef enum clfftResultLocation_ clfftResultLocation;

typedef enum clfftResultTransposed_ clfftResultTransposed;

typedef enum clfftCallbackType_ clfftCallbackType;

/**
 * A bit of `debugFlags`: write each program that is compiled to `clfft.kernel.*.cl` in the working
 * directory.
 */
#define CLFFT_DUMP_PROGRAMS 1

#ifdef __cplusplus
extern "C" {
#endif /* __cplusplus */

/**
 * Fills in the version of the interface, and no debug flags.
 */
static __inline clfftStatus clfftInitSetupData(clfftSetupData *setupData)
{
    if (!setupData)
        return CLFFT_INVALID_HOST_PTR;
    setupData->major = clfftVersionMajor;
    setupData->minor = clfftVersionMinor;
    setupData->patch = clfftVersionPatch;
    setupData->debugFlags = 0;
    return CLFFT_SUCCESS;
}

/**
 * Registers one user of the library, and reads `CLFFT_CACHE_PATH` and
 * `CLFFT_REQUEST_LIB_NOMEMALLOC`. Plans also work without this call.
 *
 * `setupData` replaces the debug flags; NULL keeps them.
 */
CLFFTAPI clfftStatus clfftSetup(const clfftSetupData *setupData);

/**
 * Undoes one `clfftSetup`, and releases all that no plan uses. When no other is outstanding, it
 * first destroys all plans. Transforms that are already enqueued still finish, and the library can
 * be used again afterwards.
 */
CLFFTAPI clfftStatus clfftTeardown(void);

/**
 * Gives the version of the clFFT interface that the library implements.
 */
CLFFTAPI clfftStatus clfftGetVersion(cl_uint *major, cl_uint *minor, cl_uint *patch);

/**
 * Creates a plan with `dim` axes of the given lengths, which may be any from 1 up.
 *
 * The plan is a single-precision, complex, interleaved, in-place transform with a batch size of 1.
 * Its data is packed with axis 0 fastest. Its forward scale is 1, and its backward scale is one
 * over the product of the lengths. It keeps a reference to `context`.
 */
CLFFTAPI
clfftStatus clfftCreateDefaultPlan(clfftPlanHandle *plan,
                                   cl_context context,
                                   clfftDim dim,
                                   const size_t *lengths);

/**
 * Creates an unbaked plan on `context`, which may differ from that of `source`, with all the
 * settings of `source` except its callbacks.
 */
CLFFTAPI
clfftStatus clfftCopyPlan(clfftPlanHandle *copy,
                          cl_context context,
                          clfftPlanHandle source);

/**
 * Destroys a plan and sets `*plan` to 0. Transforms that are already enqueued still finish.
 */
CLFFTAPI clfftStatus clfftDestroyPlan(clfftPlanHandle *plan);

/**
 * Gives the plan's context, without retaining it.
 */
CLFFTAPI clfftStatus clfftGetPlanContext(clfftPlanHandle plan, cl_context *context);

/**
 * Sets the number of axes, cutting or extending the lengths and both lists of strides. New
 * entries must be set before the plan is baked.
 */
CLFFTAPI clfftStatus clfftSetPlanDim(clfftPlanHandle plan, clfftDim dim);

/**
 * Gives the number of axes, both as `*dim` and as `*size`.
 */
CLFFTAPI clfftStatus clfftGetPlanDim(clfftPlanHandle plan, clfftDim *dim, cl_uint *size);

/**
 * Sets the number of axes and their lengths; for a real transform, those of the real side.
 * Strides and distances stay as they are. So does the backward scale, unless it has never been set
 * and the plan is more than clFFT offers: see `clFFT_ext.h`.
 */
CLFFTAPI clfftStatus clfftSetPlanLength(clfftPlanHandle plan, clfftDim dim, const size_t *lengths);

/**
 * Gives the lengths of the first `dim` axes.
 */
CLFFTAPI clfftStatus clfftGetPlanLength(clfftPlanHandle plan, clfftDim dim, size_t *lengths);

/**
 * Sets the step between neighbours along each of the first `dim` axes of the input. Strides count
 * elements: complex numbers if the layout is interleaved, and scalars otherwise.
 */
CLFFTAPI clfftStatus clfftSetPlanInStride(clfftPlanHandle plan, clfftDim dim, size_t *strides);

/**
 * Gives the input strides of the first `dim` axes.
 */
CLFFTAPI clfftStatus clfftGetPlanInStride(clfftPlanHandle plan, clfftDim dim, size_t *strides);

/**
 * Sets the output strides, counted in the output's own elements. They apply in place too.
 */
CLFFTAPI clfftStatus clfftSetPlanOutStride(clfftPlanHandle plan, clfftDim dim, size_t *strides);

/**
 * Gives the output strides of the first `dim` axes.
 */
CLFFTAPI clfftStatus clfftGetPlanOutStride(clfftPlanHandle plan, clfftDim dim, size_t *strides);

/**
 * Sets how many transforms one enqueue does. 0 acts as 1.
 */
CLFFTAPI clfftStatus clfftSetPlanBatchSize(clfftPlanHandle plan, size_t batchSize);

/**
 * Gives the batch size.
 */
CLFFTAPI clfftStatus clfftGetPlanBatchSize(clfftPlanHandle plan, size_t *batchSize);

/**
 * Sets the step from one transform of a batch to the next, in each side's own elements.
 */
CLFFTAPI
clfftStatus clfftSetPlanDistance(clfftPlanHandle plan,
                                 size_t inDistance,
                                 size_t outDistance);

/**
 * Gives both distances.
 */
CLFFTAPI
clfftStatus clfftGetPlanDistance(clfftPlanHandle plan,
                                 size_t *inDistance,
                                 size_t *outDistance);

/**
 * Sets the precision. Whether the device supports it is found out when the plan is baked.
 */
CLFFTAPI clfftStatus clfftSetPlanPrecision(clfftPlanHandle plan, clfftPrecision precision);

/**
 * Gives the precision as it was set.
 */
CLFFTAPI clfftStatus clfftGetPlanPrecision(clfftPlanHandle plan, clfftPrecision *precision);

/**
 * Sets the factor by which results in that direction are multiplied.
 */
CLFFTAPI
clfftStatus clfftSetPlanScale(clfftPlanHandle plan,
                              clfftDirection direction,
                              cl_float scale);

/**
 * Gives the scale of that direction, rounded to `float`.
 */
CLFFTAPI
clfftStatus clfftGetPlanScale(clfftPlanHandle plan,
                              clfftDirection direction,
                              cl_float *scale);

/**
 * Sets what the two sides hold: complex and complex, real and Hermitian (a forward transform), or
 * Hermitian and real (a backward one). Strides and distances stay as they are.
 */
CLFFTAPI
clfftStatus clfftSetLayout(clfftPlanHandle plan,
                           clfftLayout inLayout,
                           clfftLayout outLayout);

/**
 * Gives both layouts.
 */
CLFFTAPI
clfftStatus clfftGetLayout(clfftPlanHandle plan,
                           clfftLayout *inLayout,
                           clfftLayout *outLayout);

/**
 * Sets whether the result replaces the input.
 */
CLFFTAPI clfftStatus clfftSetResultLocation(clfftPlanHandle plan, clfftResultLocation location);

/**
 * Gives where the result goes.
 */
CLFFTAPI clfftStatus clfftGetResultLocation(clfftPlanHandle plan, clfftResultLocation *location);

/**
 * Sets whether the result is transposed. That needs a complex 2D plan whose output strides are
 * the packed ones, (1, N0).
 */
CLFFTAPI
clfftStatus clfftSetPlanTransposeResult(clfftPlanHandle plan,
                                        clfftResultTransposed transposed);

/**
 * Gives whether the result is transposed.
 */
CLFFTAPI
clfftStatus clfftGetPlanTransposeResult(clfftPlanHandle plan,
                                        clfftResultTransposed *transposed);

/**
 * Replaces each load of the input, or each store of the output, by a call to the OpenCL C function
 * `name`, which `source` defines. Both strings are copied. The function is called once for each
 * element, in no set order. With T for the plan's scalar type and G for `__global void *`:
 *
 *     pre,  interleaved:  T2   f(G input, uint offset, G userData)
 *     pre,  planar:       T2   f(G real, G imaginary, uint offset, G userData)
 *     pre,  real:         T    f(G input, uint offset, G userData)
 *     post, interleaved:  void f(G output, uint offset, G userData, T2 value)
 *     post, planar:       void f(G real, G imaginary, uint offset, G userData, T re, T im)
 *     post, real:         void f(G output, uint offset, G userData, T value)
 *
 * `offset` is the element's index from the start of the buffer. If `localBytes` is above 0, the
 * function takes a last argument `__local void *`, which points to that much memory.
 *
 * `userData` is NULL, or points to the one buffer that the function is given; the plan retains
 * that buffer. `numUserData` is 0 or 1. Changing only the buffer leaves the plan baked.
 */
CLFFTAPI
clfftStatus clfftSetPlanCallback(clfftPlanHandle plan,
                                 const char *name,
                                 const char *source,
                                 int localBytes,
                                 clfftCallbackType callbackType,
                                 cl_mem *userData,
                                 int numUserData);

/**
 * Compiles the plan for the device of `queues[0]`, which an enqueue would otherwise do. It neither
 * uses nor waits for that queue. A setter undoes it.
 *
 * `numQueues` is 1; with 0 and no array, the context's first device is used. `notify` and
 * `userData` must be NULL. If a callback does not compile, the result is
 * `CLFFT_BUILD_PROGRAM_FAILURE` and the compiler's log goes to stderr.
 */
CLFFTAPI
clfftStatus clfftBakePlan(clfftPlanHandle plan,
                          cl_uint numQueues,
                          cl_command_queue *queues,
                          void (CL_CALLBACK *notify)(clfftPlanHandle plan, void *userData),
                          void *userData);

/**
 * Gives the bytes of scratch memory that a baked plan needs, which are often 0.
 */
CLFFTAPI clfftStatus clfftGetTmpBufSize(clfftPlanHandle plan, size_t *bytes);

/**
 * Enqueues the plan's transforms on `queues[0]`, baking it first if need be. It does not wait for
 * them, and does not flush the queue. `numQueues` is 1.
 *
 * A real plan ignores `direction`. The transforms start after all `waitEvents`. If `outEvent` is
 * not NULL, it receives an event that completes when they have, which the caller releases.
 *
 * `inputs` and `outputs` each point to one buffer, or to two for a planar layout. An in-place plan
 * ignores `outputs`. `scratch` is NULL, or a buffer of `clfftGetTmpBufSize` bytes that is used in
 * place of the library's own. Without it, a transform that needs scratch may have to follow an
 * earlier one of the same out-of-order queue.
 */
CLFFTAPI
clfftStatus clfftEnqueueTransform(clfftPlanHandle plan,
                                  clfftDirection direction,
                                  cl_uint numQueues,
                                  cl_command_queue *queues,
                                  cl_uint numWaitEvents,
                                  const cl_event *waitEvents,
                                  cl_event *outEvent,
                                  cl_mem *inputs,
                                  cl_mem *outputs,
                                  cl_mem scratch);

#ifdef __cplusplus
}  /* extern "C" */
#endif  /* __cplusplus */

#endif  /* CLFFT_H */
