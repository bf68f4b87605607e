/* A fault on one rank gives every rank the same status and text, and leaves the plan usable.
 * It needs at least two ranks. */
#define _GNU_SOURCE
#include "rig.h"
#include <dlfcn.h>

enum { N = 8, BYTES = N * N * sizeof(cl_float2) };
static const clfftMpiShape SHAPE = {CLFFT_2D, {N, N, 0}, CLFFT_SINGLE, CLFFT_COMPLEX_INTERLEAVED, 1};

/* These stand between the libraries and OpenCL. The watched call with this number is refused. */
static int calls, refused_call, buffers_made;
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    buffers_made++;
    if (++calls != refused_call) return REAL(clCreateBuffer)(context, flags, size, host, status);
    *status = CL_OUT_OF_RESOURCES;
    return NULL;
}

cl_int clFinish(cl_command_queue queue) {
    cl_int status = REAL(clFinish)(queue);
    return ++calls == refused_call ? CL_OUT_OF_RESOURCES : status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    cl_int status = REAL(clWaitForEvents)(count, events);
    return ++calls == refused_call ? CL_OUT_OF_RESOURCES : status;
}

cl_int clFlush(cl_command_queue queue) {
    return ++calls == refused_call ? CL_OUT_OF_RESOURCES : REAL(clFlush)(queue);
}

#define FAILS(call, status, words) EXPECT(all_say(call, status, words))

static int all_say(clfftStatus found, clfftStatus status, const char *words) {
    char first[512] = "";
    strncat(first, clfftMpiGetLastError(), sizeof first - 1);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    return found == status && strstr(first, words) && strcmp(first, clfftMpiGetLastError()) == 0;
}

static clfftStatus refused_plan(cl_command_queue queue, const clfftMpiShape *shape, const clfftMpiBoxes *boxes) {
    clfftMpiPlan plan = (clfftMpiPlan)&plan;
    clfftStatus status = clfftMpiCreatePlan(&plan, MPI_COMM_WORLD, queue, shape, boxes);
    EXPECT(plan == NULL);
    return status;
}

static void bad_plans(clfftMpiBoxes good, int guilty) {
    cl_command_queue queue = device.queue;
    clfftMpiBoxes boxes = good;
    boxes.signal.start[1] -= guilty;
    FAILS(refused_plan(queue, &SHAPE, &boxes), CLFFT_INVALID_PLAN, "ranks 0 and 1 both hold");
    boxes = good;
    boxes.spectrum.lengths[1] -= guilty;
    FAILS(refused_plan(queue, &SHAPE, &boxes), CLFFT_INVALID_PLAN, ", 7] of the spectrum");
    if (guilty) boxes.spectrum.lengths[0] = (size_t)-1;
    FAILS(refused_plan(queue, &SHAPE, &boxes), CLFFT_INVALID_PLAN, "rank 1 reaches outside");

    clfftMpiShape shape = SHAPE;
    shape.batchSize += guilty;
    FAILS(refused_plan(queue, &shape, &good), CLFFT_INVALID_PLAN, "different shapes");
    if (guilty) shape.lengths[0] = 0;
    FAILS(refused_plan(queue, &shape, &good), CLFFT_INVALID_ARG_VALUE, "rank 1: a length");
    if (guilty) shape.lengths[0] = (size_t)1 << 38;
    FAILS(refused_plan(queue, &shape, &good), CLFFT_NOTIMPLEMENTED, "2^40");
    FAILS(refused_plan(queue, guilty ? NULL : &SHAPE, &good), CLFFT_INVALID_HOST_PTR, "shape is NULL");
    FAILS(refused_plan(queue, &SHAPE, guilty ? NULL : &good), CLFFT_INVALID_HOST_PTR, "boxes is NULL");
    FAILS(refused_plan(guilty ? NULL : queue, &SHAPE, &good), CLFFT_INVALID_COMMAND_QUEUE, "rank 1");

    clfftMpiPlan plan;
    FAILS(clfftMpiCreatePlan(guilty ? NULL : &plan, MPI_COMM_WORLD, queue, &SHAPE, &good),
          CLFFT_INVALID_HOST_PTR, "rank 1: plan is NULL");
    FAILS(clfftMpiCreatePlan(&plan, MPI_COMM_NULL, queue, &SHAPE, &good), CLFFT_INVALID_ARG_VALUE, "comm");
    FAILS(clfftMpiSuggestBoxes(&SHAPE, CLFFT_MPI_SLABS, 2, 2, &boxes), CLFFT_INVALID_ARG_VALUE, "no rank 2");
}

