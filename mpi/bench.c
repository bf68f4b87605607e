/* Times real 3D transforms in single precision against FFTW-MPI, and plans for many ranks. */
#include "../examples/mpi/common.h"
#include <fftw3-mpi.h>
#include <string.h>

enum { REPEATS = 21 };
static int rank, ranks;

/* Ours and FFTW's, with the signal in slabs. */
typedef struct {
    clfftMpiPlan plan;
    cl_mem signal, spectrum;
    fftwf_plan forward, backward;
    float *rows, *fftw_signal;
    fftwf_complex *fftw_spectrum;
    size_t fftw_bytes;
} Pair;

static void our_round_trip(Pair *pair) {
    CHECK_MPI(clfftMpiTransform(pair->plan, CLFFT_FORWARD, pair->signal, pair->spectrum));
    CHECK_MPI(clfftMpiTransform(pair->plan, CLFFT_BACKWARD, pair->spectrum, pair->signal));
}

static void fftw_round_trip(Pair *pair) {
    fftwf_execute(pair->forward);
    fftwf_execute(pair->backward);
}

static double time_once(void (*round_trip)(Pair *), Pair *pair) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    round_trip(pair);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times) {
    qsort(times, REPEATS, sizeof *times, ascending);
    return times[REPEATS / 2];
}

