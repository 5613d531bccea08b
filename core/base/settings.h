// What a host can set: the number of threads, and how shapes are read.
#pragma once

namespace moxie {

inline constexpr int kMaxThreads = 1024;

// The process-wide budget of cores. It starts as MOXIE_NUM_THREADS, or else OMP_NUM_THREADS, or
// else the number of cores that the process's affinity and CPU quota allow, divided among the
// workers that mpiexec starts on this host.
int thread_count();
void set_thread_count(int count);

// In NumPy-shape mode a 0 in a shape is an empty axis, and () is a scalar. Outside it they mean
// "unknown". The numbers are the ABI's.
enum class NumpyShapeMode : int { kOff = 0, kThisThread = 1, kAllThreads = 2 };

NumpyShapeMode numpy_shape_mode();
// Returns the previous mode.
NumpyShapeMode set_numpy_shape_mode(NumpyShapeMode mode);
inline bool numpy_shapes() { return numpy_shape_mode() != NumpyShapeMode::kOff; }

}  // namespace moxie
