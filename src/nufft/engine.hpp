// The steps of a NUFFT that each kind of device does in its own way. All memory is the device's. Values, modes and
// grids are dense and complex, with one vector after another.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "core/memory.hpp"
#include "nufft/layout.hpp"

namespace squall::nufft {

/// Memory that a plan keeps.
class Holding {
 public:
  explicit Holding(Device device) : device_(device) {}

  std::byte* allocate(std::int64_t bytes);
  /// A copy of host memory.
  std::byte* upload(const void* data, std::int64_t bytes);
  void take_over(Holding other);
  void use_on_current_stream() const;
  std::int64_t bytes() const { return bytes_; }

 private:
  Device device_;
  std::vector<std::shared_ptr<core::Memory>> blocks_;
  std::int64_t bytes_ = 0;
};

/// Lays parts out in one block, each on a line of its own.
class Parts {
 public:
  /// Returns its offset.
  std::int64_t add(std::int64_t part_bytes);
  std::int64_t bytes() const { return bytes_; }

 private:
  std::int64_t bytes_ = 0;
};

/// Null, or a complex number for each sorted point, by which its values are multiplied.
struct Factors {
  const void* values = nullptr;
  bool conjugates = false;
};

/// What points are sorted for.
struct Usage {
  /// Those in flight.
  int vectors;
  /// Promises that `Points::order` is not needed, and lets spreading be a little slower.
  bool mostly_interpolates;
};

/// Points sorted for a layout.
class Points {
 public:
  explicit Points(Device device) : holding(device) {}
  virtual ~Points() = default;

  /// The caller's index of each sorted point, as FillFactors reads it.
  virtual const void* order() const = 0;
  virtual std::int64_t scratch_bytes(int vectors, bool spreads) const = 0;
  virtual std::string method(bool spreads) const = 0;

  /// Sets every cell of the grids.
  virtual void spread(const void* values, Factors factors, void* grids, int vectors, std::byte* scratch) const = 0;
  virtual void interpolate(const void* grids, Factors factors, void* values, int vectors, std::byte* scratch) const = 0;

  Holding holding;
};

using ModeAxes = std::array<Modes, 3>;

/// The FFT between grids and their lowest modes, times the modes' corrections.
class Fourier {
 public:
  explicit Fourier(Device device) : holding(device) {}
  virtual ~Fourier() = default;

  virtual std::int64_t scratch_bytes() const = 0;
  /// Destroys the grids.
  virtual void to_modes(void* grids, void* modes, int vectors, int sign, std::byte* scratch) const = 0;
  virtual void to_grids(const void* modes, void* grids, int vectors, int sign, std::byte* scratch) const = 0;

  Holding holding;
};

using Operation = std::variant<FillCorrections, FillFactors, Repack, Fold, Unfold, Filter, KeepRealParts>;

/// A coordinate that is not finite makes both infinite.
struct Extent {
  double least, greatest;
};

/// One device in one precision. It lives for good.
class Engine {
 public:
  static const Engine& of(Device device, bool is_single);

  Engine(Device where, bool has_single_precision) : device(where), is_single(has_single_precision) {}
  virtual ~Engine() = default;

  virtual void for_each(const Operation& operation, std::int64_t count) const = 0;
  virtual Extent extent(const Axis& axis, std::int64_t count) const = 0;
  /// Null if a coordinate is not finite.
  virtual std::unique_ptr<Points> sort(const Layout& layout, const Axes& axes, std::int64_t count,
                                       Usage usage) const = 0;
  virtual std::unique_ptr<Fourier> plan_fft(const Layout& layout, const ModeAxes& modes, int vectors) const = 0;

  const Device device;
  const bool is_single;
};

namespace cpu {
std::unique_ptr<Engine> make_engine(bool is_single);
}
namespace gpu {
std::unique_ptr<Engine> make_engine(Device device, bool is_single);
}

}  // namespace squall::nufft
