/* The OpenCL set-up that every example needs. Nothing here is particular to FFTs. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#define CL_TARGET_OPENCL_VERSION 120
#include <clFFT.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TWO_PI 6.283185307179586

/* OpenCL and clFFT both return 0 for success. */
#define CHECK(call) check((int)(call), #call)

static inline void check(int status, const char *call) {
    if (status != 0) {
        fprintf(stderr, "%s failed with status %d. CLFFT_LOG=1 makes the library say why.\n", call, status);
        exit(1);
    }
}

typedef struct {
    char name[256];
    cl_context context;
    cl_command_queue queue;
} Device;

static inline cl_device_id first_device(cl_device_type type) {
    enum { MOST_PLATFORMS = 16 };
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id id;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &id, NULL) == CL_SUCCESS) return id;
    return NULL;
}

/* Opens a GPU if there is one, and otherwise any device. */
static inline Device open_device(void) {
    cl_device_id id = first_device(CL_DEVICE_TYPE_GPU);
    if (!id) id = first_device(CL_DEVICE_TYPE_ALL);
    if (!id) {
        fprintf(stderr, "No OpenCL device was found. Install your GPU's driver, or PoCL for the CPU.\n");
        exit(1);
    }
    Device device;
    cl_int status;
    CHECK(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device.name, device.name, NULL));
    device.context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    check(status, "clCreateContext");
    device.queue = clCreateCommandQueue(device.context, id, 0, &status);
    check(status, "clCreateCommandQueue");
    return device;
}

static inline void close_device(Device *device) {
    CHECK(clReleaseCommandQueue(device->queue));
    CHECK(clReleaseContext(device->context));
}

/* A new buffer, filled from `data` unless that is NULL. */
static inline cl_mem new_buffer(Device *device, size_t bytes, void *data) {
    cl_int status;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (data ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem buffer = clCreateBuffer(device->context, flags, bytes, data, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

/* Waits for the work in the queue, then copies the buffer to `data`. */
static inline void read_buffer(Device *device, cl_mem buffer, size_t bytes, void *data) {
    CHECK(clEnqueueReadBuffer(device->queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL));
}

#endif
