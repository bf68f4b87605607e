// What kernels for a CPU do with vectors, each in plain OpenCL C and as Clang compiles it best.
// The generator defines CF_VECTOR(n), the type CF_MASK, and the lists of lanes.

#ifdef __clang__
// Some drivers cut `vloadn` and `vstoren` into pieces. A typedef may lower an alignment.
#define CF_LOOSE(n) typedef CF_VECTOR(n) __attribute__((aligned(4))) cf_loose##n;
CF_LOOSE(2) CF_LOOSE(4) CF_LOOSE(8) CF_LOOSE(16)
#define CF_LOAD(n, space, from) (*(space cf_loose##n *)(from))
#define CF_STORE(n, space, to, value) (*(space cf_loose##n *)(to) = (value))
#define CF_PICK(a, b, lanes) __builtin_shufflevector(a, b, lanes)
// A function that is not a kernel would otherwise split its vectors in two.
#define CF_OUT_OF_LINE __attribute__((noinline, min_vector_width(512)))
#else
#define CF_OUT_OF_LINE
#define CF_LOAD(n, space, from) vload##n(0, from)
#define CF_STORE(n, space, to, value) vstore##n(value, 0, to)
#define CF_PICK(a, b, lanes) shuffle2(a, b, (CF_MASK)(lanes))
#endif

// PoCL's `prefetch` does nothing. The builtin needs a compiler that targets the CPU itself.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CF_PREFETCH(at) __builtin_prefetch((const void *)(size_t)(at), 0, 2)
#else
#define CF_PREFETCH(at) ((void)0)
#endif
