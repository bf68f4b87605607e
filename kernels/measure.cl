// The data of measured planning. The options define REAL, the type of the arithmetic, and STORED,
// that of the buffer; and HALF if that is a half, or DOUBLE if the arithmetic is.

#ifdef DOUBLE
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
#endif

#ifdef HALF
#define LOAD(data, at) vload_half(at, data)
#define STORE(data, at, value) vstore_half(value, at, data)
#else
#define LOAD(data, at) data[at]
#define STORE(data, at, value) data[at] = value
#endif

// In [-1, 1).
REAL noise(ulong index)
{
    uint bits = ((uint)index ^ (uint)(index >> 32)) * 0x9e3779b1u;
    bits = (bits ^ bits >> 15) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return (int)(bits >> 8) * 0x1p-23f - 1;
}

// The numbers are the count of scalars, a seed, the scalars in a row, and the scalars that an item
// fills. If there are rows, each starts and ends with the complex number 1, which makes any rows a
// Hermitian spectrum.
kernel void fill(global STORED *data, ulong4 numbers)
{
    ulong row = numbers.z, width = get_local_size(0);
    ulong at = get_group_id(0) * width * numbers.w + get_local_id(0);
    for (uint step = 0; step < numbers.w && at < numbers.x; step++, at += width) {
        bool edge = row > 0 && (at + 2) % row < 4;
        STORE(data, at, edge ? (REAL)(1 - at % 2) : noise(at + numbers.y));
    }
}

// Each item adds up some of a strided array's scalars, each with a random sign. `runs` has the
// length and the stride of each axis, and the numbers are the counts of scalars and of axes.
kernel void fingerprint(global const STORED *data, ulong4 numbers, global const ulong2 *runs,
                        global REAL *sums)
{
    REAL sum = 0;
    for (ulong index = get_global_id(0); index < numbers.x; index += get_global_size(0)) {
        ulong rest = index, at = 0;
        for (uint axis = 0; axis < numbers.y; axis++) {
            at += rest % runs[axis].x * runs[axis].y;
            rest /= runs[axis].x;
        }
        REAL value = LOAD(data, at);
        sum += noise(~index) < 0 ? -value : value;
    }
    sums[get_global_id(0)] = sum;
}
