// The benchmark's own kernels. The host defines the name of one, and SCALAR.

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
#if BITS == 15
    data[i] = (SCALAR)steps;
#elif SCALAR_BYTES == 2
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

// The kernels of separate calls. SCALAR is a complex number in them.
#if SCALAR_BYTES == 8
#define REAL double
#else
#define REAL float
#endif
#if defined(WINDOW)
#define FROM short2
#define TO SCALAR
#define RESULT(z) (SCALAR)(z.x, z.y) * ((global const REAL *)factors)[i]
#elif defined(MULTIPLY)
#define FROM SCALAR
#define TO SCALAR
SCALAR times(SCALAR a, SCALAR b) { return (SCALAR)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
#define RESULT(z) times(z, factors[(uint)frame / (uint)sharing * points + i])
#elif defined(LEVEL)
#define FROM SCALAR
#define TO REAL
#define RESULT(z) (REAL)3.0102999566398120 * log2(z.x * z.x + z.y * z.y)
#elif defined(CROP)
#define FROM SCALAR
#define TO SCALAR
#define RESULT(z) z
#endif

#ifdef RESULT
// An item has one point of several frames, so that several loads are on their way at once.
#define FRAMES 4

// Frames are read `distance` apart and from their point `first` on, and written packed.
kernel void helper(global const FROM *from, global TO *to, global const SCALAR *restrict factors,
                   ulong points, ulong frames, ulong distance, ulong first, ulong sharing) {
    ulong i = get_global_id(0), source = i + first;
    if (i >= points) return;
#ifdef LEVEL
    if (source >= points) source -= points;
#endif
    TO results[FRAMES];
#pragma unroll
    for (int k = 0; k < FRAMES; k++) {
        ulong frame = min((ulong)get_global_id(1) * FRAMES + k, frames - 1);
        FROM z = from[frame * distance + source];
        results[k] = RESULT(z);
    }
#pragma unroll
    for (int k = 0; k < FRAMES; k++) {
        ulong frame = get_global_id(1) * FRAMES + k;
        if (frame < frames) to[frame * points + i] = results[k];
    }
}
#endif
