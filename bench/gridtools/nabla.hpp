// The gradient on a mesh with GridTools' fn, in two stages and fused by hand.
#pragma once

#include <gridtools/fn/unstructured.hpp>
#include <gridtools/storage/builder.hpp>
#include <gridtools/storage/sid.hpp>

#include "peer.hpp"

namespace gridtools_peer {

namespace fn = gridtools::fn;

struct EdgeEnds {};
struct VertexEdges {};
constexpr int edges_per_vertex = 6;

template <int N>
using Slot = gridtools::integral_constant<int, N>;

/// z at the edge that both iterators point to.
template <class Pressure, class Normal>
GT_FUNCTION constexpr auto flux_at(const Pressure& p, const Normal& s) {
  const auto mean =
      (fn::deref(fn::shift(p, EdgeEnds(), Slot<0>())) + fn::deref(fn::shift(p, EdgeEnds(), Slot<1>()))) / 2;
  const auto normal = fn::deref(s);
  return fn::make_tuple(mean * fn::tuple_get(Slot<0>(), normal), mean * fn::tuple_get(Slot<1>(), normal));
}

/// `flux` gives z for a slot, and `on_edges` is any iterator over edges, to ask which are there.
template <class Edges, class Flux, class Sign, class Volume, int... N>
GT_FUNCTION constexpr auto total_flux(const Edges& on_edges, Flux flux, const Sign& sign, const Volume& volume,
                                      std::integer_sequence<int, N...>) {
  const auto signs = fn::deref(sign);
  auto x = 0 * signs[0], y = x;
  const auto add = [&](auto slot) {
    if (!fn::can_deref(fn::shift(on_edges, VertexEdges(), slot))) return;
    const auto z = flux(slot);
    x += signs[slot] * fn::tuple_get(Slot<0>(), z);
    y += signs[slot] * fn::tuple_get(Slot<1>(), z);
  };
  (add(Slot<N>()), ...);
  const auto size = fn::deref(volume);
  return fn::make_tuple(x / size, y / size);
}

using AllSlots = std::make_integer_sequence<int, edges_per_vertex>;

struct EdgeStage {
  constexpr auto operator()() const {
    return [](const auto& p, const auto& s) { return flux_at(p, s); };
  }
};

struct VertexStage {
  constexpr auto operator()() const {
    return [](const auto& z, const auto& sign, const auto& volume) {
      const auto flux = [&](auto slot) { return fn::deref(fn::shift(z, VertexEdges(), slot)); };
      return total_flux(z, flux, sign, volume, AllSlots());
    };
  }
};

struct BothStages {
  constexpr auto operator()() const {
    return [](const auto& p, const auto& s, const auto& sign, const auto& volume) {
      const auto flux = [&](auto slot) {
        return flux_at(fn::shift(p, VertexEdges(), slot), fn::shift(s, VertexEdges(), slot));
      };
      return total_flux(s, flux, sign, volume, AllSlots());
    };
  }
};

/// The data lies as in GridTools' own benchmark: vectors are tuples, and tables and signs are rows of arrays.
template <class Backend, class Storage, class T>
struct Nabla {
  using Vector = gridtools::tuple<T, T>;

  /// Fields with one id share their strides.
  static constexpr int on_vertices = 0, on_edges = 1;

  template <class Element, int Id>
  static auto builder() {
    return gridtools::storage::builder<Storage>.template type<Element>().template id<Id>();
  }

  template <class Element, int Id = on_vertices, class Value, class... Sizes>
  static auto input(Value value, Sizes... sizes) {
    return builder<const Element, Id>().dimensions(sizes...).initializer(value).build();
  }

  template <class Element, int Width, class Value>
  static auto rows(int count, const Value& value) {
    const auto row = [&](int index) {
      gridtools::array<Element, Width> entries{};
      for (int slot = 0; slot < Width; ++slot) entries[slot] = Element(value(index, slot));
      return entries;
    };
    return input<gridtools::array<Element, Width>>(row, count);
  }

  template <bool IsFused>
  static Prepared prepare(const MeshProblem& given) {
    const int vertices = given.vertices, edges = given.edges, levels = given.levels;
    const auto ends = rows<int, 2>(edges, given.end_of);
    const auto around = rows<int, edges_per_vertex>(vertices, given.edge_of);
    const auto sign = rows<T, edges_per_vertex>(vertices, [&](int v, int slot) { return given.input(2, v, 0, slot); });
    const auto p = input<T>([&](int v, int k) { return T(given.input(0, v, k, 0)); }, vertices, levels);
    const auto s = input<Vector, on_edges>(
        [&](int e, int k) { return Vector(T(given.input(1, e, k, 0)), T(given.input(1, e, k, 1))); }, edges, levels);
    const auto volume = input<T>([&](int v) { return T(given.input(3, v, 0, 0)); }, vertices);
    const auto out = builder<Vector, on_vertices>().dimensions(vertices, levels).build();
    const auto z = builder<Vector, on_edges>().dimensions(IsFused ? 1 : edges, levels).build();
    const auto run = [=] {
      const auto e2v = fn::connectivity<EdgeEnds>(ends->get_const_target_ptr());
      const auto v2e = fn::connectivity<VertexEdges>(around->get_const_target_ptr());
      const auto each_vertex = make_backend(Backend(), fn::unstructured_domain({vertices, levels}, {}, v2e, e2v));
      if constexpr (IsFused) {
        each_vertex.stencil_executor()()
            .arg(out)
            .arg(p)
            .arg(s)
            .arg(sign)
            .arg(volume)
            .assign(Slot<0>(), BothStages(), Slot<1>(), Slot<2>(), Slot<3>(), Slot<4>())
            .execute();
      } else {
        const auto each_edge = make_backend(Backend(), fn::unstructured_domain({edges, levels}, {}, e2v));
        each_edge.stencil_executor()()
            .arg(z)
            .arg(p)
            .arg(s)
            .assign(Slot<0>(), EdgeStage(), Slot<1>(), Slot<2>())
            .execute();
        each_vertex.stencil_executor()()
            .arg(out)
            .arg(z)
            .arg(sign)
            .arg(volume)
            .assign(Slot<0>(), VertexStage(), Slot<1>(), Slot<2>(), Slot<3>())
            .execute();
      }
    };
    return {nullptr, run, [=](const auto& take) {
              const auto view = out->const_host_view();
              for (int k = 0; k < levels; ++k) {
                for (int v = 0; v < vertices; ++v) {
                  take(v, k, 0, fn::tuple_get(Slot<0>(), view(v, k)));
                  take(v, k, 1, fn::tuple_get(Slot<1>(), view(v, k)));
                }
              }
            }};
  }
};

template <class Backend, class Storage, bool IsFused>
Prepared prepare_nabla(const MeshProblem& problem) {
  return problem.is_f32 ? Nabla<Backend, Storage, float>::template prepare<IsFused>(problem)
                        : Nabla<Backend, Storage, double>::template prepare<IsFused>(problem);
}

}  // namespace gridtools_peer
