/* Several queues and devices, and small devices. */
#include <stdlib.h>

#include "job.h"

TEST(a_bake_never_waits_on_the_callers_queue) {
    job *baked = prepare(line_plan(8192)), *unbaked = prepare(line_plan(9));
    cl_event gate = new_user_event();
    OK(clEnqueueBarrierWithWaitList(*queue(), 1, &gate, NULL));
    OK(bake(baked->plan));
    OK(enqueue(baked));
    OK(enqueue(unbaked));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    VERIFY(baked);
    VERIFY(unbaked);
}

static void check_in_flight_twice(clfftPlanHandle plan) {
    job *jobs[] = {prepare(plan), prepare(plan)};
    cl_event gate = new_user_event(), done[2];
    OK(bake(plan));
    for (int i = 0; i < 2; i++) OK(enqueue_on(jobs[i], new_queue(context(), 0), 1, &gate, &done[i]));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(2, done));
    for (int i = 0; i < 2; i++) VERIFY(jobs[i]);
    for (int i = 0; i < 2; i++) OK(clReleaseEvent(done[i]));
}

/* Rows that move in place cannot do without scratch. */
static clfftPlanHandle plan_with_scratch(void) {
    clfftPlanHandle plan = batched(plane_plan(64, 64), 50);
    size_t bytes;
    OK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    OK(bake(plan));
    OK(clfftGetTmpBufSize(plan, &bytes));
    CHECK(bytes > 0);
    return plan;
}

TEST(one_plan_may_be_in_flight_on_two_queues) {
    check_in_flight_twice(batched(line_plan(8192), 128));
    check_in_flight_twice(plan_with_scratch());
}

TEST(one_queue_never_waits_for_another) {
    job *held = prepare(plan_with_scratch()), *unheld = prepare(held->plan);
    cl_event gate = new_user_event(), done;
    OK(enqueue_on(held, new_queue(context(), 0), 1, &gate, &done));
    RUN_JOB(unheld);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    VERIFY(held);
}

TEST(a_baked_plan_runs_on_another_device_of_its_context) {
    cl_command_queue second = queue_on_second_device();
    job *j = prepare(line_plan(16));
    RUN(j->plan);
    OK(enqueue_on(j, second, 0, NULL, NULL));
    OK(clFinish(second));
    VERIFY(j);
}

/* PoCL reports and enforces this limit. The GPU mapping is the one that wants large groups. */
static void limit_groups_to(const char *items) {
    size_t reported;
    setenv("POCL_MAX_WORK_GROUP_SIZE", items, 1);
    setenv("CLFFT_LIMITS", "mapping=gpu,local=16384", 1);
    OK(clGetDeviceInfo(device(), CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof reported, &reported, NULL));
    EQUAL(reported, atoi(items));
}

TEST(groups_of_one_item_are_enough) {
    limit_groups_to("1");
    RUN(out_of_place(line_plan(16)));
    RUN(out_of_place(line_plan(1024)));
}

TEST(groups_of_32_items_are_enough) {
    limit_groups_to("32");
    RUN(out_of_place(line_plan(16)));
    RUN(out_of_place(line_plan(1024)));
}

TEST(groups_of_64_items_and_16_kib_are_enough_for_long_lines) {
    limit_groups_to("64");
    RUN(out_of_place(line_plan(4096)));
    RUN(out_of_place(line_plan(8192)));
}

TEST(a_device_without_fp64_refuses_double_after_a_bad_geometry_and_before_a_bad_transposition) {
    setenv("CLFFT_LIMITS", "fp64=0", 1);
    clfftPlanHandle plan = line_plan(16);
    OK(clfftSetPlanPrecision(plan, CLFFT_DOUBLE));
    EQUAL(bake(plan), CLFFT_DEVICE_NO_DOUBLE);
    OK(clfftSetPlanTransposeResult(plan, CLFFT_TRANSPOSED));
    EQUAL(bake(plan), CLFFT_DEVICE_NO_DOUBLE);
    OK(clfftSetPlanInStride(plan, CLFFT_1D, SIZES(2)));
    EQUAL(bake(plan), CLFFT_INVALID_PLAN);
}
