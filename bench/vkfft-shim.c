/* Gives VkFFT, which is only headers, a C ABI that `clfft bench` can load.
 * src/bin/clfft/engine/vkfft.rs declares the same types and functions. */
#define VKFFT_BACKEND 3
#define CL_TARGET_OPENCL_VERSION 120
#include "vkFFT.h"

enum { SHIM_C2C, SHIM_R2C, SHIM_C2R, SHIM_CONVOLUTION, SHIM_DCT, SHIM_DST };

typedef struct {
    uint64_t kind, scalar_bytes, rank, lengths[3], batch, in_place;
    /* Entries of each axis that the input holds; zeros follow them. */
    uint64_t held[3];
    uint64_t input_bytes, output_bytes;
    /* For a convolution: one packed filter, not yet transformed. */
    const void *filter;
    /* For a DCT or DST: 1 to 4. */
    uint64_t trig_type;
} shim_workload;

/* One call into VkFFT, or the multiplication that it cannot fuse. */
typedef struct {
    VkFFTApplication app;
    cl_kernel product;
    int inverse;
} shim_step;

/* VkFFT keeps pointers to all of these. */
typedef struct {
    /* Most workloads are one step. The others go round faults of VkFFT 1.3.4 (docs/tool.md). */
    shim_step steps[3];
    int step_count;
    shim_workload workload;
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
    config.FFTdim = plan->workload.rank;
    for (uint64_t axis = 0; axis < plan->workload.rank; axis++)
        config.size[axis] = plan->workload.lengths[axis];
    config.doublePrecision = plan->workload.scalar_bytes == 8;
    config.halfPrecision = plan->workload.scalar_bytes == 2;
    return config;
}

/* The batch's transform along the axes from `first` to before `end`, in the main buffer. */
static VkFFTConfiguration along(shim_plan *plan, uint64_t first, uint64_t end) {
    const shim_workload *workload = &plan->workload;
    VkFFTConfiguration config = shape_of(plan);
    config.numberBatches = workload->batch;
    config.normalize = workload->kind == SHIM_C2C || workload->kind == SHIM_CONVOLUTION;
    config.bufferSize = &plan->main_bytes;
    config.inputBufferSize = &plan->side_bytes;
    uint64_t stride = 1;
    for (uint64_t axis = 0; axis < workload->rank; axis++) {
        config.inputBufferStride[axis] = stride *= workload->lengths[axis];
        config.omitDimension[axis] = axis < first || axis >= end;
        if (config.omitDimension[axis] || workload->held[axis] == workload->lengths[axis]) continue;
        config.performZeropadding[axis] = 1;
        config.fft_zeropad_left[axis] = workload->held[axis];
        config.fft_zeropad_right[axis] = workload->lengths[axis];
    }
    return config;
}

/* The same along one axis, for only those lines that hold data. */
static VkFFTConfiguration held_lines(shim_plan *plan, uint64_t axis) {
    VkFFTConfiguration config = along(plan, axis, axis + 1);
    for (uint64_t other = 0; other < plan->workload.rank; other++) {
        config.bufferStride[other] = config.inputBufferStride[other];
        if (other != axis) config.size[other] = plan->workload.held[other];
    }
    return config;
}

/* The first step of a workload out of place is the one that touches the side buffer. */
static VkFFTResult add_step(shim_plan *plan, VkFFTConfiguration config, int inverse) {
    config.isInputFormatted = !plan->workload.in_place && plan->step_count == 0;
    config.makeInversePlanOnly = inverse;
    int alternates = plan->workload.in_place && plan->workload.kind == SHIM_C2C;
    config.makeForwardPlanOnly = !inverse && !alternates && !config.performConvolution;
    shim_step *step = &plan->steps[plan->step_count];
    step->inverse = inverse;
    VkFFTResult result = initializeVkFFT(&step->app, config);
    if (!result) plan->step_count++;
    return result;
}

static VkFFTResult upload_filter(shim_plan *plan, uint64_t copies) {
    uint64_t one = plan->main_bytes / plan->workload.batch;
    cl_int status;
    plan->spectra = clCreateBuffer(plan->context, CL_MEM_READ_WRITE, copies * one, NULL, &status);
    if (status) return VKFFT_ERROR_FAILED_TO_ALLOCATE;
    status = clEnqueueWriteBuffer(plan->queue, plan->spectra, CL_TRUE, 0, one,
                                  plan->workload.filter, 0, NULL, NULL);
    return status ? VKFFT_ERROR_FAILED_TO_COPY : VKFFT_SUCCESS;
}

