#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "column/libraries.hpp"
#include "runtime/cuda/library.hpp"
#include "runtime/gpu.hpp"

namespace squall::bench {
namespace {

namespace gpu = runtime::gpu;

void check(cusparseStatus_t status, std::string_view action) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    throw DeviceError(fmt::format("cuSPARSE gave error {} while {}", static_cast<int>(status), action));
}

#define SQUALL_CUSPARSE(name) find<decltype(name)>(#name)

class Cusparse {
 public:
  explicit Cusparse(Device device)
      : device_(device), library_("cuSPARSE", fmt::format("libcusparse.so.{}", CUSPARSE_VER_MAJOR)) {
    if (!library_.is_loaded()) throw DeviceError(library_.problem());
    cusparseHandle_t made = nullptr;
    gpu::outside_capture(device, [&] { check(SQUALL_CUSPARSE(cusparseCreate)(&made), "starting"); });
    handle_.reset(made, SQUALL_CUSPARSE(cusparseDestroy));
  }

  void solve(const Tridiagonals& systems) {
    if (systems.x.stride(I) != 1) throw ArgumentError("gtsvInterleavedBatch needs columns fastest");
    auto* const stream = static_cast<cudaStream_t>(current_stream(device_).handle());
    check(SQUALL_CUSPARSE(cusparseSetStream)(handle_.get(), stream), "choosing a stream");
    if (systems.x.dtype() == DType::f32) {
      solve<float>(SQUALL_CUSPARSE(cusparseSgtsvInterleavedBatch_bufferSizeExt),
                   SQUALL_CUSPARSE(cusparseSgtsvInterleavedBatch), systems);
    } else {
      solve<double>(SQUALL_CUSPARSE(cusparseDgtsvInterleavedBatch_bufferSizeExt),
                    SQUALL_CUSPARSE(cusparseDgtsvInterleavedBatch), systems);
    }
  }

 private:
  template <class Function>
  Function* find(const char* name) const {
    void* symbol = library_.symbol(name);
    if (symbol == nullptr) throw DeviceError(fmt::format("the cuSPARSE that was found lacks {}", name));
    return reinterpret_cast<Function*>(symbol);
  }

  template <class Real>
  void solve(auto* buffer_size, auto* gtsv, const Tridiagonals& systems) {
    constexpr int thomas = 0;
    const int levels = static_cast<int>(systems.x.range(K).end), columns = static_cast<int>(systems.x.range(I).end);
    Real *lower = systems.bands[0].data<Real>(), *main = systems.bands[1].data<Real>(),
         *upper = systems.bands[2].data<Real>(), *x = systems.x.data<Real>();
    std::size_t bytes = 0;
    check(buffer_size(handle_.get(), thomas, levels, lower, main, upper, x, columns, &bytes), "sizing its buffer");
    // The buffer must not be null, and must lie on a 128-byte boundary.
    const auto needed = static_cast<std::int64_t>(std::max<std::size_t>(bytes, 128));
    if (buffer_bytes_ < needed) {
      buffer_ = empty(DType::u8, {I.range(0, needed)}, device_, Padding::aligned_rows);
      buffer_bytes_ = needed;
    }
    gpu::outside_capture(device_, [&] {
      check(gtsv(handle_.get(), thomas, levels, lower, main, upper, x, columns, buffer_.data<std::uint8_t>()),
            "solving");
    });
  }

  Device device_;
  gpu::SharedLibrary library_;
  std::shared_ptr<cusparseContext> handle_;
  Array buffer_;
  std::int64_t buffer_bytes_ = 0;
};

}  // namespace

BandSolver load_cusparse(Device device) {
  return [library = std::make_shared<Cusparse>(device)](const Tridiagonals& systems) { library->solve(systems); };
}

}  // namespace squall::bench
