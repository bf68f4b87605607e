// The post callback with which a round multiplies its results by the twiddles of a factored line.

fvect2 product(fvect2 a, fvect2 b) {
    return (fvect2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// `data` holds the piece's first index along each digit, then the roots for the low bits of a
// power, then those for its high bits.
void times_twiddle(__global void *output, uint offset, __global void *data, fvect2 value) {
    __global ulong *corner = (__global ulong *)data;
    __global fvect2 *low = (__global fvect2 *)(corner + 2), *high = low + (1u << LOW_BITS);
    ulong first = corner[0] + offset / FIRST_STRIDE % FIRST_EXTENT;
    ulong power = first * (corner[1] + offset / SECOND_STRIDE % SECOND_EXTENT);
    fvect2 twiddle = product(low[power & ((1u << LOW_BITS) - 1)], high[power >> LOW_BITS]);
    ((__global fvect2 *)output)[offset] = product(value, twiddle);
}
