// Uses each vendor extra that is asked for, in the way that generated kernels do.
// The host defines ITEMS, WORDS, LARGE_GROUP, FUSED and DISCARDS, and repeats the arithmetic to
// check the result. For either of the last two it also puts fused.cl in front, for floats.

#if FUSED
#define LOAD(p) as_uint(cf_stream_in1((global float *)(p)))
#define STORE(p, v) cf_stream_out1((global float *)(p), as_float(v))
#define REPORT(p) cf_report(p)
#define AWAIT(p, v) cf_await(p, v)
#else
#define LOAD(p) (*(p))
#define STORE(p, v) (*(p) = v)
#define REPORT(p) atomic_inc(p)
#define AWAIT(p, v)
#endif

// One group. `data` holds ITEMS words, then a counter, then 63 spare words.
#if LARGE_GROUP
__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
#endif
kernel void clfft_probe(global uint *data)
{
    local uint tile[WORDS];
    global uint *counter = data + ITEMS;
    const uint item = get_local_id(0);

    const uint own = data[item];
#pragma unroll 1
    for (uint word = item; word < WORDS; word += ITEMS)
        tile[word] = word * own;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    uint sum = 0;
#pragma unroll 1
    for (uint word = item; word < WORDS; word += ITEMS)
        sum += tile[WORDS - 1 - word];
    STORE(data + item, sum);
    REPORT(counter);
    barrier(CLK_GLOBAL_MEM_FENCE);

    // It waits for no more than it has seen, so that a fault cannot make it hang.
    const uint arrived = atomic_add(counter, 0);
    AWAIT(counter, arrived);
    sum = LOAD(data + (ITEMS - 1 - item));
    barrier(CLK_GLOBAL_MEM_FENCE);

    data[item] = sum ^ arrived;
#if DISCARDS
    global float *line = (global float *)((size_t)(counter + 32) / 128 * 128);
    if (item == 0) {
        cf_keep1(line, 0);
        CF_DISCARD(line);
    }
#endif
}
