#include "nufft/window.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <map>
#include <numbers>
#include <utility>

#include "core/fork.hpp"

namespace squall::nufft {
namespace {

using Precise = long double;
constexpr Precise pi = std::numbers::pi_v<Precise>;

/// The prolate function on [-1, 1], as a series of even Legendre polynomials. Its coefficients are the lowest
/// eigenvector of a tridiagonal matrix (Xiao, Rokhlin and Yarvin, Inverse Problems 17, 2001).
class Prolate {
 public:
  explicit Prolate(Precise bandwidth) {
    const Precise square = bandwidth * bandwidth;
    std::array<Precise, terms> pivots{}, beside{};
    for (int n = 0; n < terms; ++n) {
      const Precise k = 2 * n;
      beside[n] = square * (k + 1) * (k + 2) / ((2 * k + 3) * std::sqrt((2 * k + 1) * (2 * k + 5)));
      pivots[n] = k * (k + 1) + square * (2 * k * (k + 1) - 1) / ((2 * k + 3) * (2 * k - 1));
      if (n > 0) pivots[n] -= beside[n - 1] * beside[n - 1] / pivots[n - 1];
    }
    // The next eigenvalue is over four times the lowest, so inverse iteration gains two bits a step.
    series_[0] = 1;
    for (int step = 0; step < 36; ++step) {
      for (int n = 1; n < terms; ++n) series_[n] -= beside[n - 1] / pivots[n - 1] * series_[n - 1];
      for (int n = terms - 1; n >= 0; --n)
        series_[n] = (series_[n] - (n + 1 < terms ? beside[n] * series_[n + 1] : 0)) / pivots[n];
    }
    const Precise integral = 2 * series_[0];
    for (int n = 0; n < terms; ++n) series_[n] *= std::sqrt(Precise(4 * n + 1)) / integral;
  }

  /// Its integral is 1.
  Precise operator()(Precise x) const {
    Precise before = 0, legendre = 1, sum = 0;
    for (int k = 0; k < 2 * terms; ++k) {
      if (k % 2 == 0) sum += series_[k / 2] * legendre;
      before = std::exchange(legendre, ((2 * k + 1) * x * legendre - k * before) / (k + 1));
    }
    return sum;
  }

 private:
  static constexpr int terms = 40;
  std::array<Precise, terms> series_{};
};

/// The series that meets `function` at the Chebyshev nodes.
std::vector<Precise> chebyshev_series(int terms, const auto& function) {
  std::vector<Precise> series(terms);
  for (int node = 0; node < terms; ++node) {
    const Precise x = std::cos(pi * (node + 0.5L) / terms), value = function(x);
    Precise before = x, chebyshev = 1;
    for (int term = 0; term < terms; ++term) {
      series[term] += value * chebyshev * (term == 0 ? 1 : 2) / terms;
      before = std::exchange(chebyshev, 2 * x * chebyshev - before);
    }
  }
  return series;
}

std::vector<Precise> in_powers(const std::vector<Precise>& series) {
  std::vector<Precise> powers(series.size()), before(series.size() + 1), chebyshev(series.size() + 1);
  before[1] = chebyshev[0] = 1;
  for (const Precise coefficient : series) {
    for (std::size_t power = 0; power < series.size(); ++power) {
      powers[power] += coefficient * chebyshev[power];
      before[power] = (power > 0 ? 2 * chebyshev[power - 1] : 0) - before[power];
    }
    std::swap(before, chebyshev);
  }
  return powers;
}

/// Transforms single points with the polynomials as they are, so the errors include those of the fit.
void measure_errors(Window& window) {
  constexpr int frequencies = 16, places = 8;
  const int terms = terms_for(window.width);
  std::array<std::array<double, max_width>, places + 1> weights{};
  double energy = 0;
  for (int place = 0; place <= places; ++place) {
    for (int cell = 0; cell < window.width; ++cell) {
      double& weight = weights[place][cell];
      for (int power = terms - 1; power >= 0; --power)
        weight = weight * place / places + window.coefficients[cell * terms + power];
      energy += weight * weight / (places + 1);
    }
  }
  for (int step = 0; step <= frequencies; ++step) {
    const double frequency = window.spectrum.highest * step / frequencies, gain = 1 / window.spectrum.at(frequency);
    const double share = (step == 0 || step == frequencies ? 0.5 : 1) / frequencies;
    double worst = 0;
    for (int place = 0; place <= places; ++place) {
      std::complex<double> sum;
      for (int cell = 0; cell < window.width; ++cell)
        sum += weights[place][cell] *
               std::polar(1.0, two_pi * frequency * (cell - (window.width - 1 + 1.0 * place / places) / 2));
      worst = std::max(worst, std::abs(sum * gain - 1.0));
    }
    window.error += share * worst * worst;
    window.worst_error = std::max(window.worst_error, worst);
    window.noise_gain += share * energy * gain * gain;
  }
  window.error = std::sqrt(window.error);
  window.noise_gain = std::sqrt(window.noise_gain);
}

Window make_window(int width, double upsampling) {
  Window window;
  window.width = width;
  window.upsampling = upsampling;
  // The main lobe of the spectrum ends just before the first alias of the highest mode.
  const Precise bandwidth = pi * width * (1 - 1 / (2 * upsampling)) - 0.05L;
  const Prolate prolate(bandwidth);
  for (int cell = 0; cell < width; ++cell) {
    const auto weight = [&](Precise t) { return prolate((2 * cell + 1 - width - t) / width) * 2 / width; };
    for (const Precise coefficient : in_powers(chebyshev_series(terms_for(width), weight)))
      window.coefficients.push_back(static_cast<double>(coefficient));
  }
  // A prolate function is its own Fourier transform.
  window.spectrum.highest = 1 / (2 * upsampling);
  const Precise edge = pi * width * window.spectrum.highest / bandwidth, peak = prolate(0);
  const auto spectrum = [&](Precise x) { return prolate(edge * std::sqrt((x + 1) / 2)) / peak; };
  std::ranges::copy(chebyshev_series(Spectrum::terms, spectrum), window.spectrum.coefficients);
  measure_errors(window);
  return window;
}

}  // namespace

const Window& window_for(int width, double upsampling) {
  constexpr int steps_per_unit = 32;
  constexpr double highest_useful = 3;
  const int step = static_cast<int>(std::min(upsampling, highest_useful) * steps_per_unit);
  static constinit core::Mutex mutex;
  auto& known = core::made_once([] { return std::map<std::pair<int, int>, Window>(); });
  const std::lock_guard lock(mutex);
  Window& window = known[{width, step}];
  if (window.width == 0) window = make_window(width, 1.0 * step / steps_per_unit);
  return window;
}

}  // namespace squall::nufft
