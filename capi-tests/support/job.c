#include "job.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long double complex wide;

static int is_hermitian(const side *s) {
    return s->layout == CLFFT_HERMITIAN_INTERLEAVED || s->layout == CLFFT_HERMITIAN_PLANAR;
}

static int planes(const side *s) {
    return s->layout == CLFFT_COMPLEX_PLANAR || s->layout == CLFFT_HERMITIAN_PLANAR ? 2 : 1;
}

static size_t scalars_per_element(const side *s) {
    return s->layout == CLFFT_REAL || planes(s) == 2 ? 1 : 2;
}

size_t scalar_bytes(const job *j) {
    return j->is_double ? sizeof(double) : sizeof(float);
}

size_t element(const side *s, size_t x, size_t y, size_t z, size_t b) {
    return x * s->stride[0] + y * s->stride[1] + z * s->stride[2] + b * s->distance;
}

size_t row_length(const job *j, const side *s) {
    return is_hermitian(s) ? j->n[0] / 2 + 1 : j->n[0];
}

size_t extent(const job *j, const side *s) {
    return 1 + element(s, row_length(j, s) - 1, j->n[1] - 1, j->n[2] - 1, j->batch - 1);
}

/* The default backward scale is exact, though its getter rounds it. */
static double scale_of(const job *j, clfftDirection direction) {
    cl_float scale;
    OK(clfftGetPlanScale(j->plan, direction, &scale));
    double exact = 1.0 / (double)(j->n[0] * j->n[1] * j->n[2]);
    return scale == (cl_float)exact ? exact : scale;
}

job *describe(clfftPlanHandle plan) {
    static job jobs[256];
    static size_t used;
    size_t index = __sync_fetch_and_add(&used, 1);
    CHECK(index < COUNT(jobs));
    job *j = &jobs[index];
    *j = (job){.plan = plan, .n = {1, 1, 1}, .direction = CLFFT_FORWARD};

    clfftDim dim;
    cl_uint count;
    clfftPrecision precision;
    clfftResultLocation location;
    OK(clfftGetPlanDim(plan, &dim, &count));
    OK(clfftGetPlanLength(plan, dim, j->n));
    OK(clfftGetPlanInStride(plan, dim, j->in.stride));
    OK(clfftGetPlanOutStride(plan, dim, j->out.stride));
    OK(clfftGetPlanDistance(plan, &j->in.distance, &j->out.distance));
    OK(clfftGetPlanBatchSize(plan, &j->batch));
    OK(clfftGetLayout(plan, &j->in.layout, &j->out.layout));
    OK(clfftGetPlanPrecision(plan, &precision));
    OK(clfftGetResultLocation(plan, &location));
    j->is_double = precision == CLFFT_DOUBLE || precision == CLFFT_DOUBLE_FAST;
    j->in_place = location == CLFFT_INPLACE;
    j->forward_scale = scale_of(j, CLFFT_FORWARD);
    j->backward_scale = scale_of(j, CLFFT_BACKWARD);
    return j;
}

static void fill(const job *j, side *s, int plane) {
    static __thread unsigned seed;
    double *values = s->initial[plane] = malloc(s->scalars * sizeof(double));
    float *rounded = malloc(s->scalars * sizeof(float));
    for (size_t i = 0; i < s->scalars; i++) {
        values[i] = (seed = seed * 1664525 + 1013904223) / 2147483648.0 - 1;
        rounded[i] = (float)values[i];
        if (!j->is_double) values[i] = rounded[i];
    }
    s->buffer[plane] = new_buffer(s->scalars * scalar_bytes(j), j->is_double ? (void *)values : rounded);
    free(rounded);
}

job *allocate(job *j) {
    side *in = &j->in, *out = &j->out;
    in->scalars = extent(j, in) * scalars_per_element(in);
    out->scalars = extent(j, out) * scalars_per_element(out);
    if (j->in_place) in->scalars = out->scalars = in->scalars > out->scalars ? in->scalars : out->scalars;
    for (int plane = 0; plane < 2; plane++) {
        if (plane < planes(in) || (j->in_place && plane < planes(out))) fill(j, in, plane);
        if (j->in_place) {
            out->buffer[plane] = in->buffer[plane];
            out->initial[plane] = in->initial[plane];
        } else if (plane < planes(out)) {
            fill(j, out, plane);
        }
    }
    return j;
}

job *prepare(clfftPlanHandle plan) {
    return allocate(describe(plan));
}

job *transposed(job *j) {
    j->out.stride[0] = j->n[1];
    j->out.stride[1] = 1;
    return j;
}

job *backward(job *j) {
    j->direction = CLFFT_BACKWARD;
    return j;
}

clfftStatus enqueue_with(job *j, cl_mem *inputs, cl_mem *outputs, cl_mem scratch) {
    return clfftEnqueueTransform(j->plan, j->direction, 1, queue(), 0, NULL, NULL, inputs, outputs, scratch);
}

clfftStatus enqueue_on(job *j, cl_command_queue on, cl_uint waits, const cl_event *wait_for, cl_event *done) {
    return clfftEnqueueTransform(j->plan, j->direction, 1, &on, waits, wait_for, done, j->in.buffer,
                                 j->out.buffer, NULL);
}

clfftStatus enqueue(job *j) {
    return enqueue_on(j, *queue(), 0, NULL, NULL);
}

