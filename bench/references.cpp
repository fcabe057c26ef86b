#include "references.hpp"

#include <cmath>

namespace squall::bench::reference {
namespace {

using Int = std::int64_t;

template <class Body>
void for_each_point(const Grid& grid, Body body) {
#pragma omp parallel for
  for (Int j = 0; j < grid.nj; ++j) {
    for (Int k = 0; k < grid.nk; ++k) {
      for (Int i = 0; i < grid.ni; ++i) body(i, j, k);
    }
  }
}

struct Row {
  double lower, diagonal, upper, right;
};

/// Gaussian elimination from the top level down, the other way round from Squall's.
template <class MakeRow, class Take>
void solve_columns(const Grid& grid, MakeRow make_row, Take take) {
#pragma omp parallel for
  for (Int j = 0; j < grid.nj; ++j) {
    std::vector<Row> rows(grid.nk);
    for (Int i = 0; i < grid.ni; ++i) {
      for (Int k = 0; k < grid.nk; ++k) rows[k] = make_row(i, j, k);
      for (Int k = grid.nk - 2; k >= 0; --k) {
        const double factor = rows[k].upper / rows[k + 1].diagonal;
        rows[k].diagonal -= factor * rows[k + 1].lower;
        rows[k].right -= factor * rows[k + 1].right;
      }
      double x = 0;
      for (Int k = 0; k < grid.nk; ++k) {
        x = (rows[k].right - rows[k].lower * x) / rows[k].diagonal;
        take(i, j, k, x);
      }
    }
  }
}

/// Jiang and Shu's value at the face after `q[2]`.
double reconstruct(const std::array<double, 5>& q) {
  constexpr std::array<std::array<double, 3>, 3> values{{{2, -7, 11}, {-1, 5, 2}, {2, 5, -1}}};
  constexpr std::array<std::array<double, 3>, 3> slopes{{{1, -4, 3}, {1, 0, -1}, {3, -4, 1}}};
  constexpr std::array ideal{0.1, 0.6, 0.3};
  double sum = 0, weights = 0;
  for (int s = 0; s < 3; ++s) {
    const auto dot = [&](const std::array<double, 3>& c) { return c[0] * q[s] + c[1] * q[s + 1] + c[2] * q[s + 2]; };
    const double roughness = 13.0 / 12 * std::pow(dot({1, -2, 1}), 2) + std::pow(dot(slopes[s]), 2) / 4;
    const double weight = ideal[s] / std::pow(1e-6 + roughness, 2);
    sum += weight * dot(values[s]) / 6;
    weights += weight;
  }
  return sum / weights;
}

}  // namespace

void hdiff(const Grid& grid, const Fields& in, const Fields& out) {
  const Values &u = in[0], &c = in[1];
  for_each_point(grid, [&](Int i, Int j, Int k) {
    const auto lap = [&](Int x, Int y) {
      return 4 * u(x, y, k) - (u(x + 1, y, k) + u(x - 1, y, k) + u(x, y + 1, k) + u(x, y - 1, k));
    };
    const auto flux = [&](Int x, Int y, Int dx, Int dy) {
      const double f = lap(x + dx, y + dy) - lap(x, y);
      return f * (u(x + dx, y + dy, k) - u(x, y, k)) > 0 ? 0 : f;
    };
    out[0].set(
        i, j, k,
        u(i, j, k) - c(i, j, k) * (flux(i, j, 1, 0) - flux(i - 1, j, 1, 0) + flux(i, j, 0, 1) - flux(i, j - 1, 0, 1)));
  });
}

void vadv(const Grid& grid, const Fields& in, const Fields& out) {
  const Values &us = in[0], &up = in[1], &t = in[2], &s = in[3], &w = in[4];
  const auto make_row = [&](Int i, Int j, Int k) {
    Row row{0, vadv_rate, 0, vadv_rate * up(i, j, k) + t(i, j, k) + s(i, j, k)};
    if (k > 0) {
      row.lower = -(w(i, j, k) + w(i + 1, j, k)) / 8;
      row.right -= row.lower * (us(i, j, k - 1) - us(i, j, k));
    }
    if (k + 1 < grid.nk) {
      row.upper = (w(i, j, k + 1) + w(i + 1, j, k + 1)) / 8;
      row.right -= row.upper * (us(i, j, k + 1) - us(i, j, k));
    }
    row.diagonal -= row.lower + row.upper;
    return row;
  };
  solve_columns(grid, make_row,
                [&](Int i, Int j, Int k, double x) { out[0].set(i, j, k, vadv_rate * (x - up(i, j, k))); });
}

void tridiagonal(const Grid& grid, const Fields& in, const Fields& out) {
  solve_columns(
      grid,
      [&](Int i, Int j, Int k) {
        return Row{in[0](i, j, k), in[1](i, j, k), in[2](i, j, k), in[3](i, j, k)};
      },
      [&](Int i, Int j, Int k, double x) { out[0].set(i, j, k, x); });
}

void wave(const Grid& grid, const Fields& in, const Fields& out) {
  const Values &u = in[0], &previous = in[1], &courant = in[2];
  for_each_point(grid, [&](Int i, Int j, Int k) {
    double curvature = 0;
    for (Int d = -4; d <= 4; ++d)
      curvature += second_derivative[std::abs(d)] * (u(i + d, j, k) + u(i, j + d, k) + u(i, j, k + d));
    out[0].set(i, j, k, 2 * u(i, j, k) - previous(i, j, k) + courant(i, j, k) * curvature);
  });
}

void weno5(const Grid& grid, const Fields& in, const Fields& out) {
  const Values& q = in[0];
  for_each_point(grid, [&](Int i, Int j, Int k) {
    // Through the face before the cell (x, y).
    const auto flux = [&](const Values& wind, Int x, Int y, Int dx, Int dy) {
      std::array<double, 5> upwind{};
      for (Int n = 0; n < 5; ++n) {
        const Int step = wind(x, y, k) > 0 ? n - 3 : 2 - n;
        upwind[n] = q(x + step * dx, y + step * dy, k);
      }
      return wind(x, y, k) * reconstruct(upwind);
    };
    const double divergence =
        flux(in[1], i + 1, j, 1, 0) - flux(in[1], i, j, 1, 0) + flux(in[2], i, j + 1, 0, 1) - flux(in[2], i, j, 0, 1);
    out[0].set(i, j, k, q(i, j, k) - time_step * divergence);
  });
}

void shallow_water(const Grid& grid, const Fields& in, const Fields& out) {
  for_each_point(grid, [&](Int i, Int j, Int k) {
    const auto wrap = [](Int n, Int period) { return n < 0 ? n + period : n >= period ? n - period : n; };
    const auto around = [&](const Values& field) {
      return [&](Int x, Int y) { return field(wrap(i + x, grid.ni), wrap(j + y, grid.nj), k); };
    };
    const auto h = around(in[0]), u = around(in[1]), v = around(in[2]);
    const auto east = [&](Int x, Int y) { return u(x, y) * (h(x, y) + h(x - 1, y)) / 2; };
    const auto north = [&](Int x, Int y) { return v(x, y) * (h(x, y) + h(x, y - 1)) / 2; };
    const auto vorticity = [&](Int x, Int y) {
      return 4 * (coriolis + v(x, y) - v(x - 1, y) - u(x, y) + u(x, y - 1)) /
             (h(x, y) + h(x - 1, y) + h(x, y - 1) + h(x - 1, y - 1));
    };
    const auto energy = [&](Int x, Int y) {
      return gravity * h(x, y) +
             (u(x, y) * u(x, y) + u(x + 1, y) * u(x + 1, y) + v(x, y) * v(x, y) + v(x, y + 1) * v(x, y + 1)) / 4;
    };
    const double turn_u =
        (vorticity(0, 0) + vorticity(0, 1)) * (north(0, 0) + north(-1, 0) + north(0, 1) + north(-1, 1)) / 8;
    const double turn_v =
        (vorticity(0, 0) + vorticity(1, 0)) * (east(0, 0) + east(0, -1) + east(1, 0) + east(1, -1)) / 8;
    out[0].set(i, j, k, h(0, 0) - time_step * (east(1, 0) - east(0, 0) + north(0, 1) - north(0, 0)));
    out[1].set(i, j, k, u(0, 0) + time_step * (turn_u - energy(0, 0) + energy(-1, 0)));
    out[2].set(i, j, k, v(0, 0) - time_step * (turn_v + energy(0, 0) - energy(0, -1)));
  });
}

void laplacians(const Grid& grid, const Fields& in, const Fields& out) {
  const Int halo = laplacian_count, width = grid.ni + 2 * halo, height = grid.nj + 2 * halo;
#pragma omp parallel for
  for (Int k = 0; k < grid.nk; ++k) {
    std::vector<double> u(width * height), next(u.size());
    for (Int n = 0; n < width * height; ++n) u[n] = in[0](n % width - halo, n / width - halo, k);
    for (Int pass = 1; pass <= halo; ++pass, u.swap(next)) {
      for (Int y = pass; y < height - pass; ++y) {
        for (Int n = y * width + pass; n < (y + 1) * width - pass; ++n)
          next[n] = 4 * u[n] - u[n + 1] - u[n - 1] - u[n + width] - u[n - width];
      }
    }
    for (Int j = 0; j < grid.nj; ++j) {
      for (Int i = 0; i < grid.ni; ++i) out[0].set(i, j, k, u[(j + halo) * width + i + halo]);
    }
  }
}

void dot(const Grid& grid, const Fields& in, const Fields& out) {
  long double total = 0;
  for (Int k = 0; k < grid.nk; ++k) {
    for (Int j = 0; j < grid.nj; ++j) {
      for (Int i = 0; i < grid.ni; ++i) total += in[0](i, j, k) * in[1](i, j, k);
    }
  }
  out[0].set(0, 0, 0, static_cast<double>(total));
}

void maximum(const Grid& grid, const Fields& in, const Fields& out) {
  double most = -HUGE_VAL;
  for (Int k = 0; k < grid.nk; ++k) {
    for (Int j = 0; j < grid.nj; ++j) {
      for (Int i = 0; i < grid.ni; ++i) most = std::max(most, in[0](i, j, k));
    }
  }
  out[0].set(0, 0, 0, most);
}

void column_sum(const Grid& grid, const Fields& in, const Fields& out) {
  for_each_point({grid.ni, grid.nj, 1, grid.storage}, [&](Int i, Int j, Int) {
    double total = 0;
    for (Int k = 0; k < grid.nk; ++k) total += in[0](i, j, k);
    out[0].set(i, j, 0, total);
  });
}

void transpose(const Grid& grid, const Fields& in, const Fields& out) {
  for_each_point(grid, [&](Int i, Int j, Int k) { out[0].set(i, j, k, in[0](i, j, k)); });
}

void exner(const Grid& grid, const Fields& in, const Fields& out) {
  for_each_point(grid, [&](Int i, Int j, Int k) {
    out[0].set(i, j, k, std::pow(in[0](i, j, k), 0.286) * std::exp(in[1](i, j, k)));
  });
}

}  // namespace squall::bench::reference
