// Streams, events and graphs.
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "emulator.h"

struct CUgraph_st {
  std::vector<std::function<void()>> work;
};

struct CUgraphExec_st {
  std::shared_ptr<const CUgraph_st> graph;
};

struct CUstream_st {
  int device;
  std::deque<std::function<void()>> queue;
  uint64_t done = 0;
  CUgraph capture = nullptr;

  uint64_t end() const { return done + queue.size(); }
  void run_until(uint64_t position) {
    while (done < position) {
      queue.front()();
      queue.pop_front();
      ++done;
    }
  }
};

struct CUevent_st {
  CUstream stream = nullptr;
  uint64_t position = 0;
};

int emulator::device_of(CUstream stream) {
  if (!stream) broken("the default stream is the host's");
  return stream->device;
}

void emulator::enqueue(CUstream stream, std::function<void()> work) {
  const auto held = lock();
  device_of(stream);
  if (stream->capture) return stream->capture->work.push_back(std::move(work));
  stream->queue.push_back(std::move(work));
}

void emulator::require_no_capture(CUstream stream) {
  if (stream->capture) broken("a stream that is being captured may only launch and copy");
}

void emulator::finish(CUstream stream) {
  const auto held = lock();
  require_no_capture(stream);
  stream->run_until(stream->end());
}

EMULATED CUresult cuStreamCreate(CUstream* stream, unsigned) {
  *stream = new CUstream_st{emulator::current_device()};
  return CUDA_SUCCESS;
}

EMULATED CUresult cuStreamDestroy(CUstream stream) {
  emulator::finish(stream);
  delete stream;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuStreamSynchronize(CUstream stream) {
  emulator::finish(stream);
  return CUDA_SUCCESS;
}

EMULATED CUresult cuEventCreate(CUevent* event, unsigned) {
  emulator::current_device();
  *event = new CUevent_st();
  return CUDA_SUCCESS;
}

EMULATED CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuEventRecord(CUevent event, CUstream stream) {
  const auto held = emulator::lock();
  emulator::require_no_capture(stream);
  *event = {stream, stream->end()};
  return CUDA_SUCCESS;
}

EMULATED CUresult cuEventSynchronize(CUevent event) {
  const auto held = emulator::lock();
  event->stream->run_until(event->position);
  return CUDA_SUCCESS;
}

// Each piece of queued work takes a millisecond.
EMULATED CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  const auto held = emulator::lock();
  if (end->stream->done < end->position) return CUDA_ERROR_NOT_READY;
  *milliseconds = static_cast<float>(end->position - start->position);
  return CUDA_SUCCESS;
}

EMULATED CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  emulator::enqueue(stream, [mark = *event] { mark.stream->run_until(mark.position); });
  return CUDA_SUCCESS;
}

EMULATED CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  stream->capture = new CUgraph_st();
  return CUDA_SUCCESS;
}

EMULATED CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  *graph = std::exchange(stream->capture, nullptr);
  return CUDA_SUCCESS;
}

EMULATED CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuGraphInstantiate(CUgraphExec* instance, CUgraph graph, unsigned long long) {
  *instance = new CUgraphExec_st{std::make_shared<CUgraph_st>(*graph)};
  return CUDA_SUCCESS;
}

EMULATED CUresult cuGraphExecDestroy(CUgraphExec instance) {
  delete instance;
  return CUDA_SUCCESS;
}

EMULATED CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  emulator::enqueue(stream, [graph = instance->graph] {
    for (const auto& work : graph->work) work();
  });
  return CUDA_SUCCESS;
}
