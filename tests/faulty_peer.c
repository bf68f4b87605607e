/* Stands in for bench/vkfft-shim.c in tests/tool.rs. The workload's batch chooses how it fails. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CRASH_PLANNING = 1, CRASH_RUNNING, REFUSE, DO_NOTHING, HANG };

typedef struct {
    uint64_t kind, scalar_bytes, rank, lengths[3], batch, rest[8];
} shim_workload;

const char *shim_create(const shim_workload *workload, void *context, void *device, void *queue,
                        uintptr_t *plan) {
    (void)context, (void)device, (void)queue;
    *plan = workload->batch;
    printf("chatter with no end of line");
    fflush(stdout);
    if (workload->batch == CRASH_PLANNING) {
        fputs("giving up\n", stderr);
        abort();
    }
    while (workload->batch == HANG) pause();
    return workload->batch == REFUSE ? "not today" : NULL;
}

const char *shim_enqueue(uintptr_t plan, void *input, void *output, int backward) {
    (void)input, (void)output, (void)backward;
    if (plan == CRASH_RUNNING) abort();
    return NULL;
}

uint64_t shim_scratch_bytes(uintptr_t plan) { return plan; }
void shim_destroy(uintptr_t plan) { (void)plan; }
int shim_version(void) { return 0; }
size_t shim_workload_bytes(void) { return sizeof(shim_workload); }

/* Under clFFT's file name, this makes it look like our own library. */
const char *clfftExtGetStatusName(int status) { return status ? "failed" : "fine"; }
