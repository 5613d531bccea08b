// Moxie's C++ API: headers over the C ABI. docs/cpp.md is the guide.
#pragma once

#if __cplusplus < 202002L
#error "moxie/moxie.hpp needs C++20: compile with -std=c++20"
#endif

#include <moxie/cpp/checkpoint.h>
#include <moxie/cpp/module.h>
#include <moxie/cpp/nn.h>
#include <moxie/cpp/ops.h>
#include <moxie/cpp/predictor.h>
#include <moxie/cpp/runtime.h>
