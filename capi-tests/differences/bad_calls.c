/* Calls on which clFFT crashes, overruns a buffer or spoils the plan. */
#include "callbacks.h"

TEST(null_result_pointers_are_refused) {
#define NO_POINTER(call) EQUAL(call, CLFFT_INVALID_HOST_PTR)
    clfftPlanHandle plan = line_plan(16);
    cl_uint number;
    size_t size;
    clfftDim dim;
    clfftLayout layout;
    OK(bake(plan));
    NO_POINTER(clfftGetVersion(&number, &number, NULL));
    NO_POINTER(clfftCreateDefaultPlan(NULL, context(), CLFFT_1D, SIZES(16)));
    NO_POINTER(clfftCopyPlan(NULL, context(), plan));
    NO_POINTER(clfftDestroyPlan(NULL));
    NO_POINTER(clfftGetPlanContext(plan, NULL));
    NO_POINTER(clfftGetTmpBufSize(plan, NULL));
    NO_POINTER(clfftGetPlanDim(plan, NULL, &number));
    NO_POINTER(clfftGetPlanDim(plan, &dim, NULL));
    NO_POINTER(clfftGetPlanPrecision(plan, NULL));
    NO_POINTER(clfftGetResultLocation(plan, NULL));
    NO_POINTER(clfftGetPlanTransposeResult(plan, NULL));
    NO_POINTER(clfftGetPlanBatchSize(plan, NULL));
    NO_POINTER(clfftGetPlanDistance(plan, &size, NULL));
    NO_POINTER(clfftGetLayout(plan, NULL, &layout));
    NO_POINTER(clfftGetPlanScale(plan, CLFFT_FORWARD, NULL));
}

TEST(a_bake_needs_a_queue_unless_it_is_given_none_at_all) {
    clfftPlanHandle plan = line_plan(16);
    cl_command_queue none = NULL;
    EQUAL(clfftBakePlan(plan, 1, &none, NULL, NULL), CLFFT_INVALID_COMMAND_QUEUE);
    EQUAL(clfftBakePlan(plan, 1, NULL, NULL, NULL), CLFFT_INVALID_COMMAND_QUEUE);
    CHECK(!is_baked(plan));
    OK(clfftBakePlan(plan, 0, NULL, NULL, NULL));
    CHECK(is_baked(plan));
    RUN(plan);
}

TEST(a_bad_enqueue_is_refused_and_writes_nothing) {
    job *j = prepare(out_of_place(line_plan(16)));
    cl_mem none = NULL, *in = j->in.buffer, *out = j->out.buffer;
    EQUAL(enqueue_on(j, NULL, 0, NULL, NULL), CLFFT_INVALID_COMMAND_QUEUE);
    EQUAL(clfftEnqueueTransform(j->plan, CLFFT_FORWARD, 0, NULL, 0, NULL, NULL, in, out, NULL),
          CLFFT_INVALID_COMMAND_QUEUE);
    EQUAL(enqueue_with(j, NULL, out, NULL), CLFFT_INVALID_MEM_OBJECT);
    EQUAL(enqueue_with(j, &none, out, NULL), CLFFT_INVALID_MEM_OBJECT);
    EQUAL(enqueue_with(j, in, NULL, NULL), CLFFT_INVALID_MEM_OBJECT);
    EQUAL(enqueue_with(j, in, &none, NULL), CLFFT_INVALID_MEM_OBJECT);
    EQUAL(enqueue_on(j, *queue(), 1, NULL, NULL), CLFFT_INVALID_EVENT_WAIT_LIST);
    for (int direction = -2; direction <= 2; direction += 2) {
        j->direction = direction;
        EQUAL(enqueue(j), CLFFT_INVALID_ARG_VALUE);
    }
    CHECK(is_untouched(j, &j->out));
    RUN_JOB(backward(j));
}

TEST(a_wait_list_of_no_events_is_never_read) {
    job *j = prepare(line_plan(16));
    OK(enqueue_on(j, *queue(), 0, (cl_event *)16, NULL));
    VERIFY(j);
}

