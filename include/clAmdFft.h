/* The names that clFFT's functions had when it was called clAmdFft. See clFFT.h for their meaning.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#ifndef CLAMDFFT_DOTH
#define CLAMDFFT_DOTH

/* Generated from clFFT.h by `UPDATE_HEADERS=1 cargo test --test headers`. */

#include "clAmdFft.version.h"
#include "clFFT.h"

typedef clfftStatus clAmdFftStatus;
typedef clfftDim clAmdFftDim;
typedef clfftLayout clAmdFftLayout;
typedef clfftPrecision clAmdFftPrecision;
typedef clfftDirection clAmdFftDirection;
typedef clfftResultLocation clAmdFftResultLocation;
typedef clfftResultTransposed clAmdFftResultTransposed;
typedef clfftSetupData clAmdFftSetupData;
typedef clfftPlanHandle clAmdFftPlanHandle;

static __inline clAmdFftStatus clAmdFftInitSetupData(
    clAmdFftSetupData *setupData)
{
    return clfftInitSetupData(setupData);
}

static __inline clAmdFftStatus clAmdFftSetup(
    const clAmdFftSetupData *setupData)
{
    return clfftSetup(setupData);
}

static __inline clAmdFftStatus clAmdFftTeardown(
    void)
{
    return clfftTeardown();
}

static __inline clAmdFftStatus clAmdFftGetVersion(
    cl_uint *major, cl_uint *minor, cl_uint *patch)
{
    return clfftGetVersion(major, minor, patch);
}

static __inline clAmdFftStatus clAmdFftCreateDefaultPlan(
    clAmdFftPlanHandle *plan,
    cl_context context,
    clAmdFftDim dim,
    const size_t *lengths)
{
    return clfftCreateDefaultPlan(plan, context, dim, lengths);
}

static __inline clAmdFftStatus clAmdFftCopyPlan(
    clAmdFftPlanHandle *copy,
    cl_context context,
    clAmdFftPlanHandle source)
{
    return clfftCopyPlan(copy, context, source);
}

static __inline clAmdFftStatus clAmdFftDestroyPlan(
    clAmdFftPlanHandle *plan)
{
    return clfftDestroyPlan(plan);
}

static __inline clAmdFftStatus clAmdFftGetPlanContext(
    clAmdFftPlanHandle plan, cl_context *context)
{
    return clfftGetPlanContext(plan, context);
}

static __inline clAmdFftStatus clAmdFftSetPlanDim(
    clAmdFftPlanHandle plan, clAmdFftDim dim)
{
    return clfftSetPlanDim(plan, dim);
}

static __inline clAmdFftStatus clAmdFftGetPlanDim(
    clAmdFftPlanHandle plan, clAmdFftDim *dim, cl_uint *size)
{
    return clfftGetPlanDim(plan, dim, size);
}

static __inline clAmdFftStatus clAmdFftSetPlanLength(
    clAmdFftPlanHandle plan, clAmdFftDim dim, const size_t *lengths)
{
    return clfftSetPlanLength(plan, dim, lengths);
}

static __inline clAmdFftStatus clAmdFftGetPlanLength(
    clAmdFftPlanHandle plan, clAmdFftDim dim, size_t *lengths)
{
    return clfftGetPlanLength(plan, dim, lengths);
}

static __inline clAmdFftStatus clAmdFftSetPlanInStride(
    clAmdFftPlanHandle plan, clAmdFftDim dim, size_t *strides)
{
    return clfftSetPlanInStride(plan, dim, strides);
}

static __inline clAmdFftStatus clAmdFftGetPlanInStride(
    clAmdFftPlanHandle plan, clAmdFftDim dim, size_t *strides)
{
    return clfftGetPlanInStride(plan, dim, strides);
}

static __inline clAmdFftStatus clAmdFftSetPlanOutStride(
    clAmdFftPlanHandle plan, clAmdFftDim dim, size_t *strides)
{
    return clfftSetPlanOutStride(plan, dim, strides);
}

static __inline clAmdFftStatus clAmdFftGetPlanOutStride(
    clAmdFftPlanHandle plan, clAmdFftDim dim, size_t *strides)
{
    return clfftGetPlanOutStride(plan, dim, strides);
}

