/* What a training thread needs from the processor: memory ordering and a floating-point mode. */
#pragma once
#include <stdint.h>

#define sd_load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define sd_store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* Denormals, which the far end of p(z|w,c) produces, are many times slower than zeros. */
#if defined(__x86_64__)
#include <xmmintrin.h>
#define SD_FLUSH_DENORMALS 0x8040 /* MXCSR: flush to zero, denormals are zero */
static inline uint64_t sd_float_mode(void) { return _mm_getcsr(); }
static inline void sd_set_float_mode(uint64_t mode) { _mm_setcsr((unsigned)mode); }
#elif defined(__aarch64__)
#define SD_FLUSH_DENORMALS (1 << 24) /* FPCR: flush to zero */
static inline uint64_t sd_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void sd_set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#define SD_FLUSH_DENORMALS 0
static inline uint64_t sd_float_mode(void) { return 0; }
static inline void sd_set_float_mode(uint64_t mode) { (void)mode; }
#endif
