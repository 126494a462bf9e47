/* The operations that AVX2 and AVX-512 spell alike, given OP(name) for the intrinsic. */
CC_INLINE vec vec_load(const real *p) { return OP(loadu)(p); }
CC_INLINE void vec_store(real *p, vec a) { OP(storeu)(p, a); }
CC_INLINE vec vec_set(real x) { return OP(set1)(x); }
CC_INLINE vec vec_add(vec a, vec b) { return OP(add)(a, b); }
CC_INLINE vec vec_sub(vec a, vec b) { return OP(sub)(a, b); }
CC_INLINE vec vec_mul(vec a, vec b) { return OP(mul)(a, b); }
CC_INLINE vec vec_div(vec a, vec b) { return OP(div)(a, b); }
CC_INLINE vec vec_fma(vec a, vec b, vec c) { return OP(fmadd)(a, b, c); }
CC_INLINE vec vec_min(vec a, vec b) { return OP(min)(a, b); }
CC_INLINE vec vec_max(vec a, vec b) { return OP(max)(a, b); }
CC_INLINE vec vec_abs(vec a) { return OP(andnot)(vec_set((real)-0.0), a); }
CC_INLINE vec vec_sqrt(vec a) { return OP(sqrt)(a); }
#undef OP
