// FFTs one axis at a time, on blocks of lines that are gathered into a core's cache for FFTW. Lines that hold only
// zeros, or bins that are no modes, are skipped. Blocks do not depend on the number of threads, so neither do the bits.
#include <algorithm>
#include <complex>

#include "core/shape.hpp"
#include "nufft/cpu/steps.hpp"
#include "runtime/cpu.hpp"
#include "runtime/fftw.hpp"

namespace squall::nufft::cpu {
namespace {

/// Longer 1-D grids are transformed as a matrix, so that threads share the work and it stays in cache.
constexpr std::int64_t max_single_line = 1 << 15;

/// Transforms of one length.
template <class Real>
class Lines {
 public:
  using Cell = Complex<Real>;

  /// Some neighbouring lines.
  struct Block {
    std::int64_t sheet, first, count;
    Cell* cells;
    std::int64_t pitch;

    Cell& at(std::int64_t line, std::int64_t position) const { return cells[line * pitch + position]; }
  };

  Lines(std::int64_t length, std::int64_t per_sheet)
      : length_(length),
        per_sheet_(per_sheet),
        per_block_(std::clamp<std::int64_t>(std::min<std::int64_t>(per_sheet, (1 << 20) / sizeof(Cell) / length), 1,
                                            128 / sizeof(Cell))),
        pitch_(core::round_up(length, 16) + 8),
        fft_(sizeof(Real) == 4 ? DType::c64 : DType::c128, length, per_block_, pitch_) {}

  std::int64_t length() const { return length_; }
  std::int64_t thread_bytes() const {
    return core::round_up(2 * per_block_ * pitch_ * static_cast<std::int64_t>(sizeof(Cell)), 128);
  }

  void run(std::int64_t sheets, int max_threads, std::byte* scratch, const auto& load, const auto& store) const {
    const std::int64_t blocks = core::divide_up(per_sheet_, per_block_);
    const int threads = threads_for(2.0 * static_cast<double>(sheets * per_sheet_ * length_), max_threads);
    // Neighbouring blocks share cache lines and pages.
    const std::int64_t per_task = std::clamp<std::int64_t>(sheets * blocks / (16 * threads), 1, 16);
    runtime::cpu::share_out(core::divide_up(sheets * blocks, per_task), threads, [&](std::int64_t task, int thread) {
      for (std::int64_t number = task * per_task; number < std::min((task + 1) * per_task, sheets * blocks); ++number) {
        const std::int64_t first = number % blocks * per_block_;
        Cell* from = reinterpret_cast<Cell*>(scratch + thread * thread_bytes());
        Block block{number / blocks, first, std::min(per_block_, per_sheet_ - first), from, pitch_};
        load(block);
        std::fill(from + block.count * pitch_, from + per_block_ * pitch_, Cell{});
        fft_.run(from, block.cells += per_block_ * pitch_);
        store(block);
      }
    });
  }

 private:
  std::int64_t length_, per_sheet_, per_block_, pitch_;
  runtime::cpu::Fft fft_;
};

/// Rows that lie a page or more apart are not fetched ahead by the hardware.
template <class Cell>
void fetch_ahead(const Cell* row, std::int64_t stride) {
  constexpr std::int64_t rows_ahead = 12;
  for (const int line : {0, 64, 127})
    __builtin_prefetch(reinterpret_cast<const char*>(row) + rows_ahead * stride * sizeof(Cell) + line);
}

template <class Real>
class PrunedFourier final : public Fourier {
  using Cell = Complex<Real>;
  using Block = typename Lines<Real>::Block;

 public:
  PrunedFourier(const Layout& layout, const ModeAxes& modes)
      : Fourier(Device::cpu()), grid_(layout.grid), modes_(modes) {
    for (int axis = 0; axis < layout.dims; ++axis)
      lines_.emplace_back(grid_.size[axis], axis == 0 ? grid_.size[1] * grid_.size[2] : modes[0].count);
  }

  std::int64_t scratch_bytes() const override {
    return max_threads_ * std::ranges::max(lines_, {}, &Lines<Real>::thread_bytes).thread_bytes();
  }

  void to_modes(void* grids, void* modes, int vectors, int sign, std::byte* scratch) const override {
    for (int axis = 0; axis < std::ssize(lines_); ++axis)
      run_pass<true>(axis, static_cast<Cell*>(grids), static_cast<Cell*>(modes), vectors, sign, scratch);
  }

  void to_grids(const void* modes, void* grids, int vectors, int sign, std::byte* scratch) const override {
    for (int axis = static_cast<int>(lines_.size()) - 1; axis >= 0; --axis)
      run_pass<false>(axis, static_cast<Cell*>(grids), static_cast<Cell*>(const_cast<void*>(modes)), vectors, sign,
                      scratch);
  }

