// What a kernel that holds several passes needs of PTX. The generator defines the types CF_SCALAR
// and CF_PAIR, and the scalar's name and constraint in PTX, CF_TYPE and CF_REGISTER.

// An item's number, which the compiler cannot lift out of the loop over tickets. It would take all
// addresses along, and run out of registers.
static uint cf_item(void)
{
    uint cf_own;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(cf_own));
    return cf_own;
}

// The next ticket, for the first item alone. Bit 31 names this launch's set of counters.
static uint cf_draw(global uint *cf_next)
{
    return get_local_id(0) == 0 ? atomic_inc(cf_next) : 0;
}

// Gives the whole group what was drawn. Each group draws one ticket past the end, and whoever has
// the last of those winds them back, and turns the next launch to the other set.
static uint cf_share(global uint *cf_next, local uint *cf_shared, uint cf_drawn, uint cf_end)
{
    if (get_local_id(0) == 0) {
        *cf_shared = cf_drawn;
        if ((cf_drawn & 0x7fffffffu) == cf_end + get_num_groups(0) - 1)
            atomic_xchg(cf_next, ~cf_drawn & 0x80000000u);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return *cf_shared;
}

static void cf_clear(global uint *cf_counters, uint cf_count)
{
    for (uint cf_at = get_global_id(0); cf_at < cf_count; cf_at += get_global_size(0))
        cf_counters[cf_at] = 0;
}

#define CF_READ(order, to, from) \
    asm volatile("ld." order ".gpu.global.u32 %0, [%1];" : "=r"(to) : "l"(from) : "memory")

// Acquiring empties the first-level cache, which other groups use, so we do not spin on that.
static void cf_await(global uint *cf_done, uint cf_wanted)
{
    uint cf_seen;
    CF_READ("acquire", cf_seen, cf_done);
    while (cf_seen < cf_wanted) {
        CF_READ("relaxed", cf_seen, cf_done);
        if (cf_seen >= cf_wanted)
            CF_READ("acquire", cf_seen, cf_done);
    }
}

static void cf_report(global uint *cf_done)
{
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" : : "l"(cf_done), "r"(1u) : "memory");
}

// Accesses that the cache should forget first, to keep what lies between the passes.
static CF_SCALAR cf_stream_in1(global CF_SCALAR *cf_at)
{
    CF_SCALAR cf_x;
    asm volatile("ld.global.cs." CF_TYPE " %0, [%1];"
                 : "=" CF_REGISTER(cf_x) : "l"(cf_at) : "memory");
    return cf_x;
}

static CF_PAIR cf_stream_in2(global CF_SCALAR *cf_at)
{
    CF_SCALAR cf_x, cf_y;
    asm volatile("ld.global.cs.v2." CF_TYPE " {%0, %1}, [%2];"
                 : "=" CF_REGISTER(cf_x), "=" CF_REGISTER(cf_y) : "l"(cf_at) : "memory");
    return (CF_PAIR)(cf_x, cf_y);
}

static void cf_stream_out1(global CF_SCALAR *cf_at, CF_SCALAR cf_x)
{
    asm volatile("st.global.cs." CF_TYPE " [%0], %1;" : : "l"(cf_at), CF_REGISTER(cf_x) : "memory");
}

static void cf_stream_out2(global CF_SCALAR *cf_at, CF_PAIR cf_z)
{
    asm volatile("st.global.cs.v2." CF_TYPE " [%0], {%1, %2};"
                 : : "l"(cf_at), CF_REGISTER(cf_z.s0), CF_REGISTER(cf_z.s1) : "memory");
}

// The rest is only for devices that can discard. First, stores that the cache should forget last.
static ulong cf_keeping(void)
{
    ulong cf_policy;
    asm volatile("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(cf_policy));
    return cf_policy;
}

static void cf_keep1(global CF_SCALAR *cf_at, CF_SCALAR cf_x)
{
    asm volatile("st.global.L2::cache_hint." CF_TYPE " [%0], %1, %2;"
                 : : "l"(cf_at), CF_REGISTER(cf_x), "l"(cf_keeping()) : "memory");
}

static void cf_keep2(global CF_SCALAR *cf_at, CF_PAIR cf_z)
{
    asm volatile("st.global.L2::cache_hint.v2." CF_TYPE " [%0], {%1, %2}, %3;"
                 : : "l"(cf_at), CF_REGISTER(cf_z.s0), CF_REGISTER(cf_z.s1), "l"(cf_keeping())
                 : "memory");
}

#define CF_DISCARD(line) asm volatile("discard.global.L2 [%0], 128;" : : "l"(line) : "memory")
