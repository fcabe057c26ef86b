#include <algorithm>
#include <cmath>

#include "workload.hpp"

namespace squall::bench {
namespace {

Array make_array(const Grid& grid, DType dtype, std::array<int, 3> halo, Device device) {
  const Range i = I.range(-halo[0], grid.ni + halo[0]);
  const Range j = J.range(-halo[1], grid.nj + halo[1]);
  const Range k = K.range(-halo[2], grid.nk + halo[2]);
  if (grid.storage == Storage::levels_fastest) return empty(dtype, {j, i, k}, device);
  return empty(dtype, {k, j, i}, device, grid.storage == Storage::aligned ? Padding::aligned_rows : Padding::none);
}

Array make_output(const Case& test, DType dtype, Device device) {
  Grid grid = test.grid;
  switch (test.workload->output) {
    case Output::total: return empty(dtype, {}, device);
    case Output::surface: return empty(dtype, {J.range(0, grid.nj), I.range(0, grid.ni)}, device);
    case Output::transposed:
      grid.storage = grid.storage == Storage::levels_fastest ? Storage::dense : Storage::levels_fastest;
      break;
    default: break;
  }
  return make_array(grid, dtype, {}, device);
}

Range range_along(const Array& array, Dim dim) { return array.has(dim) ? array.range(dim) : dim.range(0, 1); }
std::int64_t stride_along(const Array& array, Dim dim) { return array.has(dim) ? array.stride(dim) : 0; }

}  // namespace

double noise(std::uint64_t field, std::int64_t i, std::int64_t j, std::int64_t k) {
  std::uint64_t bits = field << 56 ^ static_cast<std::uint64_t>((k + 64) << 40 ^ (j + 64) << 20 ^ (i + 64));
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

Values::Values(const Array& array) : strides_{stride_along(array, I), stride_along(array, J), stride_along(array, K)} {
  if (array.dtype() == DType::f32) {
    single_ = array.data<float>();
  } else {
    double_ = array.data<double>();
  }
  origin_ = -offset(range_along(array, I).begin, range_along(array, J).begin, range_along(array, K).begin);
}

Arrays make_inputs(const Case& test) {
  Arrays arrays;
  for (const Input& input : test.workload->inputs) {
    const Array& array = arrays.emplace_back(make_array(test.grid, test.dtype, input.halo, Device::cpu()));
    const Values values(array);
    const Range along_i = array.range(I), along_j = array.range(J), along_k = array.range(K);
#pragma omp parallel for
    for (std::int64_t j = along_j.begin; j < along_j.end; ++j) {
      for (std::int64_t k = along_k.begin; k < along_k.end; ++k) {
        for (std::int64_t i = along_i.begin; i < along_i.end; ++i) {
          values.set(i, j, k, input.low + (input.high - input.low) * noise(arrays.size(), i, j, k));
        }
      }
    }
  }
  return arrays;
}

Placed::Placed(const Case& test, const Arrays& host_inputs, Device device) {
  const Workload& workload = *test.workload;
  const auto place = [&](std::size_t input) {
    Array array = make_array(test.grid, test.dtype, workload.inputs[input].halo, device);
    copy(array, host_inputs[input]);
    return array;
  };
  for (std::size_t input = 0; input < host_inputs.size(); ++input) inputs.push_back(place(input));
  if (workload.overwrites >= 0) {
    original_ = place(workload.overwrites);
    outputs.push_back(inputs[workload.overwrites]);
  }
  while (std::ssize(outputs) < workload.outputs) {
    outputs.push_back(make_output(test, test.dtype, device));
    fill(outputs.back(), std::nan(""));  // a point that is never written then fails the check
  }
}

void Placed::restore() const {
  if (original_.size() > 0) copy(outputs.front(), original_);
}

Arrays compute_reference(const Case& test, const Arrays& host_inputs) {
  Arrays outputs(test.workload->outputs);
  for (Array& output : outputs) output = make_output(test, DType::f64, Device::cpu());
  const auto values_of = [](const Arrays& arrays) { return std::vector<Values>(arrays.begin(), arrays.end()); };
  test.workload->reference(test.grid, values_of(host_inputs), values_of(outputs));
  return outputs;
}

bool agrees(const Arrays& results, const Arrays& reference, bool is_exact) {
  for (std::size_t output = 0; output < reference.size(); ++output) {
    const Array result = results[output].to("cpu");
    const Values got(result), wanted(reference[output]);
    const std::int64_t ni = range_along(reference[output], I).end, nj = range_along(reference[output], J).end,
                       nk = range_along(reference[output], K).end;
    double largest = 0, worst = 0;
#pragma omp parallel for reduction(max : largest, worst)
    for (std::int64_t j = 0; j < nj; ++j) {
      for (std::int64_t k = 0; k < nk; ++k) {
        for (std::int64_t i = 0; i < ni; ++i) {
          const double error = std::abs(got(i, j, k) - wanted(i, j, k));
          largest = std::max(largest, std::abs(wanted(i, j, k)));
          worst = std::max(worst, std::isfinite(error) ? error : HUGE_VAL);
        }
      }
    }
    if (!std::isfinite(worst) || worst > (is_exact ? 0 : tolerance_of(result.dtype())) * largest) return false;
  }
  return true;
}

}  // namespace squall::bench