 private:
  /// Where a sheet's lines lie.
  struct Sheet {
    Cell* start;
    std::int64_t along, across;
  };

  /// An axis' modes take the place of its first cells. Those of the last axis are the caller's.
  template <bool ToModes>
  void run_pass(int axis, Cell* grids, Cell* values, int vectors, int sign, std::byte* scratch) const {
    const std::int64_t plane = grid_.pitch * grid_.size[1], length = grid_.size[axis];
    const std::int64_t sheets = axis == 0 ? 1 : axis == 1 ? grid_.size[2] : modes_[1].count;
    const Modes modes = modes_[axis];
    const auto in_grid = [&](const Block& block) {
      Cell* start =
          grids + block.sheet / sheets * grid_.cells() + block.sheet % sheets * (axis == 1 ? plane : grid_.pitch);
      if (axis == 0) return Sheet{start + block.first * grid_.pitch, 1, grid_.pitch};
      return Sheet{start + block.first, axis == 1 ? grid_.pitch : plane, 1};
    };
    const auto in_modes = [&](const Block& block) {
      if (axis + 1 < std::ssize(lines_)) return in_grid(block);
      const std::int64_t along = axis == 0 ? 1 : modes_[0].count * sheets;
      return Sheet{
          values + block.sheet / sheets * along * modes.count + block.sheet % sheets * modes_[0].count + block.first,
          along, 1};
    };
    const auto move_cells = [&](const Block block) {
      const Sheet sheet = in_grid(block);
      for (std::int64_t line = 0; axis == 0 && line < block.count; ++line) {
        Cell *outside = sheet.start + line * sheet.across, *inside = &block.at(line, 0);
        std::copy_n(ToModes ? outside : inside, length, ToModes ? inside : outside);
      }
      for (std::int64_t position = 0; axis > 0 && position < length; ++position) {
        Cell* row = sheet.start + position * sheet.along;
        fetch_ahead(row, sheet.along);
        for (std::int64_t line = 0; line < block.count; ++line)
          (ToModes ? block.at(line, position) : row[line]) = ToModes ? row[line] : block.at(line, position);
      }
    };
    const auto move_modes = [&](const Block block) {
      const Sheet sheet = in_modes(block);
      if (!ToModes) std::fill_n(block.cells, block.count * block.pitch, Cell{});
      for (std::int64_t slot = 0; slot < modes.count; ++slot) {
        const std::int64_t bin = modes.bin_of(slot, length, sign);
        const Real correction = modes.correction<Real>(slot);
        Cell* row = sheet.start + slot * sheet.along;
        if (axis > 0) fetch_ahead(row, sheet.along);
        for (std::int64_t line = 0; line < block.count; ++line) {
          Cell &outside = row[line * sheet.across], &inside = block.at(line, bin);
          (ToModes ? outside : inside) = (ToModes ? inside : outside) * correction;
        }
      }
    };
    if constexpr (ToModes) {
      lines_[axis].run(sheets * vectors, max_threads_, scratch, move_cells, move_modes);
    } else {
      lines_[axis].run(sheets * vectors, max_threads_, scratch, move_modes, move_cells);
    }
  }

  Grid grid_;
  ModeAxes modes_;
  std::vector<Lines<Real>> lines_;
  int max_threads_ = runtime::cpu::thread_count();
};

/// A long line as a matrix with cell j at row j / columns. Transforms down the columns, a twiddle, and transforms along
/// the rows leave bin k at row k % rows and column k / rows.
template <class Real>
class MatrixFourier final : public Fourier {
  using Cell = Complex<Real>;
  using Block = typename Lines<Real>::Block;

 public:
  MatrixFourier(std::int64_t length, const Modes& modes)
      : Fourier(Device::cpu()),
        length_(length),
        rows_(root_of(length)),
        columns_(length / rows_),
        modes_(modes),
        down_(rows_, columns_),
        along_(columns_, rows_) {
    const auto turn = [&](std::int64_t steps) {
      const double angle = two_pi * (static_cast<double>(steps) / static_cast<double>(length));
      return Complex<double>{std::cos(angle), std::sin(angle)};
    };
    for (std::int64_t step = 0; step < fine_steps; ++step) fine_.push_back(turn(step));
    for (std::int64_t step = 0; step < length; step += fine_steps) coarse_.push_back(turn(step));
  }

  std::int64_t scratch_bytes() const override {
    return max_threads_ * std::max(down_.thread_bytes(), along_.thread_bytes());
  }

  void to_modes(void* grids, void* modes, int vectors, int sign, std::byte* scratch) const override {
    Cell *cells = static_cast<Cell*>(grids), *values = static_cast<Cell*>(modes);
    down_.run(
        vectors, max_threads_, scratch, [&](const Block& block) { move_columns<true>(block, cells); },
        [&](const Block& block) { move_columns<false>(block, cells); });
    along_.run(
        vectors, max_threads_, scratch, [&](const Block& block) { move_rows<true>(block, cells); },
        [&](const Block& block) { move_modes<false>(block, values, sign); });
  }

