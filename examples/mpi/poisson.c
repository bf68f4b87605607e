/* Solves Poisson's equation, laplacian(u) = f, in a periodic cube that is spread over MPI ranks.
 *
 *     mpicc poisson.c -o poisson $(pkg-config --cflags --libs clFFT_mpi) -lOpenCL -lm
 *     mpirun -n 4 ./poisson
 *
 * In the spectrum the Laplacian is a product with -|k|^2. Each rank divides the part that it holds,
 * so the spectrum is never brought back to the signal's boxes. */
#include "common.h"

enum { N = 48 };

static const char *DIVIDE =
    "__kernel void divide(__global float2 *spectrum, int n) {"
    "    int3 at = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));"
    "    int3 first = (int3)(get_global_offset(0), get_global_offset(1), get_global_offset(2));"
    "    int3 own = at - first, k = min(at, n - at);"
    "    float square = k.x * k.x + k.y * k.y + k.z * k.z;"
    "    size_t i = own.x + get_global_size(0) * (own.y + get_global_size(1) * own.z);"
    "    spectrum[i] *= square > 0 ? -1 / square : 0;"
    "}";

/* A solution that is known: two waves, each multiplied by its weight. */
static double waves(const clfftMpiBox *box, size_t position, double first, double second) {
    double at[3];
    for (int axis = 0; axis < 3; axis++) at[axis] = TWO_PI * (double)index_in(box, position, axis) / N;
    return first * sin(at[0]) * cos(2 * at[1]) * sin(3 * at[2]) + second * cos(4 * at[1] - at[2]);
}

static cl_kernel build_divide(Device *device) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(device->context, 1, &DIVIDE, NULL, &status);
    check(status, "clCreateProgramWithSource");
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "divide", &status);
    check(status, "clCreateKernel");
    CHECK(clReleaseProgram(program));
    return kernel;
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Device device = open_device_of_rank(MPI_COMM_WORLD);

    clfftMpiShape shape = {CLFFT_3D, {N, N, N}, CLFFT_SINGLE, CLFFT_REAL, 1};
    clfftMpiBoxes boxes;
    clfftMpiPlan plan;
    CHECK_MPI(clfftMpiSuggestBoxes(&shape, CLFFT_MPI_SLABS, ranks, rank, &boxes));
    CHECK_MPI(clfftMpiCreatePlan(&plan, MPI_COMM_WORLD, device.queue, &shape, &boxes));

    /* With more ranks than slabs some boxes are empty, and OpenCL has no empty buffers. */
    size_t points = points_in(&boxes.signal), frequencies = points_in(&boxes.spectrum);
    size_t bytes = (points + 1) * sizeof(float);
    float *values = calloc(1, bytes);
    for (size_t i = 0; i < points; i++) values[i] = (float)waves(&boxes.signal, i, -14, -17);
    cl_mem field = new_buffer(&device, bytes, values);
    cl_mem spectrum = new_buffer(&device, (frequencies + 1) * sizeof(cl_float2), NULL);
    cl_kernel divide = build_divide(&device);
    cl_int n = N;
    CHECK(clSetKernelArg(divide, 0, sizeof spectrum, &spectrum));
    CHECK(clSetKernelArg(divide, 1, sizeof n, &n));

    CHECK_MPI(clfftMpiTransform(plan, CLFFT_FORWARD, field, spectrum));
    if (frequencies > 0)
        CHECK(clEnqueueNDRangeKernel(device.queue, divide, 3, boxes.spectrum.start,
                                     boxes.spectrum.lengths, NULL, 0, NULL, NULL));
    CHECK_MPI(clfftMpiTransform(plan, CLFFT_BACKWARD, spectrum, field));

    read_buffer(&device, field, bytes, values);
    double own_sum = 0, sum;
    for (size_t i = 0; i < points; i++) own_sum += pow(values[i] - waves(&boxes.signal, i, 1, 1), 2);
    MPI_Allreduce(&own_sum, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double error = sqrt(sum / (N * N * N));
    if (rank == 0) printf("%d^3 on %d ranks (%s): RMS error %.1e\n", N, ranks, device.name, error);

    CHECK_MPI(clfftMpiDestroyPlan(&plan));
    CHECK(clReleaseKernel(divide));
    CHECK(clReleaseMemObject(field));
    CHECK(clReleaseMemObject(spectrum));
    free(values);
    close_device(&device);
    MPI_Finalize();
    return error < 1e-5 ? 0 : 1;
}
