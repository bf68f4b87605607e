// The benchmark's own kernels. The host defines one of FILL, COPY and MULTIPLY, and SCALAR.

#if SCALAR_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef FILL
// TestSignal::at, in signal.rs. A pitch of 0 silences nothing.
kernel void helper(global SCALAR *data, ulong count, ulong seed, ulong pitch, ulong width,
                   ulong nyquist) {
    ulong i = get_global_id(0);
    if (i >= count) return;
    ulong z = (seed + i + 1) * 0x9e3779b97f4a7c15UL;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
    long steps = (long)(z ^ (z >> 31)) >> (63 - BITS);
    if (pitch != 0 && (i % pitch < width || i % pitch - nyquist < width)) steps = 0;
#if SCALAR_BYTES == 2
    vstore_half((int)steps * (1.0f / (1 << BITS)), i, data);
#else
    data[i] = (SCALAR)steps * (1 / (SCALAR)(1L << BITS));
#endif
}
#endif

#ifdef COPY
kernel void helper(global const SCALAR *from, global SCALAR *to, ulong count) {
    ulong i = get_global_id(0);
    if (i < count) to[i] = from[i];
}
#endif

#ifdef MULTIPLY
// SCALAR is a complex number here. The second dimension of the launch is the batch.
kernel void helper(global SCALAR *data, global const SCALAR *spectrum, ulong points) {
    ulong i = get_global_id(0);
    if (i >= points) return;
    global SCALAR *element = data + get_global_id(1) * points + i;
    SCALAR a = *element, b = spectrum[i];
    *element = (SCALAR)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
#endif
