// The data of measured planning. The options define REAL, the type of the arithmetic, and STORED,
// that of the buffer; HALF or INTEGER if that is one; and DOUBLE if the arithmetic is.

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
#elif defined(INTEGER)
#define LOAD(data, at) data[at]
#define STORE(data, at, value) data[at] = (int)(100 * (value))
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

// The numbers are the count of scalars, a seed, and the scalars that an item fills. `halved` is zero,
// or has the length of a spectrum's halved axis, its stride, and the scalars of an entry. The entries
// at both ends of that axis are then 1, which makes the spectrum Hermitian.
kernel void fill(global STORED *data, ulong4 numbers, ulong4 halved)
{
    ulong width = get_local_size(0), at = get_group_id(0) * width * numbers.z + get_local_id(0);
    for (uint step = 0; step < numbers.z && at < numbers.x; step++, at += width) {
        bool edge = halved.x > 0 && (at / halved.y + 1) % halved.x < 2;
        STORE(data, at, edge ? (REAL)(at % halved.z == 0) : noise(at + numbers.y));
    }
}

// Each item adds up some of a strided array's scalars, each with a random sign. `runs` has the
// length and the stride of each axis, and the numbers are the counts of scalars and of axes, and
// the place of the first scalar.
kernel void fingerprint(global const STORED *data, ulong4 numbers, global const ulong2 *runs,
                        global REAL *sums)
{
    REAL sum = 0;
    for (ulong index = get_global_id(0); index < numbers.x; index += get_global_size(0)) {
        ulong rest = index, at = numbers.z;
        for (uint axis = 0; axis < numbers.y; axis++) {
            at += rest % runs[axis].x * runs[axis].y;
            rest /= runs[axis].x;
        }
        REAL value = LOAD(data, at);
        sum += noise(~index) < 0 ? -value : value;
    }
    sums[get_global_id(0)] = sum;
}
