/* What only Windows has: wide paths, files that cannot be replaced while open, and FreeLibrary. */
#include <direct.h>
#include <dlfcn.h>
#include <io.h>
#include <process.h>
#include <pthread.h>

#include "job.h"

/* No one code page holds all of these letters. */
#define FOLDER L"two words, Gr\u00fc\u00dfe \u03c9 \u6ce2"

static size_t count_cached(const wchar_t *pattern) {
    struct _wfinddata_t file;
    intptr_t search = _wfindfirst(pattern, &file);
    size_t count = 0;
    for (int more = search != -1; more; more = _wfindnext(search, &file) == 0) count += !(file.attrib & _A_SUBDIR);
    _findclose(search);
    return count;
}

static void run_with_cache(void) {
    OK(_wputenv_s(L"CLFFT_CACHE_PATH", FOLDER L"\\cache"));
    OK(clfftSetup(NULL));
    for (size_t n = 8; n <= 10; n++) RUN(line_plan(n));
    OK(clfftTeardown());
}

TEST(racing_processes_fill_one_cache_under_a_path_of_any_letters) {
    if (getenv("RACER")) {
        run_with_cache();
        return;
    }
    wchar_t program[MAX_PATH];
    intptr_t racers[4];
    CHECK(GetModuleFileNameW(NULL, program, MAX_PATH));
    setenv("RACER", "1", 1);
    for (size_t i = 0; i < COUNT(racers); i++)
        racers[i] = _wspawnl(_P_NOWAIT, program, L"racer",
                              L"racing_processes_fill_one_cache_under_a_path_of_any_letters", NULL);
    for (size_t i = 0; i < COUNT(racers); i++) {
        int status;
        CHECK(racers[i] != -1 && _cwait(&status, racers[i], 0) == racers[i]);
        EQUAL(status, 0);
    }
    size_t entries = count_cached(FOLDER L"\\cache\\clfft-*");
    CHECK(entries >= 3);
    EQUAL(count_cached(FOLDER L"\\cache\\*"), entries);
    run_with_cache();
    EQUAL(calls_to("clCreateProgramWithSource"), 0);
}

TEST(an_entry_that_cannot_be_replaced_costs_only_a_compilation) {
    struct _wfinddata_t file;
    run_with_cache();
    size_t entries = count_cached(FOLDER L"\\cache\\*");
    OK(_wchdir(FOLDER L"\\cache"));
    intptr_t search = _wfindfirst(L"clfft-*", &file);
    /* Emptied, and then held open as a virus scanner might. */
    do CHECK(CreateFileW(file.name, GENERIC_WRITE, FILE_SHARE_READ, NULL, TRUNCATE_EXISTING, 0, NULL) != INVALID_HANDLE_VALUE);
    while (_wfindnext(search, &file) == 0);
    OK(_wchdir(L"..\\.."));
    int compiled = calls_to("clCreateProgramWithSource");
    run_with_cache();
    CHECK(calls_to("clCreateProgramWithSource") > compiled);
    EQUAL(count_cached(FOLDER L"\\cache\\*"), entries);
}

/* The program is linked with clFFT.dll, so it is a copy that comes and goes. */
#define COPY FOLDER L"\\copy.dll"
#define CALL(name, ...) OK(((__typeof__(&name))(void *)GetProcAddress(copy, #name))(__VA_ARGS__))

static void *load_enqueue_and_free(void *tear_down) {
    for (int round = 0; round < 2; round++) {
        HMODULE copy = LoadLibraryW(L".\\" COPY);
        job *j = prepare(line_plan(8192));
        cl_event gate = new_user_event();
        clfftPlanHandle plan;
        CHECK(copy);
        CALL(clfftSetup, NULL);
        CALL(clfftCreateDefaultPlan, &plan, context(), CLFFT_1D, SIZES(8192));
        CALL(clfftEnqueueTransform, plan, CLFFT_FORWARD, 1, queue(), 1, &gate, NULL, j->in.buffer, NULL, NULL);
        if (tear_down) CALL(clfftTeardown);
        CHECK(FreeLibrary(copy));
        CHECK(!GetModuleHandleW(L"copy.dll"));
        /* The transform starts only now that the code that queued it is gone. */
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        VERIFY(j);
    }
    return NULL;
}

TEST(the_dll_can_be_freed_before_its_work_and_its_callers_thread_end) {
    wchar_t original[MAX_PATH];
    CHECK(GetModuleFileNameW(GetModuleHandleA("clFFT.dll"), original, MAX_PATH));
    CHECK(CreateDirectoryW(FOLDER, NULL) && CopyFileW(original, COPY, TRUE));
    /* Several kernels, so that a bake starts threads. */
    setenv("CLFFT_LIMITS", "mapping=gpu,group=16,local=4096", 1);
    for (size_t tear_down = 0; tear_down < 2; tear_down++) {
        pthread_t thread;
        OK(pthread_create(&thread, NULL, load_enqueue_and_free, (void *)tear_down));
        OK(pthread_join(thread, NULL));
    }
}
