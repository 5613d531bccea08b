#pragma once

#include_next <dlpack/dlpack.h>

#if defined(DLPACK_VERSION) && DLPACK_VERSION < 80
inline constexpr auto kDLBool = DLDataTypeCode(6);
#endif
