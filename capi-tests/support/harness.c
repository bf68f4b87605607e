/* With no argument the program lists its tests, and with a name it runs that one. */
#include "harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    const char *name;
    void (*body)(void);
} tests[256];
static size_t test_count;

void register_test(const char *name, void (*body)(void)) {
    CHECK(test_count < COUNT(tests));
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

void check_equal(long long value, long long expected, const char *text, const char *file, int line) {
    if (value == expected) return;
    printf("%s:%d: %s is %lld, not %lld\n", file, line, text, value, expected);
    fflush(stdout);
    /* Exit handlers could wait for ever on work that the test has left behind an event. */
    _exit(1);
}

void skip(const char *why) {
    puts(why);
    fflush(stdout);
    _exit(SKIPPED);
}

static void *end_if_hung(void *unused) {
    sleep(900);
    CHECK(!"the test has finished within 15 minutes");
    return unused;
}

int main(int argc, char **argv) {
    pthread_t watchdog;
    OK(pthread_create(&watchdog, NULL, end_if_hung, NULL));
    OK(pthread_detach(watchdog));
    watch_library();
    for (size_t i = 0; i < test_count; i++) {
        if (argc < 2) {
            puts(tests[i].name);
        } else if (strcmp(argv[1], tests[i].name) == 0) {
            tests[i].body();
            return 0;
        }
    }
    return argc < 2 ? 0 : 2;
}

static cl_device_id devices[2];
static cl_uint devices_used = 1;

cl_device_id device(void) {
    if (!devices[0]) {
        cl_platform_id platform;
        cl_uint found;
        OK(clGetPlatformIDs(1, &platform, NULL));
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices_used, devices, &found));
        CHECK(found >= devices_used);
    }
    return devices[0];
}

cl_context new_context(void) {
    cl_int status;
    device();
    cl_context made = clCreateContext(NULL, devices_used, devices, NULL, NULL, &status);
    OK(status);
    return made;
}

cl_context context(void) {
    static cl_context shared;
    return shared ? shared : (shared = new_context());
}

static cl_command_queue queue_on(cl_context in, cl_device_id on, cl_command_queue_properties properties) {
    cl_int status;
    cl_command_queue made = clCreateCommandQueue(in, on, properties, &status);
    OK(status);
    return made;
}

cl_command_queue new_queue(cl_context in, cl_command_queue_properties properties) {
    return queue_on(in, device(), properties);
}

cl_command_queue *queue(void) {
    static cl_command_queue shared;
    if (!shared) shared = new_queue(context(), 0);
    return &shared;
}

cl_command_queue queue_on_second_device(void) {
    setenv("POCL_DEVICES", "pthread pthread", 1);
    devices_used = 2;
    cl_context both = context();
    return queue_on(both, devices[1], 0);
}

cl_mem new_buffer(size_t bytes, const void *contents) {
    cl_int status;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem made = clCreateBuffer(context(), flags, bytes, (void *)contents, &status);
    OK(status);
    return made;
}

void read_buffer(cl_mem buffer, size_t bytes, void *into) {
    OK(clEnqueueReadBuffer(*queue(), buffer, CL_TRUE, 0, bytes, into, 0, NULL, NULL));
}

cl_mem sub_buffer(cl_mem parent, size_t origin, size_t bytes) {
    cl_int status;
    cl_buffer_region region = {origin, bytes};
    cl_mem made = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    OK(status);
    return made;
}

cl_event new_user_event(void) {
    cl_int status;
    cl_event made = clCreateUserEvent(context(), &status);
    OK(status);
    return made;
}

cl_int event_status(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

cl_uint context_references(cl_context of) {
    cl_uint count;
    OK(clGetContextInfo(of, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}
