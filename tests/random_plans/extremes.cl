// Helpers for data too large to pass through the host. Each item strides over the whole buffer.

// Uniform in [-1, 1), and the same as `noise` in extremes.rs.
float noise(ulong index) {
    ulong mixed = index * 0x9e3779b97f4a7c15UL;
    mixed = (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9UL;
    return (float)(uint)(mixed >> 40) * 0x1p-23f - 1.0f;
}

__kernel void fill(__global float* data, ulong count, ulong salt) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) data[i] = noise(i + salt);
}

// Counts the values that are further from `fill`'s than two transforms could round them.
__kernel void count_strays(__global const float* data, ulong count, ulong salt,
                           __global uint* strays) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        if (!(fabs(data[i] - noise(i + salt)) < 1e-5f)) atomic_inc(strays);
    }
}

// Spoils the result afterwards, so that a repeat that writes nothing is caught too.
__kernel void compare(__global uint* result, ulong count, __global const uint* first,
                      __global uint* differences) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        if (result[i] != first[i]) atomic_inc(differences);
        result[i] = 0xffffffffu;
    }
}
