/* Fourier transforms of 2D and 3D arrays that are spread over MPI ranks, in OpenCL buffers.
 *
 * A forward transform leads from the "signal" to the "spectrum", and a backward one leads back.
 * Each rank holds one box of each. Axis 0 varies fastest, as in clFFT.
 *
 * A collective function is called by every rank of the communicator, in the same order. It gives
 * them all the same status, and the same text from clfftMpiGetLastError.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#ifndef CLFFT_MPI_H
#define CLFFT_MPI_H

#include <mpi.h>

#include "clFFT.h"

/**
 * The whole transform. It is the same on every rank.
 */
typedef struct clfftMpiShape_ {
    /** CLFFT_2D or CLFFT_3D. In 2D, the third entry of every array here is ignored. */
    clfftDim dim;
    size_t lengths[3];
    clfftPrecision precision;
    /**
     * Of the signal: CLFFT_COMPLEX_INTERLEAVED or CLFFT_REAL. The spectrum is interleaved, and for
     * a real signal has lengths[0] / 2 + 1 entries along axis 0.
     */
    clfftLayout layout;
    /** The number of arrays, at least 1. A rank holds the same box of each. */
    size_t batchSize;
} clfftMpiShape;

/**
 * The indices from start[i] to start[i] + lengths[i] - 1 along each axis. A length of 0 makes it
 * empty. Its buffer is packed, with axis 0 fastest and the batch slowest.
 */
typedef struct clfftMpiBox_ {
    size_t start[3];
    size_t lengths[3];
} clfftMpiBox;

/**
 * One rank's boxes.
 */
typedef struct clfftMpiBoxes_ {
    clfftMpiBox signal;
    clfftMpiBox spectrum;
} clfftMpiBoxes;

typedef enum clfftMpiDecomposition_ {
    /** The signal is cut along its last axis, and the spectrum along the one before: 1 exchange. */
    CLFFT_MPI_SLABS = 1,
    /** The signal holds axis 0 whole, and the spectrum axis 2: 2 exchanges. In 2D, slabs. */
    CLFFT_MPI_PENCILS = 2
} clfftMpiDecomposition;

/**
 * What a plan costs one rank.
 */
typedef struct clfftMpiCost_ {
    /** In one transform. */
    size_t exchanges;
    /** Sent in one forward transform. A backward one receives them. */
    size_t messages;
    size_t messageBytes;
    /** Held by the plan, apart from tables of twiddles. */
    size_t deviceBytes;
    size_t hostBytes;
} clfftMpiCost;

typedef struct clfftMpiPlan_ *clfftMpiPlan;

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Gives `rank` its share of boxes of nearly equal size. It makes no MPI or OpenCL call.
 */
clfftStatus clfftMpiSuggestBoxes(const clfftMpiShape *shape,
                                 clfftMpiDecomposition decomposition,
                                 int numRanks,
                                 int rank,
                                 clfftMpiBoxes *boxes);

/**
 * Collective. Plans both directions on the device of `queue`, compiles the kernels, and allocates
 * all memory. The ranks' boxes of each end must hold every point exactly once.
 *
 * The plan has a duplicate of `comm`, and retains `queue`. A failure leaves `*plan` NULL.
 */
clfftStatus clfftMpiCreatePlan(clfftMpiPlan *plan,
                               MPI_Comm comm,
                               cl_command_queue queue,
                               const clfftMpiShape *shape,
                               const clfftMpiBoxes *boxes);

/**
 * Sets the factor on one direction's results. Every rank must set the same. The defaults are 1
 * forward, and one over the product of the lengths backward.
 */
clfftStatus clfftMpiSetPlanScale(clfftMpiPlan plan, clfftDirection direction, cl_double scale);

/**
 * Collective. Waits for the commands in the plan's queue, transforms, and returns when `output`
 * holds the result. `input` keeps its contents, even after a failure.
 *
 * The buffers must not overlap, and kernels must be able to both read and write `output`. The
 * buffer of an empty box may be NULL.
 */
clfftStatus clfftMpiTransform(clfftMpiPlan plan,
                              clfftDirection direction,
                              cl_mem input,
                              cl_mem output);

/**
 * Collective, and before MPI_Finalize. Frees the plan and sets `*plan` to NULL.
 */
clfftStatus clfftMpiDestroyPlan(clfftMpiPlan *plan);

/**
 * Gives what the plan costs the calling rank.
 */
clfftStatus clfftMpiGetPlanCost(clfftMpiPlan plan, clfftMpiCost *cost);

/**
 * Gives what a plan would cost `rank`, given the boxes of all `numRanks` ranks. It makes no MPI or
 * OpenCL call, so `deviceBytes` lacks any scratch that the local transforms need on the device.
 */
clfftStatus clfftMpiPredictCost(const clfftMpiShape *shape,
                                int numRanks,
                                const clfftMpiBoxes *allBoxes,
                                int rank,
                                clfftMpiCost *cost);

/**
 * Says why the calling thread's latest failed call of this header failed, and on which rank. The
 * text is empty if none has, and lasts until that thread's next failure.
 */
const char *clfftMpiGetLastError(void);

#ifdef __cplusplus
}
#endif

#endif
