// The profiler, which docs/profiling.md describes. Part of mxnet/c_api.h.
#ifndef MXNET_C_API_PROFILER_H_
#define MXNET_C_API_PROFILER_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Options that are not given go back to their defaults.
MXNET_DLL int MXSetProfilerConfig(int num_params, const char* const* keys, const char* const* vals);
// 1 runs and 0 stops.
MXNET_DLL int MXSetProfilerState(int state);
MXNET_DLL int MXProfilePause(int paused);
// Writes the trace. If `finished`, it also stops, and the next run begins a new trace.
MXNET_DLL int MXDumpProfile(int finished);

// The same four. `profile_process` must be 0, since there are no servers, and the store is not
// used.
MXNET_DLL int MXSetProcessProfilerConfig(int num_params, const char* const* keys,
                                         const char* const* vals, void* kvstore);
MXNET_DLL int MXSetProcessProfilerState(int state, int profile_process, void* kvstore);
MXNET_DLL int MXProcessProfilePause(int paused, int profile_process, void* kvstore);
MXNET_DLL int MXDumpProcessProfile(int finished, int profile_process, void* kvstore);

// `format` is 0 for tables and 1 for JSON. `sort_by` is 0 to 4: total, mean, least, most or count.
MXNET_DLL int MXAggregateProfileStatsPrint(const char** out_str, int reset);
MXNET_DLL int MXAggregateProfileStatsPrintEx(const char** out_str, int reset, int format,
                                             int sort_by, int ascending);

// The host's own events. A domain is a category of them.
MXNET_DLL int MXProfileCreateDomain(const char* domain, ProfileHandle* out);
MXNET_DLL int MXProfileCreateTask(ProfileHandle domain, const char* task_name, ProfileHandle* out);
MXNET_DLL int MXProfileCreateFrame(ProfileHandle domain, const char* frame_name,
                                   ProfileHandle* out);
MXNET_DLL int MXProfileCreateEvent(const char* event_name, ProfileHandle* out);
MXNET_DLL int MXProfileCreateCounter(ProfileHandle domain, const char* counter_name,
                                     ProfileHandle* out);
MXNET_DLL int MXProfileDestroyHandle(ProfileHandle handle);
// For a task, a frame or an event.
MXNET_DLL int MXProfileDurationStart(ProfileHandle duration_handle);
MXNET_DLL int MXProfileDurationStop(ProfileHandle duration_handle);
MXNET_DLL int MXProfileSetCounter(ProfileHandle counter_handle, uint64_t value);
MXNET_DLL int MXProfileAdjustCounter(ProfileHandle counter_handle, int64_t value);
// `scope` is "global" or "process"; anything else means this thread.
MXNET_DLL int MXProfileSetMarker(ProfileHandle domain, const char* instant_marker_name,
                                 const char* scope);

#ifdef __cplusplus
}
#endif

#endif
