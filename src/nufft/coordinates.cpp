#include "nufft/coordinates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "nufft/linear_map.hpp"

namespace squall::nufft {

Coordinates::Coordinates(const Request& request, std::vector<Array> arrays, std::string_view names, Device device)
    : arrays_(std::move(arrays)), names_(names) {
  arrays_.resize(3);
  for (int axis = 0; axis < 3; ++axis) {
    const Array& array = arrays_[axis];
    const auto refuse = [&](const std::string& problem) {
      throw ArgumentError(fmt::format("{} {}", names[axis], problem));
    };
    if (core::is_assigned(array) != (axis < request.dims))
      refuse(fmt::format("{}, but the transform is {}-D", core::is_assigned(array) ? "was given" : "is missing",
                         request.dims));
    if (!core::is_assigned(array)) continue;
    if (array.rank() != 1) refuse(fmt::format("has {} dimensions, but must have one", array.rank()));
    if (array.dtype() != request.real()) {
      refuse(fmt::format("holds {}, but a plan for {} takes {}", name_of(array.dtype()), name_of(request.complex()),
                         name_of(request.real())));
    }
    if (array.device() != device) refuse(fmt::format("is on {}, but x is on {}", array.device().name(), device.name()));
    if (array.size() != count()) refuse(fmt::format("has {} points, but {} has {}", array.size(), names[0], count()));
  }
  arrays_.resize(request.dims);
  if (device.is_gpu() && count() > std::numeric_limits<std::int32_t>::max())
    throw TooLarge(fmt::format("{} has {} points, but a GPU takes at most 2^31 - 1. Split them.", names[0], count()));
}

Axes Coordinates::axes() const {
  Axes axes;
  for (std::size_t axis = 0; axis < arrays_.size(); ++axis) {
    const Array& array = arrays_[arrays_.size() - 1 - axis];
    core::ArrayAccess::memory(array)->use_on_current_stream();
    axes.along[axis].values = core::ArrayAccess::data(array);
    axes.along[axis].stride = array.strides()[0];
  }
  return axes;
}

void Coordinates::refuse_first_that_is_not_finite() const {
  for (std::size_t axis = 0; axis < arrays_.size(); ++axis) {
    const auto search = [&](const auto& values) {
      const auto found = std::ranges::find_if_not(values, is_finite);
      if (found == values.end()) return;
      throw Refusal(Refusal::Cause::coordinate,
                    fmt::format("{}[{}] is {}, but coordinates must be finite", names_[axis],
                                range().begin + (found - values.begin()), *found));
    };
    arrays_[axis].dtype() == DType::f32 ? search(arrays_[axis].to_vector<float>())
                                        : search(arrays_[axis].to_vector<double>());
  }
  throw Refusal(Refusal::Cause::coordinate, "the coordinates changed while they were read");
}

}  // namespace squall::nufft
