// The instruction sets that kernels are compiled for, of which Highway picks the best at run time.
// Include this before any Highway header that dispatches.
#pragma once

// AVX-512, AVX2 and the baseline are enough on x86; every further target costs build time. The
// scalable Arm targets are off because kernels keep arrays of vectors.
#define HWY_DISABLED_TARGETS                                                                   \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_SVE | \
   HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

// An output may be one of the inputs, but never overlaps it in part.
#if defined(__clang__)
#define MOXIE_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define MOXIE_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif
