/* What clfft-rs offers beyond clFFT, on the same plan handles.
 *
 * A setter that would give a plan features that cannot go together returns CLFFT_INVALID_PLAN, and
 * leaves the plan as it was. Lengths and strides are compared only when the plan is baked.
 *
 * Once a plan has a geometry, or any setting here that says what it loads, computes or stores, a
 * backward scale that has never been set follows its present lengths.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#ifndef CLFFT_EXT_H
#define CLFFT_EXT_H

/* Generated from src/capi by `UPDATE_HEADERS=1 cargo test --test headers`. */


#include "clFFT.h"

/**
 * How the spectrum of a convolution plan is applied.
 */
enum clfftExtConvolution_ {
    /**
     * Multiply by the spectrum.
     */
    CLFFT_EXT_CONVOLVE = 1,
    /**
     * Multiply by its complex conjugate.
     */
    CLFFT_EXT_CORRELATE = 2
};

/**
 * A cosine or sine transform of one axis, unnormalised, as FFTW defines it.
 */
enum clfftExtTrig_ {
    /**
     * Neither, but a Fourier transform. Only `clfftExtSetPlanKinds` takes it.
     */
    CLFFT_EXT_FOURIER = 0,
    /**
     * REDFT00. The length must be at least 2.
     */
    CLFFT_EXT_DCT1 = 1,
    /**
     * REDFT10, "the" DCT.
     */
    CLFFT_EXT_DCT2 = 2,
    /**
     * REDFT01.
     */
    CLFFT_EXT_DCT3 = 3,
    /**
     * REDFT11.
     */
    CLFFT_EXT_DCT4 = 4,
    /**
     * RODFT00.
     */
    CLFFT_EXT_DST1 = 5,
    /**
     * RODFT10.
     */
    CLFFT_EXT_DST2 = 6,
    /**
     * RODFT01.
     */
    CLFFT_EXT_DST3 = 7,
    /**
     * RODFT11.
     */
    CLFFT_EXT_DST4 = 8
};

/**
 * The type of the scalars in one side's buffers.
 */
enum clfftExtStorage_ {
    /**
     * `float` or `double`, by the plan's precision.
     */
    CLFFT_EXT_NATIVE = 1,
    /**
     * IEEE 754 binary16.
     */
    CLFFT_EXT_HALF = 2,
    /**
     * `cl_char`. Like the other integers, it is for the input only.
     */
    CLFFT_EXT_INT8 = 3,
    /**
     * `cl_uchar`.
     */
    CLFFT_EXT_UINT8 = 4,
    /**
     * `cl_short`.
     */
    CLFFT_EXT_INT16 = 5,
    /**
     * `cl_ushort`.
     */
    CLFFT_EXT_UINT16 = 6
};

/**
 * One of a plan's two sides.
 */
enum clfftExtSide_ {
    CLFFT_EXT_INPUT = 1,
    CLFFT_EXT_OUTPUT = 2
};

/**
 * How a side holds positions that wrap round the end of an axis.
 */
enum clfftExtOrder_ {
    /**
     * From the origin on, as in 6, 7, 0, 1, 2.
     */
    CLFFT_EXT_SHIFTED = 1,
    /**
     * Ascending, as in 0, 1, 2, 6, 7.
     */
    CLFFT_EXT_NATURAL = 2
};

/**
 * What is stored of each result z.
 */
enum clfftExtDetector_ {
    /**
     * z itself.
     */
    CLFFT_EXT_NO_DETECTOR = 1,
    /**
     * |z|.
     */
    CLFFT_EXT_MAGNITUDE = 2,
    /**
     * |z|^2.
     */
    CLFFT_EXT_POWER = 3,
    /**
     * 10 log10 |z|^2, which for 0 is minus infinity.
     */
    CLFFT_EXT_DECIBELS = 4
};

/**
 * How a bake chooses its kernels.
 */
enum clfftExtPlanning_ {
    /**
     * By a model of the device.
     */
    CLFFT_EXT_ESTIMATE = 1,
    /**
     * By timing the likeliest ones on the device.
     */
    CLFFT_EXT_MEASURE = 2
};

/**
 * One axis of the data. Each stride counts elements of its own side.
 */
struct clfftExtAxis_ {
    size_t length;
    size_t inStride;
    size_t outStride;
};

typedef struct clfftExtAxis_ clfftExtAxis;

/**
 * The same with strides that may be negative.
 */
struct clfftExtSignedAxis_ {
    size_t length;
    ptrdiff_t inStride;
    ptrdiff_t outStride;
};

