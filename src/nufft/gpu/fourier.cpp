#include <algorithm>
#include <complex>
#include <cstring>

#include "core/shape.hpp"
#include "nufft/gpu/code.hpp"
#include "nufft/gpu/steps.hpp"
#include "nufft/kernels/arguments.hpp"
#include "nufft/lengths.hpp"
#include "runtime/cufft.hpp"

namespace squall::nufft::gpu {
namespace {

/// The tables of all passes, gathered on the host for one upload. Until then, pointers into them are offsets.
class Tables {
 public:
  template <class T>
  std::int64_t add(const std::vector<T>& values) {
    const auto size = static_cast<std::int64_t>(values.size() * sizeof(T));
    const std::int64_t place = parts_.add(size);
    bytes_.resize(parts_.bytes());
    std::memcpy(bytes_.data() + place, values.data(), size);
    return place;
  }

  const std::byte* upload(Holding& holding) const { return holding.upload(bytes_.data(), parts_.bytes()); }

 private:
  Parts parts_;
  std::vector<std::byte> bytes_;
};

/// The tables of one axis.
struct AxisTables {
  struct Stage {
    int radix, span;
    std::int64_t places, twiddles;
  };

  AxisTables(int length, const Modes& modes, bool is_single, Tables& tables) {
    const std::vector<int> radices = radices_of(length);
    // A spare row after each stretch of the first stage keeps neighbouring bins in different banks.
    const int stretch = length / radices[0];
    const auto row_of = [&](int position) { return position + position / stretch; };
    std::vector<int> bins{0};
    int span = length;
    for (const int radix : radices) {
      const int whole = std::exchange(span, span / radix);
      std::vector<unsigned> places(length / radix);
      for (int butterfly = 0; butterfly < length / radix; ++butterfly)
        places[butterfly] = row_of(butterfly / span * whole + butterfly % span) | butterfly % span * (radix - 1) << 16;
      std::vector<std::complex<double>> twiddles;
      for (int n = 0; n < span * radix; ++n) {
        if (n % radix > 0)
          twiddles.push_back(
              std::polar(1.0, two_pi * (n / radix * (n % radix)) / whole));  // NOLINT(bugprone-integer-division)
      }
      stages.push_back({radix, span, tables.add(places),
                        is_single ? tables.add(std::vector<std::complex<float>>(twiddles.begin(), twiddles.end()))
                                  : tables.add(twiddles)});
      std::vector<int> finer;
      for (const int bin : bins) {
        for (int digit = 0; digit < radix; ++digit) finer.push_back(bin + digit * (length / whole));
      }
      bins = finer;
    }
    for (const int sign : {-1, 1}) {
      std::vector<int> slot_at(length), row_at(std::max(modes.count, 1L));
      for (int position = 0; position < length; ++position) {
        const auto slot = slot_at[position] = static_cast<int>(modes.slot_of(bins[position], length, sign));
        if (slot >= 0) row_at[slot] = row_of(position);
      }
      slots[sign > 0 ? 1 : 0] = tables.add(slot_at);
      rows[sign > 0 ? 1 : 0] = tables.add(row_at);
    }
  }

  std::vector<Stage> stages;
  /// By whether the sign is positive.
  std::array<std::int64_t, 2> slots{}, rows{};
};

class PrunedFourier final : public Fourier {
 public:
  PrunedFourier(Device device, const Layout& layout, const ModeAxes& modes)
      : Fourier(device),
        kernels_(Kernels::of(device, {Kind::Job::fft, layout.is_single})),
        machine_(machine_of(device)),
        layout_(layout),
        modes_(modes) {
    Tables tables;
    for (int axis = 0; axis < layout.dims; ++axis)
      axes_.emplace_back(static_cast<int>(layout.grid.size[axis]), modes[axis], layout.is_single, tables);
    tables_ = tables.upload(holding);
  }

  std::int64_t scratch_bytes() const override { return 0; }

  // Along x, lines must be turned round, so that pass runs where the data is smallest.
  void to_modes(void* grids, void* modes, int vectors, int sign, std::byte*) const override {
    for (int step = 1; step <= layout_.dims; ++step) run_pass(step % layout_.dims, true, grids, modes, vectors, sign);
  }

  void to_grids(const void* modes, void* grids, int vectors, int sign, std::byte*) const override {
    for (int step = layout_.dims; step > 0; --step)
      run_pass(step % layout_.dims, false, grids, const_cast<void*>(modes), vectors, sign);
  }