/* The relative L2 difference of the two forward results. FFTW's transposed one swaps axes 1 and 2. */
static double difference(Device *device, Pair *pair, const clfftMpiBox *box, int transposed) {
    CHECK_MPI(clfftMpiTransform(pair->plan, CLFFT_FORWARD, pair->signal, pair->spectrum));
    memcpy(pair->fftw_signal, pair->rows, pair->fftw_bytes);
    fftwf_execute(pair->forward);
    const size_t *n = box->lengths;
    cl_float2 *ours = malloc(points_in(box) * sizeof *ours);
    read_buffer(device, pair->spectrum, points_in(box) * sizeof *ours, ours);
    double own[2] = {0, 0}, sums[2];
    for (size_t i = 0; i < points_in(box); i++) {
        size_t x = i % n[0], y = i / n[0] % n[1], z = i / n[0] / n[1];
        float *theirs = pair->fftw_spectrum[transposed ? x + n[0] * (z + n[2] * y) : i];
        own[0] += pow(ours[i].s[0] - theirs[0], 2) + pow(ours[i].s[1] - theirs[1], 2);
        own[1] += pow(theirs[0], 2) + pow(theirs[1], 2);
    }
    MPI_Allreduce(own, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(ours);
    return sqrt(sums[0] / sums[1]);
}

/* Both libraries get the boxes that FFTW chooses. With `transposed` the spectrum is cut along axis
 * 1, which takes one exchange. Otherwise it is cut as the signal is, which takes two. */
static void compare(Device *device, size_t nx, size_t ny, size_t nz, int transposed) {
    size_t half = nx / 2 + 1;
    ptrdiff_t planes, first_plane, rows, first_row;
    size_t room = (size_t)fftwf_mpi_local_size_3d_transposed(nz, ny, half, MPI_COMM_WORLD, &planes,
                                                             &first_plane, &rows, &first_row);
    clfftMpiShape shape = {CLFFT_3D, {nx, ny, nz}, CLFFT_SINGLE, CLFFT_REAL, 1};
    clfftMpiBoxes boxes = {{{0, 0, first_plane}, {nx, ny, planes}}, {{0, 0, first_plane}, {half, ny, planes}}};
    if (transposed) boxes.spectrum = (clfftMpiBox){{0, first_row, 0}, {half, rows, nz}};

    Pair pair = {.fftw_bytes = room * sizeof(fftwf_complex)};
    pair.fftw_signal = fftwf_alloc_real(2 * room);
    pair.fftw_spectrum = fftwf_alloc_complex(room);
    pair.forward = fftwf_mpi_plan_dft_r2c_3d(nz, ny, nx, pair.fftw_signal, pair.fftw_spectrum, MPI_COMM_WORLD,
                                             FFTW_MEASURE | (transposed ? FFTW_MPI_TRANSPOSED_OUT : 0));
    pair.backward = fftwf_mpi_plan_dft_c2r_3d(nz, ny, nx, pair.fftw_spectrum, pair.fftw_signal, MPI_COMM_WORLD,
                                              FFTW_MEASURE | (transposed ? FFTW_MPI_TRANSPOSED_IN : 0));
    CHECK_MPI(clfftMpiCreatePlan(&pair.plan, MPI_COMM_WORLD, device->queue, &shape, &boxes));

    size_t points = points_in(&boxes.signal);
    float *values = malloc(points * sizeof *values);
    pair.rows = calloc(1, pair.fftw_bytes);
    for (size_t i = 0; i < points; i++)
        pair.rows[i % nx + i / nx * 2 * half] = values[i] = (float)rand() / (float)RAND_MAX - 0.5f;
    pair.signal = new_buffer(device, points * sizeof *values, values);
    pair.spectrum = new_buffer(device, points_in(&boxes.spectrum) * sizeof(cl_float2), NULL);
    double error = difference(device, &pair, &boxes.spectrum, transposed);

    double ours[REPEATS], theirs[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        ours[i] = time_once(our_round_trip, &pair);
        memcpy(pair.fftw_signal, pair.rows, pair.fftw_bytes);
        theirs[i] = time_once(fftw_round_trip, &pair);
    }
    if (rank == 0)
        printf("| %zux%zux%zu | %d | %.1f | %.1f | %.2f | %.1e |\n", nx, ny, nz, transposed ? 1 : 2,
               1e3 * median(ours), 1e3 * median(theirs), median(theirs) / median(ours), error);
    check(!(error < 1e-6), "the comparison with FFTW");

    CHECK_MPI(clfftMpiDestroyPlan(&pair.plan));
    CHECK(clReleaseMemObject(pair.signal));
    CHECK(clReleaseMemObject(pair.spectrum));
    fftwf_destroy_plan(pair.forward), fftwf_destroy_plan(pair.backward);
    fftwf_free(pair.fftw_signal), fftwf_free(pair.fftw_spectrum), free(pair.rows), free(values);
}

static void predict(int count, clfftMpiDecomposition decomposition) {
    clfftMpiShape shape = {CLFFT_3D, {4096, 4096, 4096}, CLFFT_SINGLE, CLFFT_COMPLEX_INTERLEAVED, 1};
    clfftMpiBoxes *all = malloc((size_t)count * sizeof *all);
    clfftMpiCost cost;
    double start = MPI_Wtime(), mib = 1 << 20;
    for (int i = 0; i < count; i++) CHECK_MPI(clfftMpiSuggestBoxes(&shape, decomposition, count, i, &all[i]));
    CHECK_MPI(clfftMpiPredictCost(&shape, count, all, 0, &cost));
    printf("| %d | %s | %.0f | %zu | %.0f | %.0f | %.0f | %.1f |\n", count,
           decomposition == CLFFT_MPI_SLABS ? "slabs" : "pencils", points_in(&all[0].signal) * 8 / mib,
           cost.messages, cost.messageBytes / mib, cost.deviceBytes / mib, cost.hostBytes / mib,
           1e3 * (MPI_Wtime() - start));
    free(all);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fftwf_mpi_init();
    Device device = open_device_of_rank(MPI_COMM_WORLD);
    if (rank == 0) {
        printf("4096^3 complex floats, for each rank; sizes in MiB\n\n"
               "| Ranks | Boxes | Box | Messages | Sent | Device | Host | Planning, ms |\n"
               "|--:|---|--:|--:|--:|--:|--:|--:|\n");
        for (int count = 64; count <= 4096; count *= 4) predict(count, CLFFT_MPI_SLABS);
        for (int count = 64; count <= 16384; count *= 4) predict(count, CLFFT_MPI_PENCILS);
        printf("\n%d ranks on %s; median ms of a forward and a backward transform\n\n"
               "| Real floats | Exchanges | clfft-rs | FFTW-MPI | Speed-up | Difference |\n"
               "|---|--:|--:|--:|--:|--:|\n", ranks, device.name);
    }
    for (int transposed = 1; transposed >= 0; transposed--) {
        compare(&device, 256, 256, 256, transposed);
        compare(&device, 200, 180, 160, transposed);
    }
    close_device(&device);
    MPI_Finalize();
    return 0;
}