TEST(bad_callback_arguments_are_refused) {
#define BAD_VALUE(call) EQUAL(call, CLFFT_INVALID_ARG_VALUE)
    clfftPlanHandle plan = line_plan(16);
    BAD_VALUE(clfftSetPlanCallback(plan, NULL, LOAD_TIMES("2"), 0, PRECALLBACK, NULL, 0));
    BAD_VALUE(clfftSetPlanCallback(plan, "load", NULL, 0, PRECALLBACK, NULL, 0));
    BAD_VALUE(clfftSetPlanCallback(plan, "load", LOAD_TIMES("2"), 0, PRECALLBACK, NULL, -1));
    BAD_VALUE(clfftSetPlanCallback(plan, "load", LOAD_TIMES("2"), 0, (clfftCallbackType)2, NULL, 0));
    RUN(plan);
}

TEST(enumerators_below_one_are_refused) {
    clfftPlanHandle plan = line_plan(16);
    for (int value = -1; value <= 0; value++) {
        BAD_VALUE(clfftSetPlanPrecision(plan, value));
        BAD_VALUE(clfftSetResultLocation(plan, value));
        BAD_VALUE(clfftSetPlanTransposeResult(plan, value));
    }
}

TEST(a_failed_call_changes_nothing) {
    clfftPlanHandle plan = plane_plan(8, 4), untouched = 77;
    OK(bake(plan));
    BAD_VALUE(clfftSetPlanLength(plan, CLFFT_2D, SIZES(2, 0)));
    EQUAL(clfftSetPlanInStride(plan, ENDDIMENSION, SIZES(1, 1, 1, 1)), CLFFT_NOTIMPLEMENTED);
    EQUAL(clfftSetPlanOutStride(plan, ENDDIMENSION, SIZES(1, 1, 1, 1)), CLFFT_NOTIMPLEMENTED);
    job *j = describe(plan);
    CHECK(is_baked(plan) && j->n[0] == 8 && j->n[1] == 4 && j->in.stride[1] == 8);
    EQUAL(clfftCreateDefaultPlan(&untouched, NULL, CLFFT_1D, SIZES(16)), CLFFT_INVALID_CONTEXT);
    EQUAL(untouched, 77);
}

TEST(a_new_dimension_needs_a_length_and_strides) {
    clfftPlanHandle plan = line_plan(8);
    OK(clfftSetPlanDim(plan, CLFFT_2D));
    BAD_VALUE(bake(plan));
    OK(clfftSetPlanLength(plan, CLFFT_2D, SIZES(8, 4)));
    BAD_VALUE(bake(plan));
    OK(clfftSetPlanInStride(plan, CLFFT_2D, SIZES(1, 8)));
    OK(clfftSetPlanOutStride(plan, CLFFT_3D, SIZES(1, 8, 999)));
    RUN(plan);
}

TEST(a_buffer_must_hold_every_element_that_is_addressed) {
    job *j = prepare(batched(out_of_place(line_plan(16)), 8));
    cl_mem short_in = sub_buffer(j->in.buffer[0], 0, 127 * 8);
    cl_mem short_out = sub_buffer(j->out.buffer[0], 0, 127 * 8);
    cl_mem exact_out = sub_buffer(j->out.buffer[0], 0, 128 * 8);
    EQUAL(enqueue_with(j, &short_in, &exact_out, NULL), CLFFT_INVALID_BUFFER_SIZE);
    EQUAL(enqueue_with(j, j->in.buffer, &short_out, NULL), CLFFT_INVALID_BUFFER_SIZE);
    CHECK(is_untouched(j, &j->out));
    OK(enqueue_with(j, j->in.buffer, &exact_out, NULL));
    VERIFY(j);
}

