#pragma once

#include <string>
#include <vector>

#include "squall/squall.hpp"

namespace squall::bench {

struct NufftCase {
  enum class Spread : std::uint8_t { uniform, clustered, one_cell, radial };

  std::string name;
  int type;
  /// For type 3, the frequencies are as many as the points and lie within half of these.
  std::vector<std::int64_t> modes;
  std::int64_t points;
  DType dtype;
  Spread spread = Spread::uniform;
  int vectors = 1;

  double tolerance() const { return dtype == DType::c64 ? 1e-5 : 1e-10; }
  int sign() const { return type == 2 ? -1 : 1; }
};

std::vector<NufftCase> nufft_cases();

/// A case's arrays on a device, and some of its results by direct sums.
class NufftData {
 public:
  NufftData(const NufftCase& test, Device device);

  /// The relative l2 error of `output` at those results.
  double error() const;

  /// Three each, of which absent ones are unassigned.
  std::vector<Array> points, frequencies;
  Array input, output;

 private:
  std::vector<std::int64_t> samples_;
  Array wanted_;
};

}  // namespace squall::bench
