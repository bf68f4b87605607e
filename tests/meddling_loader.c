/* Preloaded by tests/tool.rs. Like Khronos's OpenCL loader, it spoils a variable that it has read,
 * so that a child process would find other drivers than its parent did. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

int clGetPlatformIDs(unsigned room, void *platforms, unsigned *count) {
    int (*real)(unsigned, void *, unsigned *) = dlsym(RTLD_NEXT, "clGetPlatformIDs");
    int status = real(room, platforms, count);
    setenv("OCL_ICD_VENDORS", "/no/such/folder", 1);
    unsetenv("OCL_ICD_FILENAMES");
    return status;
}
