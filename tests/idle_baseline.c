/* Stands in for another build of the library in tests/tool.rs. Every call succeeds and does
 * nothing, and every plan claims a scratch size that no real one has. */
#include <stddef.h>

#define IDLE(name) \
    int clfft##name(void) { return 0; }

IDLE(Setup) IDLE(GetVersion) IDLE(CreateDefaultPlan) IDLE(DestroyPlan) IDLE(SetPlanPrecision)
IDLE(SetLayout) IDLE(SetResultLocation) IDLE(SetPlanInStride) IDLE(SetPlanOutStride)
IDLE(SetPlanDistance) IDLE(SetPlanBatchSize) IDLE(SetPlanScale) IDLE(SetPlanCallback)
IDLE(BakePlan) IDLE(EnqueueTransform) IDLE(ExtGetLastError) IDLE(ExtSetPlanConvolution)
IDLE(ExtSetPlanTrig) IDLE(ExtSetPlanPadding) IDLE(ExtSetPlanStorage) IDLE(ExtEnqueueTransform)

int clfftGetTmpBufSize(size_t plan, size_t *bytes) {
    (void)plan;
    *bytes = 12345;
    /* With another clFFT loaded first, a careless loader would send this call there. */
    return clfftBakePlan();
}