static VkFFTResult repeat_spectrum(shim_plan *plan) {
    uint64_t all = plan->main_bytes;
    cl_int status = CL_SUCCESS;
    for (uint64_t done = all / plan->workload.batch; done < all && !status; done *= 2)
        status = clEnqueueCopyBuffer(plan->queue, plan->spectra, plan->spectra, 0, done,
                                     done < all - done ? done : all - done, 0, NULL, NULL);
    return status || clFinish(plan->queue) ? VKFFT_ERROR_FAILED_TO_COPY : VKFFT_SUCCESS;
}

static VkFFTResult transform_filter(shim_plan *plan, VkFFTConfiguration config) {
    uint64_t bytes = plan->main_bytes / plan->workload.batch;
    config.makeForwardPlanOnly = 1;
    config.buffer = &plan->spectra;
    config.bufferSize = &bytes;
    VkFFTApplication app = {0};
    VkFFTResult result = initializeVkFFT(&app, config);
    if (result) return result;
    VkFFTLaunchParams launch = {.commandQueue = &plan->queue};
    result = VkFFTAppend(&app, -1, &launch);
    if (clFinish(plan->queue)) result = VKFFT_ERROR_FAILED_TO_SYNCHRONIZE;
    deleteVkFFT(&app);
    return result;
}

/* VkFFT's fused convolution of each plane. It wants the spectrum in an order of its own, and once
 * for each batch entry. */
static VkFFTResult add_plane_convolution(shim_plan *plan) {
    const shim_workload *workload = &plan->workload;
    VkFFTConfiguration filter = shape_of(plan);
    filter.kernelConvolution = 1;
    filter.omitDimension[2] = 1;
    VkFFTResult result = upload_filter(plan, workload->batch);
    if (!result) result = transform_filter(plan, filter);
    if (!result && workload->lengths[2] > 1) {
        filter.kernelConvolution = filter.omitDimension[2] = 0;
        filter.omitDimension[0] = filter.omitDimension[1] = 1;
        result = transform_filter(plan, filter);
    }
    if (!result) result = repeat_spectrum(plan);
    if (result) return result;

    VkFFTConfiguration config = along(plan, 0, 2);
    config.FFTdim = 2;
    config.size[2] = 1;
    config.performConvolution = 1;
    /* It gets only the first of `numberBatches` right, but all coordinates. */
    config.coordinateFeatures = workload->lengths[2] * workload->batch;
    config.numberBatches = 1;
    config.kernel = &plan->spectra;
    config.kernelSize = &plan->main_bytes;
    /* Its test for rows to skip is inverted. It leaves the test out if the zeros end at -1, while
     * the columns, whose indices are unsigned, are still padded. */
    config.fft_zeropad_right[1] = UINT64_MAX;
    return add_step(plan, config, 0);
}

/* Multiplies each line by one spectrum. */
static VkFFTResult add_product(shim_plan *plan) {
    const char *source =
        "#ifdef cl_khr_fp64\n"
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
        "#endif\n"
        "kernel void product(global COMPLEX *data, global const COMPLEX *spectrum) {\n"
        "    size_t i = get_global_id(0);\n"
        "    if (i >= TOTAL) return;\n"
        "    COMPLEX a = data[i], b = spectrum[i % LENGTH];\n"
        "    data[i] = (COMPLEX)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);\n"
        "}\n";
    const shim_workload *workload = &plan->workload;
    VkFFTResult result = upload_filter(plan, 1);
    if (!result) result = transform_filter(plan, shape_of(plan));
    if (result) return result;

    char options[96];
    snprintf(options, sizeof options, "-DCOMPLEX=%s -DLENGTH=%" PRIu64 " -DTOTAL=%" PRIu64,
             workload->scalar_bytes == 8 ? "double2" : "float2", workload->lengths[0],
             workload->lengths[0] * workload->batch);
    cl_int status;
    cl_program program = clCreateProgramWithSource(plan->context, 1, &source, NULL, &status);
    if (status) return VKFFT_ERROR_FAILED_TO_CREATE_PROGRAM;
    status = clBuildProgram(program, 1, &plan->device, options, NULL, NULL);
    cl_kernel product = status ? NULL : clCreateKernel(program, "product", &status);
    clReleaseProgram(program);
    if (status) return VKFFT_ERROR_FAILED_TO_COMPILE_PROGRAM;
    plan->steps[plan->step_count++].product = product;
    return VKFFT_SUCCESS;
}

