#pragma once

#include <optional>

#include "nufft/coordinates.hpp"
#include "nufft/linear_map.hpp"

namespace squall::nufft {

/// An FFT between a grid and the modes, which undoes the window. It outlives the points if their layout stays.
struct CorrectedFft {
  CorrectedFft(const Engine& engine, const Layout& for_layout, const ModeAxes& for_modes, int in_flight);

  Layout layout;
  ModeAxes modes;
  int vectors;
  std::unique_ptr<Fourier> fourier;
};

/// A plan with its points: spreading, an FFT and interpolation, or those of them that its type needs.
class Transform final : public LinearMap {
 public:
  /// `fft` is an earlier transform's, or null.
  Transform(const Request& request, const Machine& machine, const Coordinates& points,
            const std::optional<Coordinates>& frequencies, std::shared_ptr<const CorrectedFft> fft);

  const std::shared_ptr<const CorrectedFft>& fft() const { return fft_; }
  Details details() const;

 private:
  /// Points on a grid.
  struct Side {
    Layout layout;
    std::unique_ptr<Points> points;
    const void* factors = nullptr;
    /// Of its grids in scratch memory.
    std::int64_t place = 0;
  };

  void set_periodic(const Machine& machine, const Coordinates& points);
  void set_nested(const Machine& machine, const Coordinates& sources, const Coordinates& frequencies);
  void set_fft(const Layout& layout, const Sizes& modes, bool starts_at_zero);
  void sort(Side& side, const Coordinates& coordinates, const Axes& axes);
  void set_factors(Side& side, FillFactors factors, std::int64_t count);

  void apply_dense(const std::byte* from, std::byte* to, int vectors, bool is_adjoint,
                   std::byte* scratch) const override;
  void apply_nested(const std::byte* from, std::byte* to, int vectors, bool is_adjoint, std::byte* scratch) const;
  void use_on_current_stream() const override;

  /// Only type 3 has the second.
  Side sources_, frequencies_;
  std::shared_ptr<const CorrectedFft> fft_;
  std::int64_t work_place_ = 0;
};

}  // namespace squall::nufft
