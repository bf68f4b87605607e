#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"

#define COUNTED_CALLS(X)                                                                           \
    X(cl_int, clFlush, (cl_command_queue on), (on))                                                \
    X(cl_int, clFinish, (cl_command_queue on), (on))                                               \
    X(cl_int, clWaitForEvents, (cl_uint n, const cl_event *events), (n, events))                   \
    X(cl_int, clBuildProgram,                                                                      \
      (cl_program program, cl_uint n, const cl_device_id *on, const char *options,                 \
       void(CL_CALLBACK *notify)(cl_program, void *), void *data),                                 \
      (program, n, on, options, notify, data))                                                     \
    X(cl_program, clCreateProgramWithSource,                                                       \
      (cl_context in, cl_uint n, const char **texts, const size_t *lengths, cl_int *status),       \
      (in, n, texts, lengths, status))

#ifdef _WIN32
/* A DLL's imports are bound to another DLL by name, so `watch_library` rewrites them. */
#define STAND_IN(name) counted_##name
#define REAL(name) name
#else
/* The library binds to the program's definition. On macOS it does not, and nothing is counted. */
#define STAND_IN(name) name
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#endif

#define DEFINE(type, name, parameters, arguments) \
    static int name##_calls;                      \
    type STAND_IN(name) parameters {              \
        __sync_fetch_and_add(&name##_calls, 1);   \
        return REAL(name) arguments;              \
    }
COUNTED_CALLS(DEFINE)

#define ENTRY(type, name, parameters, arguments) {#name, &name##_calls, (void *)STAND_IN(name)},
static const struct {
    const char *name;
    int *calls;
    void *stand_in;
} counted[] = {COUNTED_CALLS(ENTRY)};

int calls_to(const char *function) {
#ifdef __APPLE__
    skip("the library's OpenCL calls cannot be counted on macOS");
#endif
    size_t i = 0;
    while (strcmp(counted[i].name, function) != 0) CHECK(++i < COUNT(counted));
    return *counted[i].calls;
}

#ifdef _WIN32
#include <io.h>

/* run.sh puts the DLL beside the program, where Windows looks first. */
void watch_library(void) {
    char *base = (char *)GetModuleHandleA("clFFT.dll");
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    IMAGE_IMPORT_DESCRIPTOR *dll =
        (void *)(base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress);
    for (; dll->Name; dll++)
        for (void **slot = (void *)(base + dll->FirstThunk); *slot; slot++)
            for (size_t i = 0; i < COUNT(counted); i++) {
                DWORD before;
                if (*slot != (void *)GetProcAddress(GetModuleHandleA("OpenCL.dll"), counted[i].name)) continue;
                CHECK(VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &before));
                *slot = counted[i].stand_in;
            }
}

void set_variable(const char *name, const char *value) {
    /* Under Wine, PoCL sees the environment that Wine was started with. */
    if (strncmp(name, "POCL_", 5) == 0 && !(getenv(name) && strcmp(getenv(name), value) == 0)) {
        printf("%s=%s", name, value);
        exit(RERUN);
    }
    OK(_putenv_s(name, value));
}

size_t count_files(const char *pattern) {
    struct _finddata_t file;
    intptr_t search = _findfirst(pattern, &file);
    size_t count = 0;
    for (int more = search != -1; more; more = _findnext(search, &file) == 0) count++;
    _findclose(search);
    return count;
}
#else
#include <glob.h>

void watch_library(void) {
    Dl_info loaded;
    struct stat is, should_be;
    CHECK(getenv("TESTED_LIBRARY") && dladdr(dlsym(RTLD_DEFAULT, "clfftGetVersion"), &loaded));
    OK(stat(loaded.dli_fname, &is) || stat(getenv("TESTED_LIBRARY"), &should_be));
    CHECK(is.st_dev == should_be.st_dev && is.st_ino == should_be.st_ino);
}

void set_variable(const char *name, const char *value) {
#ifdef __APPLE__
    if (strncmp(name, "POCL_", 5) == 0) skip("it needs PoCL");
#endif
    OK((setenv)(name, value, 1));
}

size_t count_files(const char *pattern) {
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}
#endif

static int real_stderr;

void capture_stderr(void) {
    real_stderr = dup(STDERR_FILENO);
    CHECK(dup2(open("stderr.txt", O_RDWR | O_CREAT | O_TRUNC, 0600), STDERR_FILENO) >= 0);
}

const char *captured_stderr(void) {
    static char text[1 << 16];
    OK(lseek(STDERR_FILENO, 0, SEEK_SET));
    ssize_t size = read(STDERR_FILENO, text, sizeof text - 1);
    CHECK(size >= 0 && dup2(real_stderr, STDERR_FILENO) >= 0);
    text[size] = 0;
    return text;
}
