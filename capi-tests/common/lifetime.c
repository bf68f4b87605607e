/* Setting up, tearing down, and making, copying and destroying plans. */
#include <unistd.h>

#include "job.h"

TEST(setup_is_optional_before_and_after_teardown) {
    for (int round = 0; round < 2; round++) {
        clfftPlanHandle plan = line_plan(16);
        RUN(plan);
        OK(clfftDestroyPlan(&plan));
        OK(clfftTeardown());
    }
}

TEST(setup_takes_anything_and_leaves_plans_alone) {
    clfftPlanHandle plan = line_plan(16);
    OK(bake(plan));
    OK(clfftSetup(NULL));
    OK(clfftSetup(&(clfftSetupData){0, 0, 0, 0}));
    OK(clfftSetup(&(clfftSetupData){6, 8, 42, ~(cl_ulong)CLFFT_DUMP_PROGRAMS}));
    CHECK(is_baked(plan));
    RUN(plan);
}

TEST(teardown_always_succeeds) {
    OK(clfftTeardown());
    OK(clfftTeardown());
    OK(clfftSetup(NULL));
    RUN(line_plan(16));
    OK(clfftTeardown());
}

TEST(handles_are_never_zero_and_never_come_back) {
    clfftPlanHandle last = 0;
    for (int i = 0; i < 100; i++) {
        clfftPlanHandle plan = line_plan(16);
        CHECK(plan > last);
        last = plan;
        OK(clfftDestroyPlan(&plan));
    }
}

static void check_is_no_plan(clfftPlanHandle h) {
#define REFUSED(call) EQUAL(call, CLFFT_INVALID_PLAN)
    size_t size;
    cl_uint count;
    cl_float scale;
    cl_context in;
    clfftDim dim;
    clfftLayout layout;
    clfftPrecision precision;
    clfftResultLocation location;
    clfftResultTransposed transposed;
    clfftPlanHandle copy = h;
    REFUSED(clfftDestroyPlan(&copy));
    EQUAL(copy, h);
    REFUSED(clfftCopyPlan(&copy, context(), h));
    REFUSED(bake(h));
    REFUSED(clfftEnqueueTransform(h, CLFFT_FORWARD, 1, queue(), 0, NULL, NULL, NULL, NULL, NULL));
    REFUSED(clfftSetPlanCallback(h, "f", "", 0, PRECALLBACK, NULL, 0));
    REFUSED(clfftGetPlanContext(h, &in));
    REFUSED(clfftGetTmpBufSize(h, &size));
    /* The other arguments are bad too, and the handle is what gets reported. */
    REFUSED(clfftSetPlanDim(h, ENDDIMENSION));
    REFUSED(clfftGetPlanDim(h, &dim, &count));
    REFUSED(clfftSetPlanLength(h, CLFFT_1D, NULL));
    REFUSED(clfftGetPlanLength(h, CLFFT_1D, NULL));
    REFUSED(clfftSetPlanInStride(h, CLFFT_1D, NULL));
    REFUSED(clfftGetPlanInStride(h, CLFFT_1D, NULL));
    REFUSED(clfftSetPlanOutStride(h, CLFFT_1D, NULL));
    REFUSED(clfftGetPlanOutStride(h, CLFFT_1D, NULL));
    REFUSED(clfftSetPlanPrecision(h, ENDPRECISION));
    REFUSED(clfftGetPlanPrecision(h, &precision));
    REFUSED(clfftSetResultLocation(h, ENDPLACE));
    REFUSED(clfftGetResultLocation(h, &location));
    REFUSED(clfftSetPlanTransposeResult(h, ENDTRANSPOSED));
    REFUSED(clfftGetPlanTransposeResult(h, &transposed));
    REFUSED(clfftSetPlanBatchSize(h, 1));
    REFUSED(clfftGetPlanBatchSize(h, &size));
    REFUSED(clfftSetPlanDistance(h, 1, 1));
    REFUSED(clfftGetPlanDistance(h, &size, &size));
    REFUSED(clfftSetLayout(h, ENDLAYOUT, ENDLAYOUT));
    REFUSED(clfftGetLayout(h, &layout, &layout));
    REFUSED(clfftSetPlanScale(h, ENDDIRECTION, 1));
    REFUSED(clfftGetPlanScale(h, ENDDIRECTION, &scale));
}

TEST(zero_unknown_and_destroyed_handles_are_refused_everywhere) {
    clfftPlanHandle plan = line_plan(16), stale = plan;
    OK(clfftDestroyPlan(&plan));
    EQUAL(plan, 0);
    check_is_no_plan(0);
    check_is_no_plan(stale);
    check_is_no_plan(987654321);
}

TEST(create_checks_its_arguments_in_order) {
    clfftPlanHandle plan = 77;
    EQUAL(clfftCreateDefaultPlan(&plan, context(), ENDDIMENSION, NULL), CLFFT_INVALID_HOST_PTR);
    EQUAL(clfftCreateDefaultPlan(&plan, context(), ENDDIMENSION, SIZES(0, 0, 0, 0)), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftCreateDefaultPlan(&plan, context(), (clfftDim)0, SIZES(4)), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftCreateDefaultPlan(&plan, NULL, CLFFT_3D, SIZES(4, 4, 0)), CLFFT_INVALID_ARG_VALUE);
    EQUAL(plan, 77);
    EQUAL(clfftCreateDefaultPlan(&plan, NULL, CLFFT_1D, SIZES(4)), CLFFT_INVALID_CONTEXT);
}

