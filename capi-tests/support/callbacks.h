/* Callbacks that several tests use. */
#ifndef CALLBACKS_H
#define CALLBACKS_H

#include "job.h"

/* The callbacks' names are always these. */
#define LOAD "float2 load(__global void *in, uint at, __global void *data)"
#define STORE "void store(__global void *out, uint at, __global void *data, float2 value)"
#define LOADED "((__global float2 *)in)[at]"
#define STORED "((__global float2 *)out)[at]"
#define LOAD_TIMES(gain) LOAD " { return " LOADED " * (" gain "); }\n"
#define STORE_TIMES(gain) STORE " { " STORED " = value * (" gain "); }\n"
#define HELPER(gain) "float gain(void) { return " gain "; }\n"
#define GAIN_IN_DATA "*(__global float *)data"

clfftPlanHandle with_load(clfftPlanHandle, const char *source, cl_mem data);
clfftPlanHandle with_store(clfftPlanHandle, const char *source, cl_mem data);
cl_mem gain_buffer(cl_float);

/* Gives a job's side a callback that passes values through and counts its calls by offset. */
cl_mem count_calls(const job *, const side *);
int was_called_once_for_each_element(const job *, const side *, cl_mem counts);

#endif
