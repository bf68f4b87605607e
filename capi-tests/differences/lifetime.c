/* Where plans and the library outlast what clFFT's did. */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "job.h"

TEST(the_version_is_2_14_and_setup_data_can_be_made_by_name) {
    clfftStatus (*init)(clfftSetupData *) = dlsym(RTLD_DEFAULT, "clfftInitSetupData");
    clfftSetupData data;
    CHECK(init);
    OK(init(&data));
    CHECK(data.major == 2 && data.minor == 14 && data.patch == 0);
}

TEST(a_plan_that_teardown_freed_is_refused_and_its_handle_never_returns) {
    cl_uint references = context_references(context());
    OK(clfftSetup(NULL));
    clfftPlanHandle old = line_plan(16);
    OK(clfftTeardown());
    EQUAL(context_references(context()), references);
    EQUAL(bake(old), CLFFT_INVALID_PLAN);
    OK(clfftTeardown());
    OK(clfftSetup(NULL));
    CHECK(line_plan(16) != old);
}

TEST(a_finaliser_may_destroy_a_plan_after_teardown) {
    clfftPlanHandle plan = line_plan(16);
    RUN(plan);
    OK(clfftTeardown());
    EQUAL(clfftDestroyPlan(&plan), CLFFT_INVALID_PLAN);
    OK(clfftSetup(NULL));
    RUN(line_plan(16));
}

TEST(plans_live_until_the_last_setup_is_torn_down) {
    OK(clfftSetup(NULL));
    OK(clfftSetup(NULL));
    clfftPlanHandle plan = line_plan(16);
    RUN(plan);
    OK(clfftTeardown());
    RUN(plan);
    OK(clfftTeardown());
    EQUAL(bake(plan), CLFFT_INVALID_PLAN);
}

TEST(a_baked_plan_can_be_changed_and_baked_again) {
    clfftPlanHandle line = line_plan(16), plane = plane_plan(8, 4);
    RUN(line);
    RUN(out_of_place(line));
    RUN(plane);
    RUN(batched(plane, 500));
}

TEST(a_long_real_plan_can_be_turned_round) {
    clfftPlanHandle plan = out_of_place(line_plan(131072));
    OK(clfftSetPlanPrecision(plan, CLFFT_DOUBLE));
    RUN(with_layouts(plan, CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED));
    RUN(with_layouts(plan, CLFFT_HERMITIAN_INTERLEAVED, CLFFT_REAL));
    OK(clfftDestroyPlan(&plan));
}

TEST(a_twin_of_a_live_plan_compiles_nothing_whatever_its_scale) {
    job *j = prepare(line_plan(8192));
    RUN_JOB(j);
    int builds = calls_to_build;
    for (int cycle = 1; cycle <= 300; cycle++) {
        j->plan = line_plan(8192);
        OK(clfftSetPlanScale(j->plan, CLFFT_FORWARD, 1.0f / cycle));
        OK(enqueue(j));
        OK(clfftDestroyPlan(&j->plan));
    }
    OK(clFinish(*queue()));
    EQUAL(calls_to_build, builds);
}

/* macOS has no pthread_barrier_t. */
static void wait_for_four_threads(void) {
    static int arrived;
    int all = __sync_fetch_and_add(&arrived, 1) / 4 * 4 + 4;
    while (__sync_fetch_and_add(&arrived, 0) < all) usleep(100);
}

static void *bake_and_run(void *argument) {
    job *j = argument;
    cl_command_queue own = new_queue(context(), 0);
    wait_for_four_threads();
    OK(clfftBakePlan(j->plan, 1, &own, NULL, NULL));
    OK(enqueue_on(j, own, 0, NULL, NULL));
    OK(clFinish(own));
    return NULL;
}

TEST(threads_may_bake_the_same_new_length_together) {
    pthread_t threads[4];
    job *jobs[4];
    for (size_t n = 2; n <= 8; n *= 2) {
        for (int i = 0; i < 4; i++) {
            jobs[i] = prepare(out_of_place(line_plan(n)));
            OK(pthread_create(&threads[i], NULL, bake_and_run, jobs[i]));
        }
        for (int i = 0; i < 4; i++) OK(pthread_join(threads[i], NULL));
        for (int i = 0; i < 4; i++) VERIFY(jobs[i]);
    }
}