static double *download(const job *j, const side *s, int plane) {
    if (!s->buffer[plane]) return NULL;
    double *values = malloc(s->scalars * sizeof(double));
    void *raw = malloc(s->scalars * scalar_bytes(j));
    read_buffer(s->buffer[plane], s->scalars * scalar_bytes(j), raw);
    for (size_t i = 0; i < s->scalars; i++) values[i] = j->is_double ? ((double *)raw)[i] : ((float *)raw)[i];
    free(raw);
    return values;
}

/* Frees `now`. */
static int is_as_at_start(const side *s, double *now[2]) {
    int same = 1;
    for (int plane = 0; plane < 2; plane++) {
        if (now[plane]) same &= memcmp(now[plane], s->initial[plane], s->scalars * sizeof(double)) == 0;
        free(now[plane]);
    }
    return same;
}

int is_untouched(const job *j, const side *s) {
    return is_as_at_start(s, (double *[]){download(j, s, 0), download(j, s, 1)});
}

/* Where part 0 (real) or 1 (imaginary) of an element lies, if the layout has it. */
static double *part_of(const side *s, double *const data[2], size_t at, int part) {
    if (planes(s) == 2) return &data[part][at];
    return s->layout != CLFFT_REAL ? &data[0][2 * at + part] : part == 0 ? &data[0][at] : NULL;
}

static wide value_at(const side *s, double *const data[2], size_t at) {
    double *imaginary = part_of(s, data, at, 1);
    return *part_of(s, data, at, 0) + I * (imaginary ? *imaginary : 0);
}

/* Halves the length while it is even, and sums directly after that. */
static void dft(const wide *in, size_t in_step, wide *out, size_t n, const wide *roots, size_t step) {
    if (n % 2) {
        for (size_t k = 0; k < n; k++) {
            out[k] = 0;
            for (size_t x = 0; x < n; x++) out[k] += in[x * in_step] * roots[x * k % n * step];
        }
        return;
    }
    dft(in, 2 * in_step, out, n / 2, roots, 2 * step);
    dft(in + in_step, 2 * in_step, out + n / 2, n / 2, roots, 2 * step);
    for (size_t k = 0; k < n / 2; k++) {
        wide turned = out[n / 2 + k] * roots[k * step];
        out[n / 2 + k] = out[k] - turned;
        out[k] += turned;
    }
}

/* Transforms the middle axis of a packed inner x n x outer array. */
static void transform_axis(wide *data, size_t inner, size_t n, size_t outer, int sign) {
    wide *roots = malloc(2 * n * sizeof(wide)), *line = roots + n;
    for (size_t k = 0; k < n; k++) roots[k] = cexpl(sign * 2 * M_PIl * I * k / n);
    for (size_t i = 0; i < inner * outer; i++) {
        wide *first = data + i % inner + i / inner * inner * n;
        dft(first, inner, line, n, roots, 1);
        for (size_t k = 0; k < n; k++) first[k * inner] = line[k];
    }
    free(roots);
}

size_t row_start(const job *j, const side *s, size_t row) {
    return element(s, 0, row % j->n[1], row / j->n[1] % j->n[2], row / j->n[1] / j->n[2]);
}

/* Packed, unscaled, and with whole rows. Of a real result only the real parts count. */
static wide *reference(const job *j, int sign) {
    size_t n0 = j->n[0], rows = j->n[1] * j->n[2] * j->batch;
    wide *data = calloc(n0 * rows, sizeof(wide));
    FOR_EACH(j, &j->in, index, at) data[index] = value_at(&j->in, j->in.initial, at);
    transform_axis(data, n0 * j->n[1], j->n[2], j->batch, sign);
    transform_axis(data, n0, j->n[1], j->n[2] * j->batch, sign);
    for (size_t row = 0; is_hermitian(&j->in) && row < rows; row++) {
        for (size_t x = n0 / 2 + 1; x < n0; x++) data[row * n0 + x] = conjl(data[row * n0 + n0 - x]);
    }
    transform_axis(data, 1, n0, rows, sign);
    return data;
}

static void restore(const job *j, const side *s, double *now[2]) {
    FOR_EACH(j, s, index, at) {
        for (int part = 0; part < (s->layout == CLFFT_REAL ? 1 : 2); part++) {
            *part_of(s, now, at, part) = *part_of(s, s->initial, at, part);
        }
    }
}

int is_right(const job *j, double gain) {
    const side *out = &j->out;
    int is_backward = out->layout == CLFFT_REAL || (j->in.layout != CLFFT_REAL && j->direction == CLFFT_BACKWARD);
    long double scale = gain * (is_backward ? j->backward_scale : j->forward_scale), missed = 0, energy = 0;
    wide *right = reference(j, is_backward ? 1 : -1);
    double *now[2] = {download(j, out, 0), download(j, out, 1)};
    FOR_EACH(j, out, index, at) {
        wide expected = scale * (out->layout == CLFFT_REAL ? creall(right[index]) : right[index]);
        wide miss = value_at(out, now, at) - expected;
        missed += creall(miss * conjl(miss));
        energy += creall(expected * conjl(expected));
    }
    free(right);
    restore(j, out, now);
    if (j->in_place) restore(j, &j->in, now);

    double error = missed == 0 ? 0 : (double)sqrtl(missed / energy);
    int accurate = error <= (j->is_double ? 1.5e-15 : 5e-7);
    int gaps_kept = is_as_at_start(out, now), input_kept = j->in_place || is_untouched(j, &j->in);
    if (!accurate) printf("the error is %.2g\n", error);
    if (!gaps_kept) puts("a gap in the output was written");
    if (!input_kept) puts("the input was written");
    return accurate && gaps_kept && input_kept;
}