 private:
  void run_pass(int axis, bool is_to_modes, void* grids, void* values, int vectors, int sign) const {
    const Grid& grid = layout_.grid;
    const AxisTables& own = axes_[axis];
    FftPass pass{};
    pass.length = static_cast<int>(grid.size[axis]);
    for (const auto& [radix, span, places, twiddles] : own.stages) {
      const int step = pass.stage_count == 0 ? span + 1 : span;
      pass.stages[pass.stage_count++] = {radix, pass.length / radix, step,
                                         reinterpret_cast<const unsigned*>(tables_ + places), tables_ + twiddles};
    }
    pass.slots = reinterpret_cast<const int*>(tables_ + own.slots[sign > 0 ? 1 : 0]);
    pass.rows = reinterpret_cast<const int*>(tables_ + own.rows[sign > 0 ? 1 : 0]);
    pass.grid = grid;
    std::ranges::copy(modes_, pass.modes);
    const std::int64_t plane = grid.pitch * grid.size[1];
    pass.stride = axis == 1 ? grid.pitch : plane;
    pass.sheet_stride = axis == 1 ? plane : grid.pitch;
    pass.sheets = axis == 1 ? grid.size[2] : modes_[1].count;
    pass.vectors = vectors;
    pass.grids = grids;
    pass.values = values;
    const char* name = axis == 0 ? (is_to_modes ? "rows_to_modes" : "rows_to_cells")
                                 : (is_to_modes ? "columns_to_modes" : "columns_to_cells");
    const runtime::gpu::Launch shape = choose_shape(pass, axis);
    kernels_.launch(name, shape, &pass);
  }

  /// Takes rows of 128 bytes, or down to 32 if several blocks must fit on a multiprocessor or the device is not full.
  runtime::gpu::Launch choose_shape(FftPass& pass, int axis) const {
    const int blocks_per_multiprocessor = axis == 0 ? 6 : 3;
    const std::int64_t rows = modes_[1].count * modes_[2].count * pass.vectors;
    runtime::gpu::Launch shape;
    for (pass.line_bits = layout_.is_single ? 4 : 3;; --pass.line_bits) {
      const std::int64_t lines = 1 << pass.line_bits;
      shape.shared_bytes =
          (pass.length + pass.stages[0].radix) * (axis == 0 ? lines | 1 : lines) * layout_.cell_bytes();
      shape.blocks = axis == 0 ? core::divide_up(rows, lines)
                               : core::divide_up(pass.grid.size[0], lines) * pass.sheets * pass.vectors;
      // Each thread has two butterflies of a stage, or one if blocks are few or, as along x in f64, small.
      const bool fills = shape.blocks >= 2 * machine_.multiprocessors;
      shape.threads = static_cast<int>(std::clamp<std::int64_t>(
          core::round_up(pass.length * lines / (fills && (layout_.is_single || axis > 0) ? 16 : 8), 32), 64,
          max_fft_threads(layout_.cell_bytes() / 2)));
      const bool fits = shape.shared_bytes <= machine_.shared_bytes / blocks_per_multiprocessor - 1024;
      if ((fits && fills) || lines == 1 || (lines * layout_.cell_bytes() <= 32 && (axis > 0 || fills))) return shape;
    }
  }

  const Kernels& kernels_;
  Machine machine_;
  Layout layout_;
  ModeAxes modes_;
  std::vector<AxisTables> axes_;
  const std::byte* tables_ = nullptr;
};

class WholeFourier final : public Fourier {
 public:
  WholeFourier(Device device, const Layout& layout, const ModeAxes& modes, int vectors)
      : Fourier(device),
        device_(device),
        kernels_(Kernels::of(device, {Kind::Job::general, layout.is_single})),
        resampling_{layout.grid, {modes[0], modes[1], modes[2]}, 0, nullptr, nullptr},
        fft_(device, layout.is_single ? DType::c64 : DType::c128,
             {std::reverse_iterator(layout.grid.size + layout.dims), std::reverse_iterator(layout.grid.size + 0)},
             layout.grid.pitch, vectors) {}

  std::int64_t scratch_bytes() const override { return fft_.work_bytes(); }

  // A short last batch is transformed with what lies behind it, which nothing reads.
  void to_modes(void* grids, void* modes, int vectors, int sign, std::byte* scratch) const override {
    fft_.run(grids, scratch, *runtime::gpu::current_queue(device_));
    const Modes* axes = resampling_.modes;
    resample("crop", axes[0].count * axes[1].count * axes[2].count * vectors, grids, modes, sign);
  }

  void to_grids(const void* modes, void* grids, int vectors, int sign, std::byte* scratch) const override {
    resample("pad", resampling_.grid.cells() * vectors, grids, const_cast<void*>(modes), sign);
    fft_.run(grids, scratch, *runtime::gpu::current_queue(device_));
  }

 private:
  void resample(std::string_view name, std::int64_t count, void* grids, void* modes, int sign) const {
    Resample arguments = resampling_;
    arguments.sign = sign, arguments.grids = grids, arguments.values = modes;
    kernels_.launch(name, for_elements(count), &arguments, &count);
  }

  Device device_;
  const Kernels& kernels_;
  Resample resampling_;
  runtime::gpu::Fft fft_;
};

}  // namespace

std::unique_ptr<Fourier> plan_fft(Device device, const Layout& layout, const ModeAxes& modes, int vectors) {
  if (has_pruned_fft(machine_of(device), layout)) return std::make_unique<PrunedFourier>(device, layout, modes);
  return std::make_unique<WholeFourier>(device, layout, modes, vectors);
}

}  // namespace squall::nufft::gpu
