/* Seeded random shapes and boxes, in both directions, against the defining sums.
 * Usage: results FIRST COUNT. A case's number chooses its features, which repeat after 16. */
#include "rig.h"
#include <complex.h>

enum { MOST_RANKS = 64 };
typedef long double complex Value;

static unsigned long long state;

static size_t below(size_t bound) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (size_t)(state >> 33) % bound;
}

/* Splits one box after another, and returns this rank's. With `with_empty`, the first split is at
 * an edge. */
static clfftMpiBox random_box(clfftMpiBox whole, size_t axes, int with_empty) {
    clfftMpiBox boxes[MOST_RANKS] = {whole};
    for (size_t count = 1; count < (size_t)ranks; count++) {
        clfftMpiBox *lower = &boxes[below(count)], *upper = &boxes[count];
        size_t axis = below(axes), length = lower->lengths[axis];
        size_t cut = length < 2 || (with_empty && count == 1) ? length : 1 + below(length - 1);
        *upper = *lower;
        lower->lengths[axis] = cut;
        upper->start[axis] += cut;
        upper->lengths[axis] -= cut;
    }
    return boxes[((size_t)rank + below((size_t)ranks)) % (size_t)ranks];
}

/* One array of the batch after another, whole. */
static void transform_by_sums(Value *values, const size_t *lengths, size_t count) {
    size_t stride = 1;
    for (int axis = 0; axis < 3; stride *= lengths[axis++]) {
        size_t n = lengths[axis];
        Value *sums = calloc(count, sizeof *sums);
        for (size_t to = 0; to < count; to++) {
            size_t k = to / stride % n;
            for (size_t j = 0; j < n; j++)
                sums[to] += values[to - k * stride + j * stride] * cexpl(-2 * I * acosl(-1) * (j * k % n) / n);
        }
        memcpy(values, sums, count * sizeof *sums);
        free(sums);
    }
}

/* One end of the transform on this rank: its scalars as they should be, and a buffer for them. */
typedef struct {
    size_t scalars, bytes;
    int is_double;
    long double *expected;
    void *rounded;
} End;

static End end_of(const clfftMpiShape *shape, const clfftMpiBox *box, const Value *values, size_t parts) {
    size_t points = points_in(box), scalars = points * shape->batchSize * parts;
    int is_double = shape->precision == CLFFT_DOUBLE;
    End end = {scalars, scalars * (is_double ? 8 : 4), is_double, calloc(scalars + 1, sizeof(long double)),
               calloc(scalars + 1, 8)};
    for (size_t i = 0; i < scalars; i++) {
        size_t at = i / parts / points;
        for (int axis = 2; axis >= 0; axis--)
            at = at * shape->lengths[axis] + index_in(box, i / parts % points, axis);
        end.expected[i] = i % parts ? cimagl(values[at]) : creall(values[at]);
        if (is_double) ((double *)end.rounded)[i] = (double)end.expected[i];
        else ((float *)end.rounded)[i] = (float)end.expected[i];
    }
    return end;
}

static cl_mem buffer_or_null(size_t bytes, void *data) {
    return bytes ? new_buffer(&device, bytes, data) : NULL;
}

