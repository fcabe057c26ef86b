// One definition of each case serves the benchmark, the peers and the tests.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "squall/squall.hpp"

namespace squall::bench {

inline const Dim I{"i"}, J{"j"}, K{"k"};

enum class Storage {
  aligned,         ///< i fastest, with index 0 of each row on a 128-byte boundary
  dense,           ///< i fastest, without padding
  levels_fastest,  ///< k fastest, then i, without padding
};

struct Grid {
  std::int64_t ni, nj, nk;
  Storage storage;
  std::int64_t points() const { return ni * nj * nk; }
};

struct Input {
  /// Values are uniform between these.
  double low = 0, high = 1;
  /// Along i, j and k.
  std::array<int, 3> halo{};
};

/// The elements of a real host array on some of k, j and i, as f64.
class Values {
 public:
  explicit Values(const Array& array);
  double operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return single_ != nullptr ? single_[offset(i, j, k)] : double_[offset(i, j, k)];
  }
  void set(std::int64_t i, std::int64_t j, std::int64_t k, double value) const {
    if (single_ != nullptr) {
      single_[offset(i, j, k)] = static_cast<float>(value);
    } else {
      double_[offset(i, j, k)] = value;
    }
  }

 private:
  std::int64_t offset(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return origin_ + i * strides_[0] + j * strides_[1] + k * strides_[2];
  }
  float* single_ = nullptr;
  double* double_ = nullptr;
  std::int64_t origin_ = 0;
  std::array<std::int64_t, 3> strides_{};
};

using Arrays = std::vector<Array>;

struct Runner {
  std::function<void(const Arrays& outputs, const Arrays& inputs)> run;
  std::function<Explanation(const Arrays& outputs, const Arrays& inputs)> explain;
};

enum class Output {
  like_inputs,
  transposed,  ///< with levels fastest if the inputs have i fastest, and the other way round
  surface,     ///< without k
  total,       ///< without dimensions
};

struct Workload {
  std::string name;
  std::vector<Input> inputs;
  int outputs = 1;
  Output output = Output::like_inputs;
  /// Whether the result must equal the reference, since nothing is rounded.
  bool is_exact = false;
  /// The input that is also the first output, or -1.
  int overwrites = -1;
  /// The arithmetic that a point needs if nothing is computed twice, with a division or a choice counted as one.
  int operations = 0;
  /// Makes a new program, which has compiled nothing yet.
  Runner (*make_runner)() = nullptr;
  /// Plain loops in f64 that share no code with Squall.
  void (*reference)(const Grid& grid, const std::vector<Values>& inputs, const std::vector<Values>& outputs) = nullptr;
};

const std::vector<Workload>& workloads();

struct Case {
  std::string name;
  const Workload* workload;
  Grid grid;
  DType dtype;
  /// What the scheduler is told, as `parse_choices` reads it.
  std::string choices{};

  /// Each field once, without halos.
  std::int64_t least_bytes() const {
    const std::int64_t written = workload->output == Output::total     ? 1
                                 : workload->output == Output::surface ? grid.ni * grid.nj
                                                                       : grid.points();
    return (std::ssize(workload->inputs) * grid.points() + workload->outputs * written) * size_of(dtype);
  }
};

std::vector<Case> all_cases();

/// A hash in [0, 1) of indices, each from -64 to 2^20 - 65.
double noise(std::uint64_t field, std::int64_t i, std::int64_t j, std::int64_t k);

/// Random values that depend on the indices alone, and so are the same in every storage.
Arrays make_inputs(const Case& test);

/// The arrays of a case on a device, in the case's storage.
struct Placed {
  Placed(const Case& test, const Arrays& host_inputs, Device device);
  /// Puts back an input that a run has overwritten.
  void restore() const;

  Arrays inputs, outputs;

 private:
  Array original_;
};

Arrays compute_reference(const Case& test, const Arrays& host_inputs);

/// The error that a result may have, as a share of the reference's largest value.
inline double tolerance_of(DType dtype) { return dtype == DType::f32 ? 1e-5 : 1e-12; }

/// Whether every point agrees: exactly, or to the tolerance.
bool agrees(const Arrays& results, const Arrays& reference, bool is_exact = false);

}  // namespace squall::bench