static __inline clAmdFftStatus clAmdFftSetPlanBatchSize(
    clAmdFftPlanHandle plan, size_t batchSize)
{
    return clfftSetPlanBatchSize(plan, batchSize);
}

static __inline clAmdFftStatus clAmdFftGetPlanBatchSize(
    clAmdFftPlanHandle plan, size_t *batchSize)
{
    return clfftGetPlanBatchSize(plan, batchSize);
}

static __inline clAmdFftStatus clAmdFftSetPlanDistance(
    clAmdFftPlanHandle plan,
    size_t inDistance,
    size_t outDistance)
{
    return clfftSetPlanDistance(plan, inDistance, outDistance);
}

static __inline clAmdFftStatus clAmdFftGetPlanDistance(
    clAmdFftPlanHandle plan,
    size_t *inDistance,
    size_t *outDistance)
{
    return clfftGetPlanDistance(plan, inDistance, outDistance);
}

static __inline clAmdFftStatus clAmdFftSetPlanPrecision(
    clAmdFftPlanHandle plan, clAmdFftPrecision precision)
{
    return clfftSetPlanPrecision(plan, precision);
}

static __inline clAmdFftStatus clAmdFftGetPlanPrecision(
    clAmdFftPlanHandle plan, clAmdFftPrecision *precision)
{
    return clfftGetPlanPrecision(plan, precision);
}

static __inline clAmdFftStatus clAmdFftSetPlanScale(
    clAmdFftPlanHandle plan,
    clAmdFftDirection direction,
    cl_float scale)
{
    return clfftSetPlanScale(plan, direction, scale);
}

static __inline clAmdFftStatus clAmdFftGetPlanScale(
    clAmdFftPlanHandle plan,
    clAmdFftDirection direction,
    cl_float *scale)
{
    return clfftGetPlanScale(plan, direction, scale);
}

static __inline clAmdFftStatus clAmdFftSetLayout(
    clAmdFftPlanHandle plan,
    clAmdFftLayout inLayout,
    clAmdFftLayout outLayout)
{
    return clfftSetLayout(plan, inLayout, outLayout);
}

static __inline clAmdFftStatus clAmdFftGetLayout(
    clAmdFftPlanHandle plan,
    clAmdFftLayout *inLayout,
    clAmdFftLayout *outLayout)
{
    return clfftGetLayout(plan, inLayout, outLayout);
}

static __inline clAmdFftStatus clAmdFftSetResultLocation(
    clAmdFftPlanHandle plan, clAmdFftResultLocation location)
{
    return clfftSetResultLocation(plan, location);
}

static __inline clAmdFftStatus clAmdFftGetResultLocation(
    clAmdFftPlanHandle plan, clAmdFftResultLocation *location)
{
    return clfftGetResultLocation(plan, location);
}

static __inline clAmdFftStatus clAmdFftSetPlanTransposeResult(
    clAmdFftPlanHandle plan,
    clAmdFftResultTransposed transposed)
{
    return clfftSetPlanTransposeResult(plan, transposed);
}

static __inline clAmdFftStatus clAmdFftGetPlanTransposeResult(
    clAmdFftPlanHandle plan,
    clAmdFftResultTransposed *transposed)
{
    return clfftGetPlanTransposeResult(plan, transposed);
}

static __inline clAmdFftStatus clAmdFftBakePlan(
    clAmdFftPlanHandle plan,
    cl_uint numQueues,
    cl_command_queue *queues,
    void (CL_CALLBACK *notify)(clAmdFftPlanHandle plan, void *userData),
    void *userData)
{
    return clfftBakePlan(plan, numQueues, queues, notify, userData);
}

static __inline clAmdFftStatus clAmdFftGetTmpBufSize(
    clAmdFftPlanHandle plan, size_t *bytes)
{
    return clfftGetTmpBufSize(plan, bytes);
}

static __inline clAmdFftStatus clAmdFftEnqueueTransform(
    clAmdFftPlanHandle plan,
    clAmdFftDirection direction,
    cl_uint numQueues,
    cl_command_queue *queues,
    cl_uint numWaitEvents,
    const cl_event *waitEvents,
    cl_event *outEvent,
    cl_mem *inputs,
    cl_mem *outputs,
    cl_mem scratch)
{
    return clfftEnqueueTransform(plan, direction, numQueues, queues, numWaitEvents, waitEvents, outEvent, inputs, outputs, scratch);
}

#endif
