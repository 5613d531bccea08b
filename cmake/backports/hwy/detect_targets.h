#pragma once

// Without SSE2 as a target, the baseline would be scalar, and kernels need four lanes. The fault
// of GCC 12 that makes Highway avoid emulated vectors is in MulHigh, which no kernel uses.
#define HWY_BROKEN_EMU128 0

#include_next <hwy/detect_targets.h>

#ifndef HWY_AVX3_ZEN4
#define HWY_AVX3_ZEN4 0
#endif
#ifndef HWY_AVX3_SPR
#define HWY_AVX3_SPR 0
#endif
#ifndef HWY_AVX10_2
#define HWY_AVX10_2 0
#endif
