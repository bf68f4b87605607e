/* What both test programs share. Every rank runs every test. */
#include "../../examples/mpi/common.h"
#include <string.h>

static int rank, ranks;
static Device device;

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(int holds, const char *condition, int line) {
    if (holds) return;
    fprintf(stderr, "rank %d of %d, line %d: %s is false. Last error: %s\n", rank, ranks, line,
            condition, clfftMpiGetLastError());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    device = open_device_of_rank(MPI_COMM_WORLD);
}

static void release(cl_mem buffer) {
    if (buffer) CHECK(clReleaseMemObject(buffer));
}
