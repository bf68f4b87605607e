// Follows kernels/fused.cl, whose PTX is blanked out, and stands in for the helpers that had some.

// A count that is too high was not cleared after an earlier launch, and shows as a hang.
void plain_await(global uint *done, uint wanted)
{
    while (atomic_add(done, 0) != wanted)
        ;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

// All ones are a NaN in either precision. Two items may discard one line, so this is atomic.
void plain_discard(size_t at)
{
    // PTX demands the start of a line. Oclgrind reports a write through a null pointer.
    if (at % 128 != 0)
        *(volatile global uint *)0 = 0;
    for (uint word = 0; word < 32; word++)
        atomic_xchg((global uint *)(at / 128 * 128) + word, ~0u);
}

// The first item may wait for the last one's report. Oclgrind runs items in turn from barrier to
// barrier, so the last must come first.
#define cf_item() (uint)(get_local_size(0) - 1 - get_local_id(0))
#define cf_await plain_await
#define cf_report(done) (mem_fence(CLK_GLOBAL_MEM_FENCE), atomic_inc(done))
#define cf_stream_in1(at) (*(at))
#define cf_stream_in2(at) (*(global CF_PAIR *)(at))
#define cf_stream_out1(at, x) (*(at) = (x))
#define cf_stream_out2(at, z) (*(global CF_PAIR *)(at) = (z))
#define cf_keep1 cf_stream_out1
#define cf_keep2 cf_stream_out2
#undef CF_DISCARD
#define CF_DISCARD(line) plain_discard((size_t)(line))