static void check_collides(clfftPlanHandle plan, size_t bytes) {
    cl_mem in = new_buffer(bytes, NULL), out = new_buffer(bytes, NULL);
    for (clfftResultLocation place = CLFFT_INPLACE; place <= CLFFT_OUTOFPLACE; place++) {
        OK(clfftSetResultLocation(plan, place));
        EQUAL(clfftEnqueueTransform(plan, CLFFT_BACKWARD, 1, queue(), 0, NULL, NULL, &in, &out, NULL),
              CLFFT_INVALID_PLAN);
    }
}

TEST(results_that_would_be_stored_in_one_place_are_refused_in_place_too) {
    clfftPlanHandle rows = batched(line_plan(64), 4), plane = plane_plan(64, 4);
    OK(clfftSetLayout(rows, CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL));
    OK(clfftSetPlanDistance(rows, 33, 33));
    check_collides(rows, 4096);
    OK(clfftSetLayout(rows, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    OK(clfftSetPlanDistance(rows, 64, 32));
    check_collides(rows, 4096);
    OK(clfftSetLayout(plane, CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL));
    OK(clfftSetPlanInStride(plane, CLFFT_2D, SIZES(1, 66)));
    OK(clfftSetPlanOutStride(plane, CLFFT_2D, SIZES(1, 33)));
    check_collides(plane, 4096);
}

TEST(the_planes_of_an_output_may_not_share_memory) {
    clfftPlanHandle plan = batched(line_plan(16), 256);
    cl_mem whole = new_buffer(3 * 16384, NULL), in[] = {new_buffer(16384, NULL), new_buffer(16384, NULL)};
    cl_mem same[] = {whole, whole};
    cl_mem overlapping[] = {sub_buffer(whole, 0, 16384), sub_buffer(whole, 8192, 16384)};
    cl_mem adjacent[] = {overlapping[0], sub_buffer(whole, 16384, 16384)};
    OK(clfftSetLayout(plan, CLFFT_COMPLEX_PLANAR, CLFFT_COMPLEX_PLANAR));
#define RUN_ON(inputs, outputs) \
    clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, queue(), 0, NULL, NULL, inputs, outputs, NULL)
    EQUAL(RUN_ON(same, NULL), CLFFT_INVALID_MEM_OBJECT);
    EQUAL(RUN_ON(overlapping, NULL), CLFFT_INVALID_MEM_OBJECT);
    out_of_place(plan);
    EQUAL(RUN_ON(in, overlapping), CLFFT_INVALID_MEM_OBJECT);
    OK(RUN_ON(in, adjacent));
    OK(clFinish(*queue()));
}

TEST(scratch_that_is_too_small_is_left_alone) {
    job *j = prepare(with_layouts(out_of_place(line_plan(131072)), CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL));
    job *bystander = prepare(line_plan(131072));
    OK(enqueue_with(j, j->in.buffer, j->out.buffer, sub_buffer(bystander->in.buffer[0], 0, 8)));
    VERIFY(j);
    CHECK(is_untouched(bystander, &bystander->in));
}

TEST(impossible_sizes_are_refused) {
    const size_t one = 1;
    clfftPlanHandle plans[] = {batched(line_plan(16), (one << 32) + 1), batched(line_plan(16), one << 61),
                               line_plan(one << 40), line_plan(one << 63),
                               cube_plan(one << 22, one << 22, one << 22)};
    job *j = prepare(line_plan(16));
    for (size_t i = 0; i < COUNT(plans); i++) {
        clfftStatus status = clfftEnqueueTransform(plans[i], CLFFT_FORWARD, 1, queue(), 0, NULL, NULL,
                                                   j->in.buffer, NULL, NULL);
        CHECK(status != CLFFT_SUCCESS && status != CLFFT_BUGCHECK);
    }
    RUN_JOB(j);
}

TEST(a_callback_offset_must_fit_in_32_bits) {
    clfftPlanHandle plan = with_load(batched(out_of_place(line_plan(16)), 2), LOAD_TIMES("2"), NULL);
    OK(clfftSetPlanDistance(plan, ((size_t)1 << 32) - 15, 16));
    EQUAL(bake(plan), CLFFT_NOTIMPLEMENTED);
}
