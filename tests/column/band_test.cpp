#include "support/support.hpp"

namespace squall::test {
namespace {

using column::Band;
using column::BlockMatrix;
using column::Grid;
using column::State;

SQUALL_TEST_ON_EACH_BACKEND(Bands);

/// Stretched, and different in each column.
double height(Int i, Int face) { return 10.0 * face + (2.0 + i) * face * face + noise(i, 0, face, 9); }

/// The operators written out, on `n` cells of column `i`.
struct Plain {
  Int n, i;
  double x(Int k) const { return noise(i, 0, k, 1); }
  double w(Int face) const { return noise(i, 0, face, 2) - 0.5; }
  double thickness(Int k) const { return height(i, k + 1) - height(i, k); }
  double distance(Int face) const { return (height(i, face + 1) - height(i, face - 1)) / 2; }
  bool is_end(Int face) const { return face == 0 || face == n; }

  double upwind(Int f) const { return is_end(f) ? 0 : w(f) * x(w(f) > 0 ? f - 1 : f); }
  double upwind3(Int f) const {
    if (is_end(f)) return 0;
    if (f == 1) return w(f) * (4 * x(0) + 10 * x(1) - 2 * x(2)) / 12;
    if (f == n - 1) return w(f) * (-2 * x(n - 3) + 10 * x(n - 2) + 4 * x(n - 1)) / 12;
    return w(f) * (w(f) > 0 ? -x(f - 2) + 5 * x(f - 1) + 2 * x(f) : 2 * x(f - 1) + 5 * x(f) - x(f + 1)) / 6;
  }
  double van_leer(Int f, double step) const {
    if (f < 2 || f > n - 2) return upwind(f);
    const Int k = w(f) >= 0 ? f - 1 : f;
    const auto [least, most] = std::minmax({x(k - 1), x(k), x(k + 1)});
    const double centred = (x(k + 1) - x(k - 1)) / 2;
    const double slope = std::copysign(std::min({std::abs(centred), 2 * (x(k) - least), 2 * (most - x(k))}), centred);
    return w(f) * (x(k) + (w(f) >= 0 ? 1 : -1) * (1 - std::abs(w(f)) * step / distance(f)) * slope / 2);
  }
};

TEST_P(Bands, TheOperatorsHaveTheirBoundaryRows) {
  const auto program = jit([](Field z, Field x, Field w) {
    const Grid grid(z, K);
    return State{{"mean", grid.to_faces(x)},
                 {"centred", grid.to_centres(w)},
                 {"gradient", grid.gradient(x)},
                 {"divergence", grid.divergence(w)},
                 {"open", grid.open_divergence(w)},
                 {"above", grid.from_above(x)},
                 {"upwind", grid.upwind(w)(x)},
                 {"third", grid.upwind3(w)(x)},
                 {"limited", grid.van_leer(w, x, 7.0)},
                 {"laplacian", (grid.divergence * w * grid.gradient)(x)}};
  });
  for (const Int n : {3, 11}) {
    constexpr Int base = -4;
    const auto array = [&](Int count, const std::function<double(Plain, Int)>& formula) {
      return tabulate(
          DType::f64, {K.range(base, base + count), I.range(0, 5)},
          [&](Int i, Int, Int k) {
            return formula({n, i}, k - base);
          },
          device);
    };
    const auto got = program(array(n + 1, [](Plain p, Int f) { return height(p.i, f); }), array(n, &Plain::x),
                             array(n + 1, &Plain::w));
    const auto expect = [&](const char* name, Int count, const std::function<double(Plain, Int)>& formula) {
      EXPECT_EQ(got.at(name).range(K), K.range(base, base + count)) << name;
      EXPECT_TRUE(follows(
          got.at(name),
          [&](Int i, Int, Int k) {
            return formula({n, i}, k - base);
          },
          1e-13))
          << name;
    };
    const auto gradient = [](Plain p, Int f) { return p.is_end(f) ? 0 : (p.x(f) - p.x(f - 1)) / p.distance(f); };
    const auto closed = [](Plain p, Int f) { return p.is_end(f) ? 0 : p.w(f); };
    expect("mean", n + 1,
           [](Plain p, Int f) { return (p.x(std::max<Int>(f - 1, 0)) + p.x(std::min(f, p.n - 1))) / 2; });
    expect("centred", n, [](Plain p, Int k) { return (p.w(k) + p.w(k + 1)) / 2; });
    expect("gradient", n + 1, gradient);
    expect("divergence", n, [&](Plain p, Int k) { return (closed(p, k + 1) - closed(p, k)) / p.thickness(k); });
    expect("open", n, [&](Plain p, Int k) { return (closed(p, k + 1) - p.w(k)) / p.thickness(k); });
    expect("above", n + 1, [](Plain p, Int f) { return f == p.n ? 0 : p.x(f); });
    expect("upwind", n + 1, &Plain::upwind);
    expect("third", n + 1, &Plain::upwind3);
    expect("limited", n + 1, [](Plain p, Int f) { return p.van_leer(f, 7); });
    expect("laplacian", n, [&](Plain p, Int k) {
      return (p.w(k + 1) * gradient(p, k + 1) - p.w(k) * gradient(p, k)) / p.thickness(k);
    });
  }
}

TEST_P(Bands, SumsAndProductsAgreeWithDenseOnesAndIgnoreEntriesOutside) {
  const auto program = jit([](Field a, Field b, Field x) {
    const Field centres = a[K.range(0, last(a, K))];
    const Band up(K, a, centres, {{-2, a}, {0, 2 * a}, {1, 3}}), down(K, centres, a, {{-1, b}, {3, b * b}});
    const Band product = 2 * (up * down) * x - up * (down * 0.5) + x - 1;
    EXPECT_EQ(product.width(), 8);
    return std::pair(product(x), product[-1]);
  });
  for (const Int n : {1, 2, 9}) {
    const auto a = [](Int i, Int k) { return noise(i, 0, k, 1); };
    const auto b = [](Int i, Int k) { return k == 0 ? std::nan("") : noise(i, 0, k, 2); };
    const auto entry = [&](Int i, Int row, Int column) {
      const double x = noise(i, 0, column, 3);
      double total = row == column ? x - 1 : 0;
      for (Int k = 0; k < n; ++k) {
        const double left = k == row - 2 ? a(i, row) : k == row ? 2 * a(i, row) : k == row + 1 ? 3 : 0;
        if (column == k - 1) total += left * b(i, k) * (2 * x - 0.5);
        if (column == k + 3 && k > 0) total += left * b(i, k) * b(i, k) * (2 * x - 0.5);
      }
      return total;
    };
    const std::vector<Range> faces{I.range(0, 7), K.range(0, n + 1)};
    const auto [applied, below] = program(random_array(DType::f32, faces, 1, device),
                                          tabulate(
                                              DType::f32, {I.range(0, 7), K.range(0, n)},
                                              [&](Int i, Int, Int k) { return n > 2 && k == 0 ? 0 : b(i, k); }, device),
                                          random_array(DType::f32, faces, 3, device));
    EXPECT_EQ(applied.dtype(), DType::f32);
    EXPECT_TRUE(follows(
        below, [&](Int i, Int, Int k) { return k == 0 ? 0 : entry(i, k, k - 1); }, 1e-5));
    EXPECT_TRUE(follows(
        applied,
        [&](Int i, Int, Int row) {
          double total = 0;
          for (Int column = 0; column <= n; ++column) total += entry(i, row, column) * noise(i, 0, column, 3);
          return total;
        },
        1e-5));
  }
}

TEST_P(Bands, ABlockMatrixCouplesLevelsAndASurface) {
  const auto got = jit([](Field air, Field ground) {
    const State x{{"air", air}, {"ground", ground}, {"idle", ground}};
    BlockMatrix one_way(x, K), shift(x, K);
    one_way.set("ground", "air", Band(K, ground, air, {{0, 2}, {-1, ground}}));
    one_way.set("air", "air", air);
    shift.set("air", "air", Band(K, air, air, {{1, air}}));
    shift.set("air", "ground", 3);
    return (one_way * shift * 2)(x);
  })(random_array(DType::f64, {K.range(2, 7), I.range(0, 9)}, 1, device),
     random_array(DType::f64, {I.range(0, 9)}, 2, device));
  const auto air = [](Int i, Int k) { return k < 7 ? noise(i, 0, k, 1) : 0; };
  const auto shifted = [&](Int i, Int k) { return air(i, k) * air(i, k + 1) + 3 * noise(i, 0, 0, 2); };
  EXPECT_TRUE(follows(
      got.at("air"), [&](Int i, Int, Int k) { return 2 * air(i, k) * shifted(i, k); }, 1e-14));
  EXPECT_TRUE(follows(
      got.at("ground"), [&](Int i, Int, Int) { return 2 * (2 * shifted(i, 2) + noise(i, 0, 0, 2) * shifted(i, 6)); },
      1e-14));
  EXPECT_THAT(values_of(got.at("idle")), testing::Each(0));
}

TEST(BandErrors, NameWhatDoesNotMatch) {
  const Array z = tabulate(DType::f64, {K.range(0, 5)}, [](Int, Int, Int k) { return k; });
  const auto message = [&](const std::function<void(const Grid&, BlockMatrix&)>& action) {
    return message_of<Error>([&] {
      jit([&](Field heights) {
        const Grid grid(heights, K);
        BlockMatrix matrix({{"rho", grid.centres}, {"w", grid.faces}}, K);
        action(grid, matrix);
        return heights;
      })(z);
    });
  };
  EXPECT_THAT(message([](const Grid& grid, auto&) { (void)(grid.gradient * grid.gradient); }),
              HasSubstr("cannot multiply a band with rows on [0, 5) and columns on [0, 4) by one with rows on [0, 5)"));
  EXPECT_THAT(message([](const Grid& grid, auto&) { (void)(grid.gradient + grid.divergence); }),
              HasSubstr("cannot add"));
  EXPECT_THAT(message([](const Grid& grid, auto&) { (void)(grid.gradient - 1); }), HasSubstr("not square"));
  EXPECT_THAT(message([](const Grid& grid, auto&) { (void)grid.divergence(grid.centres); }),
              HasSubstr("to a field on [0, 4)"));
  EXPECT_THAT(message([](const Grid& grid, BlockMatrix& matrix) { matrix.set("rho", "w", grid.gradient); }),
              HasSubstr("block (rho, w) needs rows on [0, 4) and columns on [0, 5)"));
  EXPECT_THAT(message([](const Grid&, BlockMatrix& matrix) { matrix.set("rho", "u", 1); }),
              HasSubstr("there is no variable 'u' among (rho, w)"));
  EXPECT_THAT(message([](const Grid& grid, auto&) { (void)Grid(grid.faces[K.range(0, 1)], K); }),
              HasSubstr("at least 2 faces"));
}

}  // namespace
}  // namespace squall::test
