// How kernels for a CPU load integers as reals. It follows vectors.cl, and CF_INTEGER(n) is defined.

#define CF_GLUE(a, b) a##b
#define CF_PASTE(a, b) CF_GLUE(a, b)
#ifdef __clang__
#define CF_PACKED(n) typedef CF_INTEGER(n) __attribute__((aligned(1))) cf_packed##n;
CF_PACKED(2) CF_PACKED(4) CF_PACKED(8) CF_PACKED(16)
#define CF_LOAD_INTEGERS(n, from) __builtin_convertvector(*(global cf_packed##n *)(from), CF_VECTOR(n))
#else
#define CF_LOAD_INTEGERS(n, from) CF_PASTE(convert_, CF_VECTOR(n))(vload##n(0, from))
#endif