TEST(a_new_plan_has_the_defaults) {
    clfftPlanHandle plan = cube_plan(3, 4, 5);
    job *j = describe(plan);
    clfftPrecision precision;
    clfftResultTransposed transposed;
    cl_context in;
    OK(clfftGetPlanPrecision(plan, &precision));
    OK(clfftGetPlanTransposeResult(plan, &transposed));
    OK(clfftGetPlanContext(plan, &in));
    CHECK(precision == CLFFT_SINGLE && transposed == CLFFT_NOTRANSPOSE && in == context());
    CHECK(j->n[0] == 3 && j->n[1] == 4 && j->n[2] == 5 && j->batch == 1 && j->in_place);
    for (int i = 0; i < 2; i++) {
        side *s = i ? &j->out : &j->in;
        CHECK(s->stride[0] == 1 && s->stride[1] == 3 && s->stride[2] == 12 && s->distance == 60);
        EQUAL(s->layout, CLFFT_COMPLEX_INTERLEAVED);
    }
    CHECK(j->forward_scale == 1 && j->backward_scale == 1.0 / 60 && !is_baked(plan));
}

TEST(a_copy_has_every_setting_and_its_own_context) {
    clfftPlanHandle plan = batched(out_of_place(plane_plan(8, 4)), 3), copy;
    OK(clfftSetLayout(plan, CLFFT_REAL, CLFFT_HERMITIAN_PLANAR));
    OK(clfftSetPlanInStride(plan, CLFFT_2D, SIZES(2, 17)));
    OK(clfftSetPlanOutStride(plan, CLFFT_2D, SIZES(3, 19)));
    OK(clfftSetPlanDistance(plan, 100, 200));
    OK(clfftSetPlanPrecision(plan, CLFFT_DOUBLE));
    OK(clfftSetPlanTransposeResult(plan, CLFFT_TRANSPOSED));
    OK(clfftSetPlanScale(plan, CLFFT_FORWARD, 2));
    OK(clfftSetPlanScale(plan, CLFFT_BACKWARD, 3));
    cl_context other = new_context(), in;
    EQUAL(clfftCopyPlan(&copy, NULL, plan), CLFFT_INVALID_CONTEXT);
    OK(clfftCopyPlan(&copy, other, plan));
    OK(clfftDestroyPlan(&plan));

    job *j = describe(copy);
    clfftResultTransposed transposed;
    OK(clfftGetPlanTransposeResult(copy, &transposed));
    OK(clfftGetPlanContext(copy, &in));
    CHECK(in == other && transposed == CLFFT_TRANSPOSED && j->is_double && !j->in_place);
    CHECK(j->n[0] == 8 && j->n[1] == 4 && j->batch == 3);
    CHECK(j->in.layout == CLFFT_REAL && j->out.layout == CLFFT_HERMITIAN_PLANAR);
    CHECK(j->in.stride[0] == 2 && j->in.stride[1] == 17 && j->in.distance == 100);
    CHECK(j->out.stride[0] == 3 && j->out.stride[1] == 19 && j->out.distance == 200);
    CHECK(j->forward_scale == 2 && j->backward_scale == 3);
}

TEST(work_in_flight_outlives_its_plan_and_the_library) {
    job *first = prepare(line_plan(8192)), *j = prepare(first->plan);
    RUN_JOB(first);
    cl_event gate = new_user_event();
    OK(enqueue_on(j, *queue(), 1, &gate, NULL));
    OK(clfftDestroyPlan(&j->plan));
    OK(clfftTeardown());
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    VERIFY(j);
}

TEST(a_plan_holds_one_reference_to_its_context) {
    cl_uint before = context_references(context());
    clfftPlanHandle plan = line_plan(16);
    cl_context in;
    OK(clfftGetPlanContext(plan, &in));
    EQUAL(context_references(context()), before + 1);
    OK(clfftDestroyPlan(&plan));
    EQUAL(context_references(context()), before);
}

static cl_uint references_held(job *j) {
    cl_uint on_queue, on_buffer;
    OK(clGetCommandQueueInfo(*queue(), CL_QUEUE_REFERENCE_COUNT, sizeof on_queue, &on_queue, NULL));
    OK(clGetMemObjectInfo(j->in.buffer[0], CL_MEM_REFERENCE_COUNT, sizeof on_buffer, &on_buffer, NULL));
    return context_references(context()) + on_queue + on_buffer;
}

TEST(teardown_gives_back_every_reference) {
    job *j = prepare(line_plan(16));
    CHECK(is_untouched(j, &j->in));
    usleep(100000);
    cl_uint without_plan = references_held(j) - 1;
    RUN_JOB(j);
    OK(clfftDestroyPlan(&j->plan));
    OK(clfftTeardown());
    /* The driver lets go of a finished command's objects on a thread of its own. */
    for (int tries = 0; tries < 500 && references_held(j) != without_plan; tries++) usleep(10000);
    EQUAL(references_held(j), without_plan);
}

TEST(a_failed_call_leaves_the_plan_usable) {
    job *j = prepare(line_plan(16));
    OK(clfftSetPlanDistance(j->plan, 16, 32));
    EQUAL(bake(batched(j->plan, 2)), CLFFT_INVALID_PLAN);
    OK(clfftSetPlanDistance(batched(j->plan, 1), 16, 16));
    OK(bake(j->plan));
    EQUAL(enqueue_on(j, new_queue(new_context(), 0), 0, NULL, NULL), CLFFT_INVALID_CONTEXT);
    RUN_JOB(j);
}
