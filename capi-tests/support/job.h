/* Plans, seeded data for them, and the check of a result against a reference DFT. */
#ifndef JOB_H
#define JOB_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Default plans, which are in place. */
clfftPlanHandle line_plan(size_t n);
clfftPlanHandle plane_plan(size_t n0, size_t n1);
clfftPlanHandle cube_plan(size_t n0, size_t n1, size_t n2);

/* These give back the plan that they change. */
clfftPlanHandle out_of_place(clfftPlanHandle);
clfftPlanHandle batched(clfftPlanHandle, size_t batch);
/* Packs both sides, except that real rows are padded in place. Set the location first. */
clfftPlanHandle with_layouts(clfftPlanHandle, clfftLayout in, clfftLayout out);

clfftStatus bake(clfftPlanHandle);
int is_baked(clfftPlanHandle);

typedef struct {
    clfftLayout layout;
    size_t stride[3], distance;
    cl_mem buffer[2];
    /* Each buffer's length, and what it held at the start. */
    size_t scalars;
    double *initial[2];
} side;

typedef struct {
    clfftPlanHandle plan;
    size_t n[3], batch;
    int is_double;
    /* The sides share their buffers. */
    int in_place;
    double forward_scale, backward_scale;
    side in, out;
    clfftDirection direction;
} job;

/* Takes what the getters say. A test may change that before `allocate`. Jobs are never freed. */
job *describe(clfftPlanHandle);
/* Makes buffers of just the size needed, all filled with noise. */
job *allocate(job *);
job *prepare(clfftPlanHandle);
job *backward(job *);
/* Expects a plane's result with its axes swapped. */
job *transposed(job *);

size_t scalar_bytes(const job *);
/* The index of element (x, y, z) of transform b. */
size_t element(const side *, size_t x, size_t y, size_t z, size_t b);
/* Entries along dimension 0, and elements from the buffer's start to the last one addressed. */
size_t row_length(const job *, const side *);
size_t extent(const job *, const side *);

/* Visits a side's elements: `index` counts them in whole packed rows, and `at` is their offset. */
#define FOR_EACH(j, s, index, at)                                                       \
    for (size_t row_ = 0; row_ < (j)->n[1] * (j)->n[2] * (j)->batch; row_++)            \
        for (size_t x_ = 0, index = row_ * (j)->n[0], at = row_start(j, s, row_);       \
             x_ < row_length(j, s); x_++, index++, at += (s)->stride[0])
size_t row_start(const job *, const side *, size_t row);

/* On the shared queue, unless another is given. */
clfftStatus enqueue(job *);
clfftStatus enqueue_on(job *, cl_command_queue, cl_uint waits, const cl_event *, cl_event *done);
clfftStatus enqueue_with(job *, cl_mem *inputs, cl_mem *outputs, cl_mem scratch);

/* The output is `gain` times the right one, and gaps and a separate input are as they were. */
#define VERIFY_TIMES(job, gain) CHECK(is_right(job, gain))
#define VERIFY(job) VERIFY_TIMES(job, 1)
#define RUN_JOB_TIMES(of, gain)        \
    do {                               \
        job *run_ = (of);              \
        OK(enqueue(run_));             \
        VERIFY_TIMES(run_, gain);      \
    } while (0)
#define RUN_JOB(job) RUN_JOB_TIMES(job, 1)
#define RUN(plan) RUN_JOB(prepare(plan))

int is_right(const job *, double gain);
int is_untouched(const job *, const side *);

#ifdef __cplusplus
}
#endif
#endif
