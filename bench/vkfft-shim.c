/* Gives VkFFT, which is only headers, a C ABI that `clfft bench` can load.
 * src/bin/clfft/engine/vkfft.rs declares the same types and functions. */
#define VKFFT_BACKEND 3
#define CL_TARGET_OPENCL_VERSION 120
#include "vkFFT.h"

enum { SHIM_C2C, SHIM_R2C, SHIM_C2R, SHIM_CONVOLUTION, SHIM_DCT2 };

typedef struct {
    uint64_t kind, scalar_bytes, rank, lengths[3], batch, in_place;
    /* Entries of each axis that the input holds; zeros follow them. */
    uint64_t held[3];
    uint64_t input_bytes, output_bytes;
    /* For a convolution: one packed filter, not yet transformed. */
    const void *filter;
} shim_job;

/* VkFFT keeps pointers to all of these. */
typedef struct {
    VkFFTApplication app;
    shim_job job;
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    cl_mem main, side, spectra;
    uint64_t main_bytes, side_bytes;
} shim_plan;

static VkFFTConfiguration shape_of(shim_plan *plan) {
    VkFFTConfiguration config = {0};
    config.device = &plan->device;
    config.context = &plan->context;
    config.FFTdim = plan->job.rank;
    for (uint64_t axis = 0; axis < plan->job.rank; axis++)
        config.size[axis] = plan->job.lengths[axis];
    config.doublePrecision = plan->job.scalar_bytes == 8;
    config.halfPrecision = plan->job.scalar_bytes == 2;
    return config;
}

/* VkFFT wants the filter's spectrum in an order of its own, and once for each batch entry. */
static VkFFTResult make_spectra(shim_plan *plan) {
    uint64_t all = plan->main_bytes, one = all / plan->job.batch;
    cl_int status;
    plan->spectra = clCreateBuffer(plan->context, CL_MEM_READ_WRITE, all, NULL, &status);
    if (status || clEnqueueWriteBuffer(plan->queue, plan->spectra, CL_TRUE, 0, one,
                                       plan->job.filter, 0, NULL, NULL))
        return VKFFT_ERROR_FAILED_TO_ALLOCATE;

    VkFFTConfiguration config = shape_of(plan);
    config.kernelConvolution = 1;
    config.buffer = &plan->spectra;
    config.bufferSize = &one;
    VkFFTApplication app = {0};
    VkFFTResult result = initializeVkFFT(&app, config);
    if (result) return result;
    VkFFTLaunchParams launch = {.commandQueue = &plan->queue};
    result = VkFFTAppend(&app, -1, &launch);
    for (uint64_t done = one; done < all && !status; done *= 2)
        status = clEnqueueCopyBuffer(plan->queue, plan->spectra, plan->spectra, 0, done,
                                     done < all - done ? done : all - done, 0, NULL, NULL);
    if (clFinish(plan->queue) || status) result = VKFFT_ERROR_FAILED_TO_COPY;
    deleteVkFFT(&app);
    return result;
}

static VkFFTResult initialize(shim_plan *plan) {
    const shim_job *job = &plan->job;
    int backward = job->kind == SHIM_C2R;
    VkFFTConfiguration config = shape_of(plan);
    config.numberBatches = job->batch;
    config.performR2C = job->kind == SHIM_R2C || backward;
    config.performDCT = job->kind == SHIM_DCT2 ? 2 : 0;
    config.normalize = job->kind == SHIM_C2C || job->kind == SHIM_CONVOLUTION;

    /* Its main buffer is the frequency side, whichever way the transform runs. */
    plan->main_bytes = backward ? job->input_bytes : job->output_bytes;
    plan->side_bytes = backward ? job->output_bytes : job->input_bytes;
    config.bufferSize = &plan->main_bytes;
    config.inputBufferSize = &plan->side_bytes;
    config.isInputFormatted = !job->in_place;
    config.inverseReturnToInputBuffer = backward;
    config.makeInversePlanOnly = backward;
    config.makeForwardPlanOnly = !job->in_place && !backward && job->kind != SHIM_CONVOLUTION;

    uint64_t stride = 1;
    for (uint64_t axis = 0; axis < job->rank; axis++) {
        config.inputBufferStride[axis] = stride *= job->lengths[axis];
        if (job->held[axis] == job->lengths[axis]) continue;
        config.performZeropadding[axis] = 1;
        config.fft_zeropad_left[axis] = job->held[axis];
        config.fft_zeropad_right[axis] = job->lengths[axis];
    }
    if (job->kind == SHIM_CONVOLUTION) {
        VkFFTResult result = make_spectra(plan);
        if (result) return result;
        config.performConvolution = 1;
        /* Its convolution gets only the first of `numberBatches` right, but all coordinates. */
        config.coordinateFeatures = job->batch;
        config.numberBatches = 1;
        config.kernel = &plan->spectra;
        config.kernelSize = &plan->main_bytes;
    }
    return initializeVkFFT(&plan->app, config);
}

static void release(shim_plan *plan) {
    if (plan->spectra) clReleaseMemObject(plan->spectra);
    free(plan);
}

/* Like shim_enqueue, returns NULL or the name of an error. */
const char *shim_create(const shim_job *job, cl_context context, cl_device_id device,
                        cl_command_queue queue, shim_plan **made) {
    shim_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return getVkFFTErrorString(VKFFT_ERROR_MALLOC_FAILED);
    plan->job = *job;
    plan->context = context;
    plan->device = device;
    plan->queue = queue;
    VkFFTResult result = initialize(plan);
    if (result) {
        release(plan);
        return getVkFFTErrorString(result);
    }
    *made = plan;
    return NULL;
}

const char *shim_enqueue(shim_plan *plan, cl_mem input, cl_mem output, int backward) {
    int from_spectrum = plan->job.kind == SHIM_C2R;
    plan->main = from_spectrum ? input : output;
    plan->side = from_spectrum ? output : input;
    VkFFTLaunchParams launch = {
        .commandQueue = &plan->queue, .buffer = &plan->main, .inputBuffer = &plan->side};
    VkFFTResult result = VkFFTAppend(&plan->app, backward || from_spectrum ? 1 : -1, &launch);
    return result ? getVkFFTErrorString(result) : NULL;
}

uint64_t shim_scratch_bytes(const shim_plan *plan) {
    const VkFFTConfiguration *config = &plan->app.configuration;
    return config->allocateTempBuffer ? config->tempBufferSize[0] : 0;
}

void shim_destroy(shim_plan *plan) {
    deleteVkFFT(&plan->app);
    release(plan);
}

int shim_version(void) { return VkFFTGetVersion(); }
