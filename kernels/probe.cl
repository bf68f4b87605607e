// Uses each vendor extra that is asked for, in the way that generated kernels do.
// The host defines ITEMS, HELD, WORDS and FUSED, and repeats the arithmetic to check the result.

#if FUSED
#define LOAD(v, p) asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory")
#define STORE(p, v) asm volatile("st.global.cg.u32 [%0], %1;" : : "l"(p), "r"(v) : "memory")
#define ACQUIRE(v, p) \
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory")
#define RELEASE_ADD(p, v) \
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" : : "l"(p), "r"(v) : "memory")
#else
#define LOAD(v, p) (v = *(p))
#define STORE(p, v) (*(p) = v)
#define ACQUIRE(v, p) (v = atomic_add(p, 0))
#define RELEASE_ADD(p, v) atomic_add(p, v)
#endif

// One group. `data` holds ITEMS + HELD words, then a counter.
kernel void clfft_probe(global uint *data)
{
    local uint tile[WORDS];
    global uint *counter = data + ITEMS + HELD;
    const uint item = get_local_id(0);

    // These stay live across the barriers, so a group has too few registers unless they are capped.
    uint held[HELD];
#pragma unroll
    for (uint i = 0; i < HELD; i++)
        held[i] = data[item + i];
    for (uint word = item; word < WORDS; word += ITEMS)
        tile[word] = word * held[0];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    uint sum = 0;
    for (uint word = item; word < WORDS; word += ITEMS)
        sum += tile[WORDS - 1 - word];
    STORE(data + item, sum);
    RELEASE_ADD(counter, 1u);
    barrier(CLK_GLOBAL_MEM_FENCE);

    uint arrived;
    ACQUIRE(arrived, counter);
    LOAD(sum, data + (ITEMS - 1 - item));
    barrier(CLK_GLOBAL_MEM_FENCE);

#pragma unroll
    for (uint i = 0; i < HELD; i++)
        sum = (sum ^ arrived) * held[i];
    data[item] = sum;
}
