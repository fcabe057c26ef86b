// The benchmark's formulas as GridTools stages.
#pragma once

#include <gridtools/stencil/cartesian.hpp>

namespace gridtools_peer {

using namespace gridtools::stencil;
using namespace gridtools::stencil::cartesian;

using Axis = axis<1, axis_config::offset_limit<3>>;
using Levels = Axis::full_interval;

template <class Eval, class Accessor>
using ValueOf = std::decay_t<decltype(std::declval<Eval>()(Accessor()))>;

struct Copy {
  using to = inout_accessor<0>;
  using from = in_accessor<1>;
  using param_list = make_param_list<to, from>;
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at) {
    at(to()) = at(from());
  }
};

template <class U, class Eval>
GT_FUNCTION auto laplacian(Eval& at, int i, int j) {
  return 4 * at(U(i, j)) - (at(U(i + 1, j)) + at(U(i - 1, j)) + at(U(i, j + 1)) + at(U(i, j - 1)));
}

template <class T>
GT_FUNCTION T limited(T flux, T rise) {
  return flux * rise > 0 ? T(0) : flux;
}

/// hdiff fused by hand.
struct Diffuse {
  using out = inout_accessor<0>;
  using u = in_accessor<1, extent<-2, 2, -2, 2>>;
  using c = in_accessor<2>;
  using param_list = make_param_list<out, u, c>;
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at) {
    const auto centre = at(u()), lap = laplacian<u>(at, 0, 0);
    const auto east = limited(laplacian<u>(at, 1, 0) - lap, at(u(1, 0)) - centre);
    const auto west = limited(lap - laplacian<u>(at, -1, 0), centre - at(u(-1, 0)));
    const auto north = limited(laplacian<u>(at, 0, 1) - lap, at(u(0, 1)) - centre);
    const auto south = limited(lap - laplacian<u>(at, 0, -1), centre - at(u(0, -1)));
    at(out()) = centre - at(c()) * (east - west + north - south);
  }
};

// hdiff in two stages, which computes each Laplacian once.
struct Laplacian {
  using lap = inout_accessor<0>;
  using u = in_accessor<1, extent<-1, 1, -1, 1>>;
  using param_list = make_param_list<lap, u>;
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at) {
    at(lap()) = laplacian<u>(at, 0, 0);
  }
};

struct DiffuseFromLaplacian {
  using out = inout_accessor<0>;
  using u = in_accessor<1, extent<-1, 1, -1, 1>>;
  using lap = in_accessor<2, extent<-1, 1, -1, 1>>;
  using c = in_accessor<3>;
  using param_list = make_param_list<out, u, lap, c>;
  template <class Eval>
  GT_FUNCTION static auto flux(Eval& at, int i, int j, int di, int dj) {
    return limited(at(lap(i + di, j + dj)) - at(lap(i, j)), at(u(i + di, j + dj)) - at(u(i, j)));
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at) {
    at(out()) = at(u()) -
                at(c()) * (flux(at, 0, 0, 1, 0) - flux(at, -1, 0, 1, 0) + flux(at, 0, 0, 0, 1) - flux(at, 0, -1, 0, 1));
  }
};

using Factor = inout_accessor<0, extent<0, 0, 0, 0, -1, 0>>;
using Partial = inout_accessor<1, extent<0, 0, 0, 0, -1, 0>>;

template <class T>
struct Row {
  T lower, diagonal, upper, right;
};

/// The upward sweep of the Thomas algorithm, over the rows that `System` gives.
template <class System>
struct Eliminate {
  using param_list = typename System::param_list;
  template <bool HasBelow, bool HasAbove, class Eval>
  GT_FUNCTION static void step(Eval& at) {
    auto row = System::template row<HasBelow, HasAbove>(at);
    if constexpr (HasBelow) {
      row.diagonal -= row.lower * at(Factor(0, 0, -1));
      row.right -= row.lower * at(Partial(0, 0, -1));
    }
    const auto inverse = 1 / row.diagonal;
    at(Factor()) = row.upper * inverse;
    at(Partial()) = row.right * inverse;
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at, Levels::first_level) {
    step<false, true>(at);
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at, Levels::modify<1, -1>) {
    step<true, true>(at);
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at, Levels::last_level) {
    step<true, false>(at);
  }
};

struct GivenSystem {
  using param_list = make_param_list<Factor, Partial, in_accessor<2>, in_accessor<3>, in_accessor<4>, in_accessor<5>>;
  template <bool, bool, class Eval>
  GT_FUNCTION static Row<ValueOf<Eval, Factor>> row(Eval& at) {
    return {at(in_accessor<2>()), at(in_accessor<3>()), at(in_accessor<4>()), at(in_accessor<5>())};
  }
};

struct AdvectionSystem {
  using us = in_accessor<2, extent<0, 0, 0, 0, -1, 1>>;
  using up = in_accessor<3>;
  using t = in_accessor<4>;
  using s = in_accessor<5>;
  using w = in_accessor<6, extent<0, 1, 0, 0, 0, 1>>;
  using r = in_accessor<7>;
  using param_list = make_param_list<Factor, Partial, us, up, t, s, w, r>;
  template <bool HasBelow, bool HasAbove, class Eval>
  GT_FUNCTION static auto row(Eval& at) {
    Row<ValueOf<Eval, Factor>> row{0, at(r()), 0, at(r()) * at(up()) + at(t()) + at(s())};
    if constexpr (HasBelow) {
      row.lower = (at(w()) + at(w(1, 0, 0))) / -8;
      row.diagonal -= row.lower;
      row.right -= row.lower * (at(us(0, 0, -1)) - at(us()));
    }
    if constexpr (HasAbove) {
      row.upper = (at(w(0, 0, 1)) + at(w(1, 0, 1))) / 8;
      row.diagonal -= row.upper;
      row.right -= row.upper * (at(us(0, 0, 1)) - at(us()));
    }
    return row;
  }
};

/// The downward sweep. It hands each level's solution to `Use`.
template <class Use>
struct Substitute {
  using factor = in_accessor<0>;
  using partial = in_accessor<1>;
  using x = inout_accessor<2, extent<0, 0, 0, 0, 0, 1>>;
  using param_list = typename Use::template params<factor, partial, x>;
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at, Levels::modify<0, -1>) {
    Use::take(at, at(x()) = at(partial()) - at(factor()) * at(x(0, 0, 1)));
  }
  template <class Eval>
  GT_FUNCTION static void apply(Eval&& at, Levels::last_level) {
    Use::take(at, at(x()) = at(partial()));
  }
};

struct KeepSolution {
  template <class... Accessors>
  using params = make_param_list<Accessors...>;
  template <class Eval, class T>
  GT_FUNCTION static void take(Eval&, T) {}
};

struct UpdateTendency {
  using s = inout_accessor<3>;
  using up = in_accessor<4>;
  using r = in_accessor<5>;
  template <class... Accessors>
  using params = make_param_list<Accessors..., s, up, r>;
  template <class Eval, class T>
  GT_FUNCTION static void take(Eval& at, T x) {
    at(s()) = at(r()) * (x - at(up()));
  }
};

}  // namespace gridtools_peer