static VkFFTResult enqueue_product(shim_plan *plan, cl_kernel product) {
    size_t local = 256;
    size_t global = (plan->workload.lengths[0] * plan->workload.batch + local - 1) / local * local;
    if (clSetKernelArg(product, 0, sizeof(cl_mem), &plan->main) ||
        clSetKernelArg(product, 1, sizeof(cl_mem), &plan->spectra) ||
        clEnqueueNDRangeKernel(plan->queue, product, 1, NULL, &global, &local, 0, NULL, NULL))
        return VKFFT_ERROR_FAILED_TO_LAUNCH_KERNEL;
    return VKFFT_SUCCESS;
}

/* Its fused convolution is right only in two dimensions. Otherwise the last axis is transformed
 * apart, and what remains is a convolution of planes or a plain product. */
static VkFFTResult add_convolution(shim_plan *plan) {
    uint64_t rank = plan->workload.rank;
    if (rank == 2) return add_plane_convolution(plan);
    VkFFTResult result = add_step(plan, held_lines(plan, rank - 1), 0);
    if (!result) result = rank == 1 ? add_product(plan) : add_plane_convolution(plan);
    return result ? result : add_step(plan, held_lines(plan, rank - 1), 1);
}

static VkFFTResult initialize(shim_plan *plan) {
    const shim_workload *workload = &plan->workload;
    int backward = workload->kind == SHIM_C2R;
    /* Its main buffer is the frequency side, whichever way the transform runs. */
    plan->main_bytes = backward ? workload->input_bytes : workload->output_bytes;
    plan->side_bytes = backward ? workload->output_bytes : workload->input_bytes;

    if (workload->kind == SHIM_CONVOLUTION) return add_convolution(plan);
    if (workload->kind == SHIM_C2C && workload->held[1] < workload->lengths[1]) {
        /* Its test for rows to skip is inverted, so it is given only the rows that hold data. */
        VkFFTResult result = add_step(plan, held_lines(plan, 0), 0);
        return result ? result : add_step(plan, along(plan, 1, workload->rank), 0);
    }
    VkFFTConfiguration config = along(plan, 0, workload->rank);
    config.performR2C = workload->kind == SHIM_R2C || backward;
    config.performDCT = workload->kind == SHIM_DCT ? workload->trig_type : 0;
    config.performDST = workload->kind == SHIM_DST ? workload->trig_type : 0;
    config.inverseReturnToInputBuffer = backward && !workload->in_place;
    return add_step(plan, config, backward);
}

void shim_destroy(shim_plan *plan) {
    for (shim_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->product) clReleaseKernel(step->product);
        else deleteVkFFT(&step->app);
    }
    if (plan->spectra) clReleaseMemObject(plan->spectra);
    free(plan);
}

/* Like shim_enqueue, returns NULL or the name of an error. */
const char *shim_create(const shim_workload *workload, cl_context context, cl_device_id device,
                        cl_command_queue queue, shim_plan **made) {
    shim_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return getVkFFTErrorString(VKFFT_ERROR_MALLOC_FAILED);
    plan->workload = *workload;
    plan->context = context;
    plan->device = device;
    plan->queue = queue;
    VkFFTResult result = initialize(plan);
    if (result) {
        shim_destroy(plan);
        return getVkFFTErrorString(result);
    }
    *made = plan;
    return NULL;
}

const char *shim_enqueue(shim_plan *plan, cl_mem input, cl_mem output, int backward) {
    int from_spectrum = plan->workload.kind == SHIM_C2R;
    plan->main = from_spectrum ? input : output;
    plan->side = from_spectrum ? output : input;
    VkFFTLaunchParams launch = {
        .commandQueue = &plan->queue, .buffer = &plan->main, .inputBuffer = &plan->side};
    for (shim_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        int direction = backward || step->inverse ? 1 : -1;
        VkFFTResult result = step->product ? enqueue_product(plan, step->product)
                                           : VkFFTAppend(&step->app, direction, &launch);
        if (result) return getVkFFTErrorString(result);
    }
    return NULL;
}

uint64_t shim_scratch_bytes(const shim_plan *plan) {
    uint64_t bytes = 0;
    for (int step = 0; step < plan->step_count; step++) {
        const VkFFTConfiguration *config = &plan->steps[step].app.configuration;
        if (config->allocateTempBuffer) bytes += config->tempBufferSize[0];
    }
    return bytes;
}

int shim_version(void) { return VkFFTGetVersion(); }

/* Lets the tool tell a shim that was built for another release of it. */
size_t shim_workload_bytes(void) { return sizeof(shim_workload); }