/* Transforms `from`, and compares the result with `scale` times `to`. */
static void check_direction(clfftMpiPlan plan, clfftDirection direction, End from, End to, double scale) {
    cl_mem input = buffer_or_null(from.bytes, from.rounded), output = buffer_or_null(to.bytes, NULL);
    CHECK_MPI(clfftMpiTransform(plan, direction, input, output));
    void *found = malloc(from.bytes + to.bytes + 1);
    if (input) read_buffer(&device, input, from.bytes, found);
    EXPECT(memcmp(found, from.rounded, from.bytes) == 0);
    if (output) read_buffer(&device, output, to.bytes, found);
    double own[2] = {0, 0}, sums[2];
    for (size_t i = 0; i < to.scalars; i++) {
        double value = to.is_double ? ((double *)found)[i] : ((float *)found)[i];
        own[0] += (double)powl(value - scale * to.expected[i], 2);
        own[1] += (double)powl(scale * to.expected[i], 2);
    }
    MPI_Allreduce(own, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT(sqrt(sums[0] / sums[1]) < (to.is_double ? 1.5e-15 : 5e-7));
    free(found);
    release(input);
    release(output);
}

static void run_case(unsigned number) {
    static const char *const BOXES[] = {"slabs", "pencils", "uneven boxes", "an empty box"};
    unsigned kind = number % 4, turn = number / 4 + kind;
    int real = turn % 2, is_double = turn / 2 % 2, is_2d = number % 3 == 2 && kind != 1;
    state = number * 100 + (unsigned)ranks;
    clfftMpiShape shape = {is_2d ? CLFFT_2D : CLFFT_3D, {0}, is_double ? CLFFT_DOUBLE : CLFFT_SINGLE,
                           real ? CLFFT_REAL : CLFFT_COMPLEX_INTERLEAVED, 1 + below(3)};
    for (size_t axis = 0; axis < 3; axis++) shape.lengths[axis] = axis < shape.dim ? 3 + below(8) : 1;
    size_t *n = shape.lengths, count = n[0] * n[1] * n[2] * shape.batchSize;

    clfftMpiBoxes boxes;
    if (kind < 2) {
        clfftMpiDecomposition decomposition = kind == 0 ? CLFFT_MPI_SLABS : CLFFT_MPI_PENCILS;
        CHECK_MPI(clfftMpiSuggestBoxes(&shape, decomposition, ranks, rank, &boxes));
    } else {
        clfftMpiBox whole = {{0}, {n[0], n[1], n[2]}};
        boxes.signal = random_box(whole, shape.dim, kind == 3);
        whole.lengths[0] = real ? n[0] / 2 + 1 : n[0];
        boxes.spectrum = random_box(whole, shape.dim, kind == 3 && below(2));
    }

    Value *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = below(2001) / 1024.0L - 1;
    for (size_t i = 0; i < count && !real; i++) values[i] += I * (below(2001) / 1024.0L - 1);
    End signal = end_of(&shape, &boxes.signal, values, real ? 1 : 2);
    transform_by_sums(values, n, count);
    End spectrum = end_of(&shape, &boxes.spectrum, values, 2);

    clfftMpiPlan plan;
    clfftMpiCost cost;
    CHECK_MPI(clfftMpiCreatePlan(&plan, MPI_COMM_WORLD, device.queue, &shape, &boxes));
    CHECK_MPI(clfftMpiGetPlanCost(plan, &cost));
    if (rank == 0)
        printf("case %u on %d ranks: %zu of %zux%zux%zu %s %s, %s, %zu exchanges\n", number, ranks,
               shape.batchSize, n[0], n[1], n[2], real ? "real" : "complex",
               is_double ? "doubles" : "floats", BOXES[kind], cost.exchanges);
    check_direction(plan, CLFFT_FORWARD, signal, spectrum, 1);
    check_direction(plan, CLFFT_BACKWARD, spectrum, signal, 1);
    CHECK_MPI(clfftMpiSetPlanScale(plan, CLFFT_FORWARD, 0.25));
    check_direction(plan, CLFFT_FORWARD, signal, spectrum, 0.25);
    CHECK_MPI(clfftMpiDestroyPlan(&plan));
    EXPECT(plan == NULL);
    free(values);
    free(signal.expected), free(signal.rounded), free(spectrum.expected), free(spectrum.rounded);
}

int main(int argc, char **argv) {
    start();
    EXPECT(argc == 3 && atoi(argv[2]) > 0 && ranks <= MOST_RANKS);
    for (int i = 0; i < atoi(argv[2]); i++) run_case((unsigned)(atoi(argv[1]) + i));
    close_device(&device);
    MPI_Finalize();
    return 0;
}
