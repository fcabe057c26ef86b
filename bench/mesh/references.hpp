#pragma once

#include "workload.hpp"

namespace squall::bench {

/// The elements of a real host array on a mesh, as f64. Its parts are the components of a vector, or slots.
class MeshValues {
 public:
  explicit MeshValues(const Array& array);
  double operator()(std::int64_t element, std::int64_t level = 0, std::int64_t part = 0) const {
    const std::int64_t at = offset(element, level, part);
    return single_ != nullptr ? single_[at] : double_[at];
  }
  void set(std::int64_t element, std::int64_t level, std::int64_t part, double value) const;

  std::int64_t elements = 1, levels = 1, parts = 1;

 private:
  std::int64_t offset(std::int64_t element, std::int64_t level, std::int64_t part) const {
    return element * element_stride_ + level * level_stride_ + part * part_stride_;
  }
  const float* single_ = nullptr;
  const double* double_ = nullptr;
  std::int64_t element_stride_ = 0, level_stride_ = 0, part_stride_ = 0;
};

/// Plain loops in f64 over one level, which share no code with Squall's programs.
namespace reference {

std::vector<double> nabla(const mesh::Mesh& mesh, const Arrays& inputs, std::int64_t level, std::int64_t component);
std::vector<double> biharmonic(const mesh::Mesh& mesh, const Array& input, std::int64_t level);

}  // namespace reference
}  // namespace squall::bench