  void to_grids(const void* modes, void* grids, int vectors, int sign, std::byte* scratch) const override {
    Cell *cells = static_cast<Cell*>(grids), *values = static_cast<Cell*>(const_cast<void*>(modes));
    along_.run(
        vectors, max_threads_, scratch, [&](const Block& block) { move_modes<true>(block, values, sign); },
        [&](const Block& block) { move_rows<false>(block, cells); });
    down_.run(
        vectors, max_threads_, scratch, [&](const Block& block) { move_columns<true>(block, cells); },
        [&](const Block& block) { move_columns<false>(block, cells); });
  }

 private:
  static constexpr std::int64_t fine_steps = 512;

  /// The greatest divisor up to the square root.
  static std::int64_t root_of(std::int64_t length) {
    auto root = static_cast<std::int64_t>(std::sqrt(static_cast<double>(length)));
    while (length % root != 0) --root;
    return root;
  }

  template <bool Loads>
  void move_columns(const Block block, Cell* grids) const {
    for (std::int64_t row = 0; row < rows_; ++row) {
      Cell* cells = grids + block.sheet * length_ + row * columns_ + block.first;
      fetch_ahead(cells, columns_);
      for (std::int64_t line = 0; line < block.count; ++line)
        (Loads ? block.at(line, row) : cells[line]) = Loads ? cells[line] : block.at(line, row);
    }
  }

  template <bool Loads>
  void move_rows(const Block block, Cell* grids) const {
    for (std::int64_t line = 0; line < block.count; ++line) {
      const std::int64_t row = block.first + line;
      Cell* cells = grids + block.sheet * length_ + row * columns_;
      const auto turn = [&](std::int64_t column) {
        return coarse_[row * column / fine_steps] * fine_[row * column % fine_steps];
      };
      // One look-up serves a stretch of columns.
      constexpr std::int64_t stretch = 32;
      std::array<Complex<double>, stretch> within{};
      for (std::int64_t column = 0; column < std::min(stretch, columns_); ++column) within[column] = turn(column);
      for (std::int64_t first = 0; first < columns_; first += stretch) {
        const Complex<double> start = turn(first);
        for (std::int64_t column = first; column < std::min(first + stretch, columns_); ++column) {
          const Complex<double> twiddle = start * within[column - first];
          (Loads ? block.at(line, column) : cells[column]) =
              (Loads ? cells[column] : block.at(line, column)) *
              Cell{static_cast<Real>(twiddle.re), static_cast<Real>(twiddle.im)};
        }
      }
    }
  }

  template <bool Loads>
  void move_modes(const Block block, Cell* all_values, int sign) const {
    const Modes modes = modes_;
    Cell* values = all_values + block.sheet * modes.count;
    for (std::int64_t column = 0; column < columns_; ++column) {
      if (const std::int64_t ahead = modes.slot_of((block.first + (column + 8) * rows_) % length_, length_, sign);
          ahead >= 0) {
        for (const std::int64_t line : {std::int64_t{0}, block.count / 2, block.count})
          __builtin_prefetch(values + ahead + sign * line);
        const std::int64_t size = std::abs(modes.mode_at(ahead));
        if (modes.corrections != nullptr) __builtin_prefetch(static_cast<const Real*>(modes.corrections) + size);
      }
      for (std::int64_t line = 0; line < block.count; ++line) {
        const std::int64_t slot = modes.slot_of(block.first + line + column * rows_, length_, sign);
        if (Loads) block.at(line, column) = slot < 0 ? Cell{} : values[slot] * modes.correction<Real>(slot);
        if (!Loads && slot >= 0) values[slot] = block.at(line, column) * modes.correction<Real>(slot);
      }
    }
  }

  std::int64_t length_, rows_, columns_;
  Modes modes_;
  Lines<Real> down_, along_;
  std::vector<Complex<double>> fine_, coarse_;
  int max_threads_ = runtime::cpu::thread_count();
};

template <class Real>
std::unique_ptr<Fourier> plan_as(const Layout& layout, const ModeAxes& modes) {
  if (layout.dims == 1 && layout.grid.size[0] > max_single_line)
    return std::make_unique<MatrixFourier<Real>>(layout.grid.size[0], modes[0]);
  return std::make_unique<PrunedFourier<Real>>(layout, modes);
}

}  // namespace

std::unique_ptr<Fourier> plan_fft(const Layout& layout, const ModeAxes& modes) {
  return layout.is_single ? plan_as<float>(layout, modes) : plan_as<double>(layout, modes);
}

}  // namespace squall::nufft::cpu
