#pragma once

#include "workload.hpp"

namespace squall::bench {

// Numbers that the programs take as arguments.
inline constexpr double vadv_rate = 3.0 / 20;
inline constexpr double time_step = 0.05;
inline constexpr double gravity = 9.81, coriolis = 0.3;
/// The second derivative to eighth order, from the centre outwards.
inline constexpr std::array<double, 5> second_derivative{-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};
inline constexpr int laplacian_count = 10;

namespace reference {

using Fields = std::vector<Values>;
void hdiff(const Grid& grid, const Fields& in, const Fields& out);
void vadv(const Grid& grid, const Fields& in, const Fields& out);
void tridiagonal(const Grid& grid, const Fields& in, const Fields& out);
void wave(const Grid& grid, const Fields& in, const Fields& out);
void weno5(const Grid& grid, const Fields& in, const Fields& out);
void shallow_water(const Grid& grid, const Fields& in, const Fields& out);
void laplacians(const Grid& grid, const Fields& in, const Fields& out);
void dot(const Grid& grid, const Fields& in, const Fields& out);
void maximum(const Grid& grid, const Fields& in, const Fields& out);
void column_sum(const Grid& grid, const Fields& in, const Fields& out);
void transpose(const Grid& grid, const Fields& in, const Fields& out);
void exner(const Grid& grid, const Fields& in, const Fields& out);

}  // namespace reference
}  // namespace squall::bench
