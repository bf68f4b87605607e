/* Declares tests, checks and the OpenCL objects that they share. A failed check ends the process. */
#ifndef HARNESS_H
#define HARNESS_H

#include <clFFT.h>
#include <stddef.h>

#include "system.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TEST(name)                                                  \
    static void name(void);                                         \
    __attribute__((constructor)) static void register_##name(void) { \
        register_test(#name, name);                                 \
    }                                                               \
    static void name(void)

#define EQUAL(value, expected) \
    check_equal((long long)(value), (long long)(expected), #value, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, 0)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SIZES(...) ((size_t[]){__VA_ARGS__})

void register_test(const char *name, void (*body)(void));
void check_equal(long long value, long long expected, const char *text, const char *file, int line);
/* Ends a test that could prove nothing on this system. The runner prints its name and the reason. */
void skip(const char *why);

/* Each is made at its first use, so a test can set the driver's environment before that. */
cl_device_id device(void);
cl_context context(void);
cl_command_queue *queue(void);

cl_context new_context(void);
cl_command_queue new_queue(cl_context, cl_command_queue_properties);
/* `contents` may be NULL. */
cl_mem new_buffer(size_t bytes, const void *contents);
void read_buffer(cl_mem, size_t bytes, void *into);
cl_mem sub_buffer(cl_mem, size_t origin, size_t bytes);
cl_event new_user_event(void);
cl_int event_status(cl_event);
cl_uint context_references(cl_context);

/* Makes `context()` one of two devices, which takes PoCL, and gives a queue on the second. */
cl_command_queue queue_on_second_device(void);

#ifdef __cplusplus
}
#endif
#endif
