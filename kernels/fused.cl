// Ordering between the work-groups of a kernel that holds several passes.

// Gives the whole group the next ticket. The launch also clears `size` counters at `spare`.
uint cf_take_ticket(global uint *cf_next, local uint *cf_own, global uint *cf_spare, uint cf_size)
{
    if (get_local_id(0) == 0)
        *cf_own = atomic_inc(cf_next);
    for (size_t cf_at = get_global_id(0); cf_at < cf_size; cf_at += get_global_size(0))
        cf_spare[cf_at] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    return *cf_own;
}

void cf_await(global uint *cf_done, uint cf_wanted)
{
    uint cf_seen;
    do
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(cf_seen) : "l"(cf_done) : "memory");
    while (cf_seen < cf_wanted);
}

void cf_report(global uint *cf_done)
{
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" : : "l"(cf_done), "r"(1u) : "memory");
}
