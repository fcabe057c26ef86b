// What the callers in this folder call, and the little of CUDA that they need.
#include "runtime/gpu.hpp"
#include "squall/foreign/registry.hpp"
#include "squall/squall.hpp"

using namespace squall;

namespace {

const Dim I{"i"}, J{"j"};

}  // namespace

extern "C" {

void test_programs(foreign::Registry& programs) {
  programs.add("copy", {"x"}, [](Field x) { return x; });
  programs.add("twice", {"x"}, [](Field x) { return x + x; });
  programs.add("axpy", {"a", "x", "y"}, [](Field a, Field x, Field y) { return a * x + y; });
  programs.add("place", {}, [] { return cast<double>(100 * index(I) + index(J)); });
  programs.add("slope", {"u"}, [](Field u) { return u(I + 1) - 2 * u(J - 1); });
  programs.add("total", {"x"}, [](Field x) { return sum(x); });
  programs.add("choose", {"mask", "a", "b"}, [](Field mask, Field a, Field b) { return where(mask != 0, a, b); });
  programs.add("turn", {"x", "y"}, [](Field x, Field y) { return std::tuple(x + y, x - y); });
  programs.add("around", {"p", "weight", "e2v"},
               [](Field p, Field weight, const Connectivity& e2v) { return sum(weight * p(e2v), e2v.slot); });
  programs.add("first end", {"p", "e2v"}, [](Field p, const Connectivity& e2v) { return p(e2v[1]); });
}

int test_gpu_count() { return gpu_count(); }

/// Memory on the first GPU, which lasts until the end.
void* test_gpu_allocate(std::int64_t bytes) {
  static auto& kept = *new std::vector<Array>();
  kept.push_back(empty(DType::u8, {I.range(0, bytes)}, Device::gpu()));
  current_stream(Device::gpu()).synchronize();
  return kept.back().data<std::uint8_t>();
}

/// Copies on the default stream, which does not wait for `test_gpu_stream`.
void test_gpu_copy(void* destination, const void* source, std::int64_t bytes) {
  runtime::gpu::copy_bytes(Device::gpu(), destination, source, bytes, true);
}

void* test_gpu_stream() {
  static const Stream& stream = *new Stream(Device::gpu());
  return stream.handle();
}

}  // extern "C"