typedef struct clfftExtSignedAxis_ clfftExtSignedAxis;

typedef enum clfftExtConvolution_ clfftExtConvolution;

typedef enum clfftExtTrig_ clfftExtTrig;

typedef enum clfftExtStorage_ clfftExtStorage;

typedef enum clfftExtSide_ clfftExtSide;

typedef enum clfftExtOrder_ clfftExtOrder;

typedef enum clfftExtDetector_ clfftExtDetector;

typedef enum clfftExtPlanning_ clfftExtPlanning;

/**
 * The arrays of `clfftExtTransformHost`. Each pointer is to the array's element 0.
 */
struct clfftExtHostArrays_ {
    /**
     * The second is used only for the imaginary parts of a planar layout.
     */
    const void *input[2];
    /**
     * For an in-place plan, these are NULL or the same as `input`.
     */
    void *output[2];
    /**
     * Of a convolution, laid out as the plan says. If it is NULL, the plan's buffer is used.
     */
    const void *spectrum;
    /**
     * By the numbers of the axes, for those that have weights. For NULL, the plan's buffer is used.
     */
    const void *inWeights[16];
    const void *outWeights[16];
};

typedef struct clfftExtHostArrays_ clfftExtHostArrays;

/**
 * Most transformed axes of a plan, and most batch axes.
 */
#define CLFFT_EXT_MAX_AXES 8

/**
 * Where a function takes any axis, batch axis `i` is this plus `i`.
 */
#define CLFFT_EXT_BATCH_AXIS 8