/* Refuses the guilty rank's first watched call, then its second, until the plan is made. */
static clfftMpiPlan plan_despite_failures(clfftMpiBoxes boxes, int guilty) {
    for (int number = 1;; number++) {
        clfftMpiPlan plan;
        calls = 0, refused_call = guilty ? number : 0;
        clfftStatus status = clfftMpiCreatePlan(&plan, MPI_COMM_WORLD, device.queue, &SHAPE, &boxes);
        refused_call = 0;
        if (status == CLFFT_SUCCESS) {
            EXPECT(number > 4);
            return plan;
        }
        FAILS(status, CLFFT_OUT_OF_RESOURCES, "rank 1");
    }
}

static void bad_transforms(clfftMpiPlan plan, cl_mem in, cl_mem out, int guilty) {
    cl_mem small = new_buffer(&device, 8, NULL);
    cl_mem read_only = clCreateBuffer(device.context, CL_MEM_READ_ONLY, BYTES, NULL, NULL);
    clfftDirection forward = CLFFT_FORWARD;
    FAILS(clfftMpiTransform(plan, forward, guilty ? NULL : in, out), CLFFT_INVALID_MEM_OBJECT, "NULL");
    FAILS(clfftMpiTransform(plan, forward, in, guilty ? small : out), CLFFT_INVALID_BUFFER_SIZE, "8 bytes");
    FAILS(clfftMpiTransform(plan, forward, in, guilty ? in : out), CLFFT_INVALID_MEM_OBJECT, "overlap");
    FAILS(clfftMpiTransform(plan, forward, in, guilty ? read_only : out), CLFFT_INVALID_MEM_OBJECT, "flags");
    FAILS(clfftMpiTransform(plan, guilty ? CLFFT_BACKWARD : forward, in, out), CLFFT_INVALID_ARG_VALUE,
          "different directions");
    FAILS(clfftMpiTransform(plan, guilty ? ENDDIRECTION : forward, in, out), CLFFT_INVALID_ARG_VALUE,
          "clfftDirection");
    release(small);
    release(read_only);
}

static void transform_despite_failures(clfftMpiPlan plan, cl_mem in, cl_mem out, int guilty) {
    int number = 1;
    for (buffers_made = 0;; number++) {
        calls = 0, refused_call = guilty ? number : 0;
        clfftStatus status = clfftMpiTransform(plan, CLFFT_FORWARD, in, out);
        refused_call = 0;
        if (status == CLFFT_SUCCESS) break;
        FAILS(status, CLFFT_OUT_OF_RESOURCES, "rank 1");
    }
    EXPECT(number > 4 && buffers_made == 0);
}

static void cost_is_as_predicted(clfftMpiPlan plan, clfftMpiBoxes boxes) {
    clfftMpiBoxes *all = malloc((size_t)ranks * sizeof *all);
    clfftMpiCost cost, predicted;
    MPI_Allgather(&boxes, sizeof boxes, MPI_BYTE, all, sizeof boxes, MPI_BYTE, MPI_COMM_WORLD);
    CHECK_MPI(clfftMpiGetPlanCost(plan, &cost));
    CHECK_MPI(clfftMpiPredictCost(&SHAPE, ranks, all, rank, &predicted));
    EXPECT(memcmp(&cost, &predicted, sizeof cost) == 0);
    size_t sent = boxes.signal.lengths[1] * (N - boxes.spectrum.lengths[0]) * sizeof(cl_float2);
    EXPECT(cost.exchanges == 1 && cost.messages == (size_t)ranks - 1 && cost.messageBytes == sent);
    free(all);
}

int main(void) {
    EXPECT(refused_plan(NULL, NULL, NULL) == CLFFT_INVALID_OPERATION);
    start();
    clfftMpiBoxes boxes;
    int guilty = rank == 1;
    CHECK_MPI(clfftMpiSuggestBoxes(&SHAPE, CLFFT_MPI_SLABS, ranks, rank, &boxes));
    bad_plans(boxes, guilty);
    clfftMpiPlan plan = plan_despite_failures(boxes, guilty);
    cost_is_as_predicted(plan, boxes);

    /* The spectrum of an impulse is 1 everywhere. */
    cl_float2 values[N * N] = {{{rank == 0, 0}}};
    cl_mem in = new_buffer(&device, BYTES, values), out = new_buffer(&device, BYTES, NULL);
    bad_transforms(plan, in, out, guilty);
    transform_despite_failures(plan, in, out, guilty);
    read_buffer(&device, out, BYTES, values);
    for (size_t i = 0; i < points_in(&boxes.spectrum); i++) EXPECT(values[i].s[0] == 1 && values[i].s[1] == 0);

    CHECK_MPI(clfftMpiDestroyPlan(&plan));
    FAILS(clfftMpiTransform(plan, CLFFT_FORWARD, in, out), CLFFT_INVALID_PLAN, "NULL");
    release(in);
    release(out);
    close_device(&device);
    if (rank == 0) printf("failures on %d ranks\n", ranks);
    MPI_Finalize();
    return 0;
}
