#include "callbacks.h"

#include <stdlib.h>

clfftPlanHandle with_load(clfftPlanHandle plan, const char *source, cl_mem data) {
    OK(clfftSetPlanCallback(plan, "load", source, 0, PRECALLBACK, data ? &data : NULL, data != NULL));
    return plan;
}

clfftPlanHandle with_store(clfftPlanHandle plan, const char *source, cl_mem data) {
    OK(clfftSetPlanCallback(plan, "store", source, 0, POSTCALLBACK, data ? &data : NULL, data != NULL));
    return plan;
}

cl_mem gain_buffer(cl_float gain) {
    return new_buffer(sizeof gain, &gain);
}

#define G "__global void *"
#define COUNTED " { atomic_inc((__global uint *)data + at); "
#define AT(buffer) "((__global float *)" buffer ")[at]"

cl_mem count_calls(const job *j, const side *s) {
    static const char *const loads[] = {
        LOAD COUNTED "return " LOADED "; }",
        "float2 load(" G "a, " G "b, uint at, " G "data)" COUNTED "return (float2)(" AT("a") ", " AT("b") "); }",
        "float load(" G "a, uint at, " G "data)" COUNTED "return " AT("a") "; }"};
    static const char *const stores[] = {
        STORE COUNTED STORED " = value; }",
        "void store(" G "a, " G "b, uint at, " G "data, float re, float im)" COUNTED AT("a") " = re; " AT("b") " = im; }",
        "void store(" G "a, uint at, " G "data, float re)" COUNTED AT("a") " = re; }"};
    int form = s->layout == CLFFT_REAL ? 2 : (s->layout - 1) % 2;
    cl_uint *zeros = calloc(extent(j, s), sizeof *zeros);
    cl_mem counts = new_buffer(extent(j, s) * sizeof *zeros, zeros);
    free(zeros);
    if (s == &j->in) {
        with_load(j->plan, loads[form], counts);
    } else {
        with_store(j->plan, stores[form], counts);
    }
    return counts;
}

int was_called_once_for_each_element(const job *j, const side *s, cl_mem buffer) {
    cl_uint *counts = malloc(extent(j, s) * sizeof *counts), wrong = 0;
    read_buffer(buffer, extent(j, s) * sizeof *counts, counts);
    FOR_EACH(j, s, index, at) counts[at]--;
    for (size_t at = 0; at < extent(j, s); at++) wrong |= counts[at];
    free(counts);
    return !wrong;
}
