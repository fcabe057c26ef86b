// What a graph capture forbids, and the ways around it. Any forbidden call would invalidate the capture.
#include <fmt/format.h>

#include <atomic>
#include <list>
#include <utility>

#include "core/fork.hpp"
#include "runtime/cuda/calls.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

struct Cleanup {
  std::shared_ptr<Queue> queue;
  std::function<void()> action;
};

constinit core::Mutex postponed_mutex;
constinit std::atomic<bool> has_postponed{false};

std::list<Cleanup>& postponed() {
  return core::made_once([] { return std::list<Cleanup>(); });
}

void postpone(std::list<Cleanup>& cleanups) {
  std::list<Cleanup>& all = postponed();
  const std::lock_guard lock(postponed_mutex);
  all.splice(all.end(), cleanups);
  has_postponed = !all.empty();
}

/// Runs and removes the cleanups whose streams can take work.
void run_possible(std::list<Cleanup>& cleanups) {
  cleanups.remove_if([](Cleanup& cleanup) {
    const RelaxedScope scope(cleanup.queue->device());
    if (is_held_by_capture(*cleanup.queue)) return false;
    std::exchange(cleanup.action, nullptr)();
    return true;
  });
}

}  // namespace

bool is_held_by_capture(const Queue& queue) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream_of(queue), &capture);
  ignore(status);
  return status == cudaSuccess ? capture != cudaStreamCaptureStatusNone : status == cudaErrorStreamCaptureImplicit;
}

bool is_capturing(const Queue& queue) {
  if (queue.handle() == nullptr) return false;  // the default stream cannot be captured
  const DeviceScope scope(queue.device());
  return is_held_by_capture(queue);
}

void refuse_during_capture(const Queue& queue, std::string_view action) {
  if (!is_held_by_capture(queue)) return;
  throw DeviceError(fmt::format(
      "cannot {} {}. Make arrays and copy to and from the CPU outside the capture, and give programs their outputs.",
      action,
      queue.handle() != nullptr ? "while the stream is being captured in a CUDA graph"
                                : "on the default stream while a blocking stream is being captured in a CUDA graph"));
}

void clean_up(const std::shared_ptr<Queue>& queue, std::function<void()> action) {
  std::list<Cleanup> cleanups;
  cleanups.push_back({queue, std::move(action)});
  if (!is_inherited()) run_possible(cleanups);
  if (cleanups.empty()) return resume_cleanups(*queue);
  postpone(cleanups);
}

void resume_cleanups(const Queue& living) {
  if (!has_postponed) return;
  std::list<Cleanup>& all = postponed();
  std::list<Cleanup> cleanups;
  {
    const std::lock_guard lock(postponed_mutex);
    for (auto next = all.begin(); next != all.end();) {
      const auto cleanup = next++;
      // The caller may have destroyed any other borrowed stream since.
      const Queue& queue = *cleanup->queue;
      if (queue.is_owned() || queue.handle() == nullptr || queue.handle() == living.handle()) {
        cleanups.splice(cleanups.end(), all, cleanup);
      }
    }
  }
  run_possible(cleanups);
  postpone(cleanups);
}

void outside_capture(Device device, const std::function<void()>& work) {
  const RelaxedScope scope(device);
  work();
}

std::function<void()> capture(Device device, const std::function<void()>& work) {
  const std::shared_ptr<Queue> queue = current_queue(device);
  if (queue->handle() == nullptr) throw DeviceError("CUDA's default stream cannot be captured. Open a StreamScope.");
  const DeviceScope scope(device);
  check(cudaStreamBeginCapture(stream_of(*queue), cudaStreamCaptureModeGlobal), "beginning a capture");
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  cudaGraph_t graph = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream_of(*queue), &graph);
  ignore(status);
  const RelaxedScope relaxed(device);
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(graph, cudaGraphDestroy);
  if (failure) std::rethrow_exception(failure);
  check(status, "ending a capture");

  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph, 0), "instantiating a graph");
  const std::shared_ptr<CUgraphExec_st> executable(instance, [device](cudaGraphExec_t done) {
    if (is_inherited()) return;
    const RelaxedScope destroying(device);
    ignore(cudaGraphExecDestroy(done));
  });
  return [device, executable] {
    const DeviceScope launching(device);
    check(cudaGraphLaunch(executable.get(), stream_of(*current_queue(device))), "launching a graph");
  };
}

}  // namespace squall::runtime::gpu
