/* The vector type of the instruction set that this file is being compiled for, and the few
 * operations that C's operators do not cover.
 *
 * The build compiles each *_vector.c once for each set, with KF_ISA defined as its name. */
#ifndef KF_KERNELS_VECTOR_H
#define KF_KERNELS_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX2__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

/* KF_FOR_ISA(kf_batch) is kf_batch_avx2, say. */
#define KF_JOIN(a, b) a##_##b
#define KF_JOIN_EXPANDED(a, b) KF_JOIN(a, b)
#define KF_FOR_ISA(name) KF_JOIN_EXPANDED(name, KF_ISA)

#define KF_INLINE static inline __attribute__((always_inline))

typedef float vec __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t ivec __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint32_t uvec __attribute__((vector_size(LANES * sizeof(uint32_t))));

KF_INLINE vec load(const float *from) {
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

KF_INLINE void store(float *to, vec value) {
    memcpy(to, &value, sizeof value);
}

KF_INLINE vec splat(float value) {
    return value - (vec){0};
}

/* `mask` is the result of a comparison. */
KF_INLINE vec where(ivec mask, vec yes, vec no) {
    return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

/* Vector extensions have no spelling for these four. The estimate is within 2^-11 of the
 * truth, relatively. */
#if defined(__AVX512F__)
KF_INLINE vec larger(vec a, vec b) {
    return _mm512_max_ps(a, b);
}
KF_INLINE vec smaller(vec a, vec b) {
    return _mm512_min_ps(a, b);
}
KF_INLINE vec inverse_root_estimate(vec x) {
    return _mm512_rsqrt14_ps(x);
}
KF_INLINE float lane_sum(vec x) {
    return _mm512_reduce_add_ps(x);
}
#elif defined(__AVX2__)
KF_INLINE vec larger(vec a, vec b) {
    return _mm256_max_ps(a, b);
}
KF_INLINE vec smaller(vec a, vec b) {
    return _mm256_min_ps(a, b);
}
KF_INLINE vec inverse_root_estimate(vec x) {
    return _mm256_rsqrt_ps(x);
}
KF_INLINE float lane_sum(vec x) {
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    return (half[0] + half[2]) + (half[1] + half[3]);
}
#else
KF_INLINE vec larger(vec a, vec b) {
    return where(a > b, a, b);
}
KF_INLINE vec smaller(vec a, vec b) {
    return where(a < b, a, b);
}
KF_INLINE float lane_sum(vec x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}
KF_INLINE vec inverse_root_estimate(vec x) {
#if defined(__SSE2__)
    return _mm_rsqrt_ps(x);
#elif defined(__aarch64__)
    return 1.0F / (vec)vsqrtq_f32(x);
#else
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = 1 / __builtin_sqrtf(x[lane]);
    return x;
#endif
}
#endif

/* e^x = 2^n e^r, with n the integer nearest x / ln 2 and e^r from its series to the fifth power.
 * The relative error is under 1e-5. x is clamped to +-60, which keeps what follows clear of
 * overflow and of slow subnormal numbers. */
KF_INLINE vec exponential(vec x) {
    const float rounder = 0x1.8p23F; /* adding this leaves the nearest integer in the low bits */
    x = smaller(larger(x, splat(-60)), splat(60));
    vec shifted = x * 1.44269504F + rounder;
    vec r = x - (shifted - rounder) * 0.693147181F;
    vec series = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120)))));
    return (vec)((uvec)series + ((uvec)shifted << 23));
}

KF_INLINE vec sigmoid(vec x) {
    return 1 / (1 + exponential(-x));
}

#endif
