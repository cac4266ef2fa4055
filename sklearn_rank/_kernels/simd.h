/* `vec` holds LANES floats: the widest register that the compiler's flags allow, or a plain struct.
 * Only what C cannot say is here. The maths is in Cython, once for all widths. */
#ifndef SKLEARN_RANK_SIMD_H
#define SKLEARN_RANK_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#if (defined(__x86_64__) || defined(_M_X64)) && !defined(SKLEARN_RANK_PLAIN_C)
#include <immintrin.h>

#if defined(__AVX512F__)
#define LANES 16
typedef __m512 vec;
#define OP(name) _mm512_##name
#define vec_fma _mm512_fmadd_ps
#define vec_greater_bits(a, b) ((unsigned)_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ))
#define vec_greater(a, b) _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), vec_of(1))
#define vec_to_exponent(a) _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(a), 23))
#define vec_sum _mm512_reduce_add_ps
static inline vec vec_tally(vec counts, vec a, vec b) {
    __m512i whole = _mm512_castps_si512(counts);
    return _mm512_castsi512_ps(_mm512_mask_add_epi32(whole, vec_greater_bits(a, b), whole, _mm512_set1_epi32(1)));
}
#else
static inline float sum_of_four(__m128 a) {
    a = _mm_add_ps(a, _mm_movehl_ps(a, a));
    return _mm_cvtss_f32(_mm_add_ss(a, _mm_shuffle_ps(a, a, 1)));
}
#if defined(__AVX2__)
#define LANES 8
typedef __m256 vec;
#define OP(name) _mm256_##name
#define vec_fma _mm256_fmadd_ps
#define GREATER(a, b) _mm256_cmp_ps(a, b, _CMP_GT_OQ)
#define vec_to_exponent(a) _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a), 23))
#define vec_tally(counts, a, b) \
    _mm256_castsi256_ps(_mm256_sub_epi32(_mm256_castps_si256(counts), _mm256_castps_si256(GREATER(a, b))))
static inline float vec_sum(vec a) {
    return sum_of_four(_mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1)));
}
#else
#define LANES 4
typedef __m128 vec;
#define OP(name) _mm_##name
#define vec_fma(a, b, c) vec_add(vec_mul(a, b), c)
#define GREATER _mm_cmpgt_ps
#define vec_to_exponent(a) _mm_castsi128_ps(_mm_slli_epi32(_mm_castps_si128(a), 23))
#define vec_tally(counts, a, b) _mm_castsi128_ps(_mm_sub_epi32(_mm_castps_si128(counts), _mm_castps_si128(GREATER(a, b))))
#define vec_sum sum_of_four
#endif
#define vec_greater_bits(a, b) ((unsigned)OP(movemask_ps)(GREATER(a, b)))
#define vec_greater(a, b) OP(and_ps)(GREATER(a, b), vec_of(1))
#endif

#if LANES == 8
static inline void store_four_sums(float *out, const vec *a) {
    vec low = _mm256_add_ps(_mm256_unpacklo_ps(a[0], a[1]), _mm256_unpackhi_ps(a[0], a[1]));
    vec high = _mm256_add_ps(_mm256_unpacklo_ps(a[2], a[3]), _mm256_unpackhi_ps(a[2], a[3]));
    vec all = _mm256_add_ps(_mm256_shuffle_ps(low, high, 0x44), _mm256_shuffle_ps(low, high, 0xEE));
    _mm_storeu_ps(out, _mm_add_ps(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1)));
}
#endif

#define vec_of OP(set1_ps)
#define vec_load OP(loadu_ps)
#define vec_store OP(storeu_ps)
#define vec_add OP(add_ps)
#define vec_sub OP(sub_ps)
#define vec_mul OP(mul_ps)
#define vec_div OP(div_ps)
#define vec_max OP(max_ps)
#define vec_sqrt OP(sqrt_ps)
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define restore_denormals _mm_setcsr
static inline unsigned flush_denormals(void) {
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | 0x8040);
    return before;
}

#else /* Any other processor: loops that the compiler vectorises. */

#define LANES 4
typedef struct { float at[LANES]; } vec;
#define EACH(value) { vec out; for (int i = 0; i < LANES; i++) out.at[i] = (value); return out; }
static inline vec vec_of(float a) EACH(a)
static inline vec vec_load(const float *a) EACH(a[i])
static inline vec vec_add(vec a, vec b) EACH(a.at[i] + b.at[i])
static inline vec vec_sub(vec a, vec b) EACH(a.at[i] - b.at[i])
static inline vec vec_mul(vec a, vec b) EACH(a.at[i] * b.at[i])
static inline vec vec_div(vec a, vec b) EACH(a.at[i] / b.at[i])
static inline vec vec_max(vec a, vec b) EACH(a.at[i] > b.at[i] ? a.at[i] : b.at[i])
static inline vec vec_greater(vec a, vec b) EACH(a.at[i] > b.at[i] ? 1.0f : 0.0f)
static inline vec vec_sqrt(vec a) EACH(sqrtf(a.at[i]))
static inline void vec_store(float *out, vec a) { memcpy(out, &a, sizeof a); }
static inline float vec_sum(vec a) { return (a.at[0] + a.at[2]) + (a.at[1] + a.at[3]); }
static inline unsigned vec_greater_bits(vec a, vec b) {
    unsigned bits = 0;
    for (int i = 0; i < LANES; i++) bits |= (unsigned)(a.at[i] > b.at[i]) << i;
    return bits;
}
static inline vec vec_to_exponent(vec a) {
    uint32_t bits[LANES];
    memcpy(bits, &a, sizeof a);
    for (int i = 0; i < LANES; i++) bits[i] <<= 23;
    memcpy(&a, bits, sizeof a);
    return a;
}
static inline vec vec_tally(vec counts, vec a, vec b) {
    int32_t whole[LANES];
    memcpy(whole, &counts, sizeof counts);
    for (int i = 0; i < LANES; i++) whole[i] += a.at[i] > b.at[i];
    memcpy(&counts, whole, sizeof counts);
    return counts;
}
#define vec_fma(a, b, c) vec_add(vec_mul(a, b), c)
#define prefetch(address) ((void)(address))
#define flush_denormals() 0u
#define restore_denormals(before) ((void)(before))
#endif

#if LANES != 8
static inline void store_four_sums(float *out, const vec *a) { for (int i = 0; i < 4; i++) out[i] = vec_sum(a[i]); }
#endif

#ifdef _MSC_VER
#include <intrin.h>
static inline int lowest_bit(unsigned bits) { unsigned long at; _BitScanForward(&at, bits); return at; }
#else
#define lowest_bit __builtin_ctz
#endif

#endif
