// MXNet's C++ package, for programs that were written for it. docs/cpp.md is the guide.
#pragma once

#include <mxnet-cpp/contrib.h>
#include <mxnet-cpp/initializer.h>
#include <mxnet-cpp/io.h>
#include <mxnet-cpp/kvstore.h>
#include <mxnet-cpp/metric.h>
#include <mxnet-cpp/monitor.h>
#include <mxnet-cpp/op.h>
