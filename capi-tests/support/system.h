/* All that differs between Linux, macOS and Windows. The tests themselves are written for POSIX. */
#ifndef SYSTEM_H
#define SYSTEM_H

/* Before the macros that replace some of their functions. */
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Exit statuses that run.sh knows. After RERUN it sets the variable that the test has printed. */
enum { RERUN = 75, SKIPPED = 77 };

/* Checks that the library is the one that run.sh names, and starts to count its OpenCL calls. */
void watch_library(void);

/* How often the library has made one of the calls that system.c counts. */
int calls_to(const char *function);
#define calls_to_build calls_to("clBuildProgram")
#define calls_to_flush_or_wait (calls_to("clFlush") + calls_to("clFinish") + calls_to("clWaitForEvents"))

/* The files of the working folder that match a pattern. */
size_t count_files(const char *pattern);
/* Sends stderr to a file, until `captured_stderr` gives its start. */
void capture_stderr(void);
const char *captured_stderr(void);

/* Unlike `setenv`, this sees to it that a variable of PoCL's has its effect. */
void set_variable(const char *name, const char *value);
#define setenv(name, value, overwrite) set_variable(name, value)

#ifndef M_PIl
#define M_PIl acosl(-1)
#endif

#ifdef _WIN32
#define unsetenv(name) _putenv_s(name, "")
#define mkdir(path, mode) mkdir(path)
#endif

#ifdef __cplusplus
}
#endif
#endif