#ifdef __cplusplus
extern "C" {
#endif /* __cplusplus */

/**
 * Replaces the plan's lengths, strides, batch size and distances: it transforms along 1 to 8
 * `axes`, and repeats that along 0 to 8 `batchAxes`. The axes may lie in memory in any order.
 * `axes[0]` is the one that a real transform halves, and `batchAxes[0]` is what
 * `clfftSetPlanBatchSize` and `clfftSetPlanDistance` change.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanGeometry(clfftPlanHandle plan,
                                    cl_uint numAxes,
                                    const clfftExtAxis *axes,
                                    cl_uint numBatchAxes,
                                    const clfftExtAxis *batchAxes);

/**
 * `clfftExtSetPlanGeometry` for data that may be reversed along some axes. The offset of an
 * enqueue names the element whose indices are all 0, and must leave room for those below it.
 * clFFT's getters give the sizes of the strides, and its setters make them positive.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanSignedGeometry(clfftPlanHandle plan,
                                          cl_uint numAxes,
                                          const clfftExtSignedAxis *axes,
                                          cl_uint numBatchAxes,
                                          const clfftExtSignedAxis *batchAxes);

/**
 * Makes the plan a circular convolution or correlation: a forward transform, a product with
 * `spectrum`, a backward transform and the backward scale. The enqueue's direction is ignored.
 * `layout` becomes that of both sides, and is complex or `CLFFT_REAL`.
 *
 * `spectrum` is the unscaled forward transform of the filter at the plan's lengths and precision:
 * interleaved, packed with axis 0 fastest, and Hermitian if the data is real. It serves the whole
 * batch, unless `clfftExtSetPlanSpectrumLayout` says otherwise, and the plan retains it. Changing
 * only `spectrum` leaves the plan baked.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanConvolution(clfftPlanHandle plan,
                                       clfftExtConvolution mode,
                                       clfftLayout layout,
                                       cl_mem spectrum);

/**
 * `clfftExtSetPlanConvolution` with no buffer, for a plan that is given its spectrum by each
 * `clfftExtTransformHost`.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanHostConvolution(clfftPlanHandle plan,
                                           clfftExtConvolution mode,
                                           clfftLayout layout);

/**
 * Says where each transform of a convolution finds its spectrum: `offset` entries into the buffer,
 * plus its index along each batch axis times that axis's stride. Transforms share a spectrum along
 * an axis whose stride is 0. `numBatchAxes` is the plan's number, or 0 if all share one.
 *
 * `layout` is `CLFFT_REAL` if the entries are real, and otherwise either interleaved layout. With
 * real data and no Fourier axis, they are always real.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanSpectrumLayout(clfftPlanHandle plan,
                                          clfftLayout layout,
                                          size_t offset,
                                          cl_uint numBatchAxes,
                                          const size_t *batchStrides);

/**
 * Gives each axis its own kind of transform, which may be `CLFFT_EXT_FOURIER`, and sets the
 * layouts. A real transform halves its first Fourier axis. Both sides can be real if no axis is a
 * Fourier one, or if the plan is a convolution.
 *
 * Backward, and so from Hermitian to real, each axis has the inverse of its kind. A convolution,
 * whether it is set before this or after, has the kinds, the product and then their inverses.
 * Unless the backward scale has been set, it is the one that makes a round trip exact.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanKinds(clfftPlanHandle plan,
                                 cl_uint numAxes,
                                 const clfftExtTrig *kinds,
                                 clfftLayout inLayout,
                                 clfftLayout outLayout);

/**
 * Makes the plan a cosine or sine transform, with one of `kinds` for each of its axes, and makes
 * both layouts `CLFFT_REAL`. `CLFFT_FORWARD` runs those kinds and `CLFFT_BACKWARD` their inverses.
 * Unless the backward scale has been set, it is the one that makes a round trip exact.
 *
 * `clfftSetLayout` can then make both sides complex.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanTrig(clfftPlanHandle plan,
                                cl_uint numAxes,
                                const clfftExtTrig *kinds);

/**
 * Makes a convolution, cosine or sine plan a Fourier transform again, with these layouts.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanFourier(clfftPlanHandle plan,
                                   clfftLayout inLayout,
                                   clfftLayout outLayout);

/**
 * Pads the input with zeros that are never read, and crops the output. Along axis `i` the input
 * holds only its first `inLengths[i]` entries, and only the first `outLengths[i]` entries of the
 * result are stored. NULL leaves that side whole; otherwise `numAxes` is the plan's number of axes.
 *
 * Each length is from 1 to the plan's, which along the halved axis of a Hermitian side is N / 2 + 1.
 * Strides and distances stay as they are. `clfftExtSetPlanOrigin` chooses others than the first.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanPadding(clfftPlanHandle plan,
                                   cl_uint numAxes,
                                   const size_t *inLengths,
                                   const size_t *outLengths);

/**
 * Sets the type of the scalars in each side's buffers. A side with a callback must be native.
 * Arithmetic and intermediate results stay in the plan's precision. An integer is loaded as its own
 * value, and a result past the range of a half becomes infinity.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanStorage(clfftPlanHandle plan,
                                   clfftExtStorage inStorage,
                                   clfftExtStorage outStorage);

/**
 * Sets where a side starts along a transformed axis of N positions. It holds its entries, which
 * are as many as `clfftExtSetPlanPadding` says, for the positions from `origin` on, modulo N. The
 * halved axis of a Hermitian side has N / 2 + 1 positions. The default origin is 0.
 *
 * An origin of -(N / 2) is `fftshift` on the output, and `ifftshift` on the input.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanOrigin(clfftPlanHandle plan,
                                  clfftExtSide side,
                                  cl_uint axis,
                                  ptrdiff_t origin,
                                  clfftExtOrder order);

/**
 * Multiplies a side by a weight for each entry that it holds along `axis`, which may be a batch
 * axis. The weights are packed reals of the plan's precision, and start `offset` of those into the
 * buffer. Each axis of each side can have its own, and NULL removes them.
 *
 * The plan retains the buffer. Changing only the buffer or the offset leaves the plan baked.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanWeights(clfftPlanHandle plan,
                                   clfftExtSide side,
                                   cl_uint axis,
                                   cl_mem weights,
                                   size_t offset);

/**
 * `clfftExtSetPlanWeights` with no buffer, for a plan that is given these weights by each
 * `clfftExtTransformHost`.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanHostWeights(clfftPlanHandle plan,
                                       clfftExtSide side,
                                       cl_uint axis);

/**
 * Stores a real number in the place of each result, after the scale and the weights. The output is
 * then one buffer of reals, which its strides and offset count and a post callback is given. Its
 * layout still says which results there are.
 */
CLFFTAPI clfftStatus clfftExtSetPlanDetector(clfftPlanHandle plan, clfftExtDetector detector);

/**
 * `clfftSetPlanScale` without the rounding to `float`.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanScale(clfftPlanHandle plan,
                                 clfftDirection direction,
                                 cl_double scale);

/**
 * `clfftGetPlanScale` without the rounding to `float`.
 */
CLFFTAPI
clfftStatus clfftExtGetPlanScale(clfftPlanHandle plan,
                                 clfftDirection direction,
                                 cl_double *scale);

/**
 * Keeps the plan's scratch memory within `bytes`, at some cost in speed. The bake fails if no
 * schedule manages that. `(size_t)-1`, the default, is no limit.
 */
CLFFTAPI clfftStatus clfftExtSetPlanScratchLimit(clfftPlanHandle plan, size_t bytes);

/**
 * Sets how the plan's bakes choose their kernels, whatever `CLFFT_MEASURE` says.
 *
 * With `CLFFT_EXT_MEASURE`, a bake that finds no stored choice takes up to about `seconds` longer,
 * to time kernels on a queue and buffers of its own. It never runs the plan's callbacks, and it
 * stores its choice under `CLFFT_CACHE_PATH`. With 0 seconds it only looks for a stored choice.
 * `CLFFT_EXT_ESTIMATE` ignores `seconds`.
 */
CLFFTAPI
clfftStatus clfftExtSetPlanPlanning(clfftPlanHandle plan,
                                    clfftExtPlanning planning,
                                    cl_double seconds);

/**
 * `clfftEnqueueTransform` with offsets, and with an event for the start of the work.
 *
 * Each side starts that many of its own elements into its buffers; there is no alignment rule.
 * A callback's `offset` includes it. An in-place plan ignores `outputs` but not `outOffset`: the
 * two offsets must name the same place, to within one element.
 *
 * `firstEvent` and `lastEvent` are each NULL, or receive an event that the caller releases: that
 * of the first kernel, and that of the last, which completes when the whole transform has.
 */
CLFFTAPI
clfftStatus clfftExtEnqueueTransform(clfftPlanHandle plan,
                                     clfftDirection direction,
                                     cl_command_queue queue,
                                     cl_uint numWaitEvents,
                                     const cl_event *waitEvents,
                                     cl_event *firstEvent,
                                     cl_event *lastEvent,
                                     const cl_mem *inputs,
                                     size_t inOffset,
                                     const cl_mem *outputs,
                                     size_t outOffset,
                                     cl_mem scratch);

/**
 * Gives the least length from `length` up that the device of `queue` transforms at close to its
 * best speed: a good length to pad to.
 */
CLFFTAPI
clfftStatus clfftExtGetFastLength(cl_command_queue queue,
                                  size_t length,
                                  size_t *fastLength);

/**
 * Runs the plan on arrays of any size in ordinary host memory, and returns when the output is
 * complete. It first waits for the commands in `queues`, and shares the work among their devices.
 * The plan needs no bake, and must have no callbacks.
 *
 * The call uses at most `memoryLimit` bytes of each device. With 0 it uses up to half of the
 * device's memory, and less if that cannot be had. A transform that does not fit makes several
 * trips through the device. If one line of it does not fit, and its length has no two factors that
 * do, the result is `CLFFT_MEM_OBJECT_ALLOCATION_FAILURE`.
 *
 * An input that is apart from the output keeps its contents, even after a failure.
 */
CLFFTAPI
clfftStatus clfftExtTransformHost(clfftPlanHandle plan,
                                  clfftDirection direction,
                                  cl_uint numQueues,
                                  const cl_command_queue *queues,
                                  const clfftExtHostArrays *arrays,
                                  size_t memoryLimit);

/**
 * Returns the name of a status, such as "CLFFT_INVALID_PLAN", or "CLFFT_UNKNOWN_STATUS". The
 * string is static.
 */
CLFFTAPI const char *clfftExtGetStatusName(clfftStatus status);

/**
 * Says why the calling thread's latest failed call failed, with the compiler's log if there is
 * one. The text is empty if no call has failed.
 *
 * At most `size` bytes go to `text`, always ending in NUL. `*fullSize` receives the size that
 * holds all of it. Either pointer may be NULL.
 */
CLFFTAPI clfftStatus clfftExtGetLastError(size_t size, char *text, size_t *fullSize);

/**
 * Describes the passes of a baked plan, for people to read. The text is delivered as by
 * `clfftExtGetLastError`. An unbaked plan gives `CLFFT_INVALID_OPERATION`.
 */
CLFFTAPI
clfftStatus clfftExtGetPlanDescription(clfftPlanHandle plan,
                                       size_t size,
                                       char *text,
                                       size_t *fullSize);

/**
 * Gives the device's time from the start of `firstEvent` to the end of `lastEvent`. Both must be
 * complete, and come from a queue with `CL_QUEUE_PROFILING_ENABLE`.
 */
CLFFTAPI
clfftStatus clfftExtGetElapsedTime(cl_event firstEvent,
                                   cl_event lastEvent,
                                   cl_ulong *nanoseconds);

#ifdef __cplusplus
}  /* extern "C" */
#endif  /* __cplusplus */

#endif  /* CLFFT_EXT_H */
