/* Baking, queues, events and scratch. */
#include <stdlib.h>
#include <unistd.h>

#include "job.h"

static void CL_CALLBACK notify(clfftPlanHandle plan, void *data) {
    (void)plan, (void)data;
    abort();
}

TEST(several_queues_and_notification_are_refused_before_the_handle) {
    int data;
    EQUAL(clfftBakePlan(0, 2, queue(), NULL, NULL), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftBakePlan(0, 1, queue(), notify, NULL), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftBakePlan(0, 1, queue(), NULL, &data), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftEnqueueTransform(0, CLFFT_FORWARD, 2, queue(), 0, NULL, NULL, NULL, NULL, NULL),
          CLFFT_NOTIMPLEMENTED);
}

TEST(baking_a_baked_plan_does_nothing) {
    clfftPlanHandle plan = line_plan(16);
    OK(bake(plan));
    int builds = calls_to_build;
    CHECK(builds > 0);
    OK(clfftBakePlan(plan, 1, NULL, NULL, NULL));
    EQUAL(calls_to_build, builds);
}

TEST(a_bad_geometry_is_reported_before_a_bad_transposition) {
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanInStride(plan, CLFFT_1D, SIZES(2)));
    OK(clfftSetPlanTransposeResult(plan, CLFFT_TRANSPOSED));
    EQUAL(bake(plan), CLFFT_INVALID_PLAN);
}

TEST(counts_of_zero_mean_one_queue_and_no_events) {
    job *j = prepare(line_plan(16));
    OK(clfftBakePlan(j->plan, 0, queue(), NULL, NULL));
    OK(clfftEnqueueTransform(j->plan, CLFFT_FORWARD, 0, queue(), 0, NULL, NULL, j->in.buffer, NULL, NULL));
    VERIFY(j);
}

TEST(enqueue_bakes_an_unbaked_plan) {
    clfftPlanHandle plan = line_plan(16);
    RUN(plan);
    CHECK(is_baked(plan));
}

TEST(real_plans_ignore_the_direction) {
    clfftPlanHandle plans[] = {
        with_layouts(batched(out_of_place(line_plan(15)), 3), CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED),
        with_layouts(batched(out_of_place(line_plan(15)), 3), CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL)};
    int directions[] = {CLFFT_FORWARD, CLFFT_BACKWARD, 42};
    for (size_t i = 0; i < COUNT(plans) * COUNT(directions); i++) {
        job *j = prepare(plans[i % 2]);
        j->direction = directions[i / 2];
        RUN_JOB(j);
    }
}

TEST(any_queue_of_the_context_will_do) {
    job *j = prepare(line_plan(16));
    cl_command_queue other = new_queue(context(), 0);
    OK(bake(j->plan));
    OK(enqueue_on(j, other, 0, NULL, NULL));
    OK(clFinish(other));
    VERIFY(j);
}

TEST(a_baked_plan_neither_waits_nor_flushes) {
    job *j = prepare(line_plan(8192));
    cl_event gate = new_user_event();
    OK(bake(j->plan));
    int before = calls_to_flush_or_wait;
    OK(enqueue_on(j, *queue(), 1, &gate, NULL));
    EQUAL(calls_to_flush_or_wait, before);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    VERIFY(j);
}

TEST(the_wait_list_gates_every_stage_on_an_out_of_order_queue) {
    cl_command_queue loose = new_queue(context(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    job *j = prepare(batched(line_plan(8192), 8));
    /* Once, so that nothing but the gate holds the second run up. */
    RUN(j->plan);
    size_t bytes = j->in.scalars * scalar_bytes(j);
    cl_mem source = j->in.buffer[0];
    j->in.buffer[0] = j->out.buffer[0] = new_buffer(bytes, NULL);
    cl_event gate = new_user_event(), written, done;
    OK(clEnqueueCopyBuffer(loose, source, j->in.buffer[0], 0, 0, bytes, 1, &gate, &written));
    OK(enqueue_on(j, loose, 1, &written, &done));
    OK(clFlush(loose));
    usleep(200000);
    CHECK(event_status(done) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    VERIFY(j);
}

TEST(the_out_event_is_the_callers_and_is_a_kernels) {
    job *j = prepare(line_plan(8192));
    cl_event done;
    cl_command_type type;
    cl_ulong start, end;
    OK(enqueue_on(j, new_queue(context(), CL_QUEUE_PROFILING_ENABLE), 0, NULL, &done));
    OK(clWaitForEvents(1, &done));
    VERIFY(j);
    OK(clfftDestroyPlan(&j->plan));
    OK(clfftTeardown());
    OK(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CHECK(type == CL_COMMAND_NDRANGE_KERNEL && start <= end);
    OK(clReleaseEvent(done));
}

TEST(an_in_place_plan_never_looks_at_its_outputs) {
    clfftPlanHandle plan = line_plan(16);
    job *bystander = prepare(plan);
    cl_mem *outputs[] = {NULL, (cl_mem *)16, bystander->in.buffer};
    for (size_t i = 0; i < COUNT(outputs); i++) {
        job *j = prepare(plan);
        OK(enqueue_with(j, j->in.buffer, outputs[i], NULL));
        VERIFY(j);
    }
    CHECK(is_untouched(bystander, &bystander->in));
}

TEST(the_callers_scratch_may_hold_anything) {
    job *j = prepare(with_layouts(out_of_place(cube_plan(5, 4, 3)), CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL));
    size_t bytes;
    EQUAL(clfftGetTmpBufSize(j->plan, &bytes), CLFFT_INVALID_OPERATION);
    OK(bake(j->plan));
    OK(clfftGetTmpBufSize(j->plan, &bytes));
    cl_mem scratch = new_buffer(bytes + 1, NULL);
    OK(clEnqueueFillBuffer(*queue(), scratch, "\xff", 1, 0, bytes + 1, 0, NULL, NULL));
    OK(enqueue_with(j, j->in.buffer, j->out.buffer, scratch));
    VERIFY(j);
}
