/* The set-up that every MPI program here needs. */
#ifndef EXAMPLES_MPI_COMMON_H
#define EXAMPLES_MPI_COMMON_H

#include "../common.h"
#include <clFFT_mpi.h>

/* For the functions of clFFT_mpi.h. A collective one fails on all ranks, so all of them stop. */
#define CHECK_MPI(call) check_mpi(call)

static inline void check_mpi(clfftStatus status) {
    if (status != CLFFT_SUCCESS) {
        fprintf(stderr, "%s\n", clfftMpiGetLastError());
        exit(1);
    }
}

/* The ranks on each machine take its GPUs in turn, or its other devices if it has none. */
static inline Device open_device_of_rank(MPI_Comm comm) {
    MPI_Comm machine;
    int rank_here;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_here);
    MPI_Comm_free(&machine);

    enum { MOST_DEVICES = 64 };
    cl_device_type type = first_device(CL_DEVICE_TYPE_GPU) ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL;
    cl_platform_id platform;
    cl_device_id ids[MOST_DEVICES];
    cl_uint count;
    CHECK(clGetDeviceInfo(first_device(type), CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, type, MOST_DEVICES, ids, &count));
    cl_device_id id = ids[(cl_uint)rank_here % (count < MOST_DEVICES ? count : MOST_DEVICES)];

    Device device;
    cl_int status;
    CHECK(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device.name, device.name, NULL));
    device.context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    check(status, "clCreateContext");
    device.queue = clCreateCommandQueue(device.context, id, 0, &status);
    check(status, "clCreateCommandQueue");
    return device;
}

static inline size_t points_in(const clfftMpiBox *box) {
    return box->lengths[0] * box->lengths[1] * box->lengths[2];
}

/* The index along `axis` of the point that a box's buffer holds at `position`. */
static inline size_t index_in(const clfftMpiBox *box, size_t position, int axis) {
    for (int inner = 0; inner < axis; inner++) position /= box->lengths[inner];
    return box->start[axis] + position % box->lengths[axis];
}

#endif
