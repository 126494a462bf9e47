/* vec.h for AVX-512. */
enum { VEC_REGISTERS = 32 };

#if REAL_BITS == 64
typedef __m512d vec;
#define OP(name) _mm512_##name##_pd
#define ZIP(i) _mm512_setr_epi64(i, i + 8, i + 1, i + 9, i + 2, i + 10, i + 3, i + 11)
CC_INLINE wide wide_from(const real *p) { return _mm512_loadu_pd(p); }
CC_INLINE unsigned vec_less(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
CC_INLINE vec vec_gather(const real *p, const int32_t *i)
{
    return _mm512_setr_pd(p[i[0]], p[i[1]], p[i[2]], p[i[3]], p[i[4]], p[i[5]], p[i[6]], p[i[7]]);
}
#else
typedef __m512 vec;
#define OP(name) _mm512_##name##_ps
#define ZIP(i)                                                                                     \
    _mm512_setr_epi32(i, i + 16, i + 1, i + 17, i + 2, i + 18, i + 3, i + 19, i + 4, i + 20,       \
                      i + 5, i + 21, i + 6, i + 22, i + 7, i + 23)
CC_INLINE wide wide_from(const real *p) { return _mm512_cvtps_pd(_mm256_loadu_ps(p)); }
CC_INLINE unsigned vec_less(vec a, vec b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
CC_INLINE vec vec_gather(const real *p, const int32_t *i)
{
    return _mm512_i32gather_ps(_mm512_loadu_si512(i), p, 4);
}
#endif

CC_INLINE vec vec_zip_low(vec a, vec b) { return OP(permutex2var)(a, ZIP(0), b); }
CC_INLINE vec vec_zip_high(vec a, vec b) { return OP(permutex2var)(a, ZIP((int)LANES / 2), b); }
#undef ZIP

#include "simd/x86.h"
