#pragma once

#include <string_view>
#include <vector>

#include "nufft/engine.hpp"
#include "runtime/scratch.hpp"

namespace squall::nufft {

/// A linear map of batches of complex arrays. This class takes arrays as callers have them, and gives its subclass a
/// few dense vectors at a time.
class LinearMap {
 public:
  virtual ~LinearMap() = default;

  /// Without `out`, it makes a new array. `name` starts error messages.
  Array apply(std::string_view name, const Array& data, const Array* out, bool is_adjoint) const;
  Device device() const { return engine_.device; }
  void release_scratch() const { pool_.release(); }

 protected:
  LinearMap(const Request& request, Device device);

  virtual void apply_dense(const std::byte* from, std::byte* to, int vectors, bool is_adjoint,
                           std::byte* scratch) const = 0;
  virtual void use_on_current_stream() const = 0;

  const Request request_;
  const Engine& engine_;
  /// The ranges of one vector, before and after the map.
  std::vector<Range> domain_, image_;
  int in_flight_ = 1;
  std::int64_t scratch_bytes_ = 0, adjoint_scratch_bytes_ = 0;

 private:
  void check(std::string_view name, std::string_view role, const Array& array, const std::vector<Range>& ranges) const;

  mutable runtime::ScratchPool pool_;
};

/// The ranges of a request's modes, on dimensions called x, y and z.
std::vector<Range> mode_ranges(const Request& request);

}  // namespace squall::nufft
