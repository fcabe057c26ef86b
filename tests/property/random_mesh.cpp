// Each draw is a statement of its own, since the order of operands is unspecified.
#include "property/random_mesh.hpp"

namespace squall::test {
namespace {

const Dim Edge{"edge"}, End{"end"}, Around{"around"}, Near{"near"}, Outer{"outer"};

Field reduce_somehow(Dice& dice, const Field& x, const Dims& slots) {
  switch (dice.between(0, 6)) {
    case 0: return min(x, slots);
    case 1: return max(x + 1, slots);
    case 2: return prod(1 + x * 0.25, slots);
    case 3: return any(x > 0.5, slots) + 2 * all(x < 1, slots);
    default: return sum(x + 1, slots);
  }
}

}  // namespace

std::vector<Connectivity> random_mesh(Dice& dice, const Range& vertices) {
  const Int first = std::max<Int>(vertices.begin, 0);
  const int count = static_cast<int>(vertices.size());
  const std::array widths{dice.between(1, 7), dice.between(1, 4), dice.between(0, 1)};
  const std::array has_gaps{!dice.one_in(3), dice.one_in(3), dice.one_in(2)};
  const bool leads_back = !dice.one_in(4);
  const auto any_vertex = [&](bool may_be_absent) {
    return may_be_absent && dice.one_in(5) ? -1 : first + dice.between(0, count - 1);
  };
  std::vector<Int> around, ends, near;
  for (Int vertex = vertices.begin; vertex < vertices.end; ++vertex) {
    for (int slot = 0; slot < widths[0]; ++slot) {
      around.push_back(has_gaps[0] && dice.one_in(4) ? -1 : std::ssize(ends) / 2);
      ends.push_back(leads_back ? std::max(vertex, first) : any_vertex(false));
      ends.push_back(any_vertex(has_gaps[1]));
      if (dice.one_in(2)) std::swap(ends.back(), ends[ends.size() - 2]);
    }
    for (int slot = 0; slot < widths[1]; ++slot) near.push_back(any_vertex(has_gaps[2]));
  }
  const Dim vertex = vertices.dim;
  return {Connectivity(asarray(around, {vertices, Around.range(0, widths[0])}), vertex, Edge),
          Connectivity(asarray(ends, {Edge.range(0, std::ssize(around)), End.range(0, 2)}), Edge, vertex),
          Connectivity(asarray(near, {vertices, Near.range(widths[2], widths[2] + widths[1])}), vertex, vertex)};
}

Field random_gather(Dice& dice, const std::vector<Connectivity>& mesh, const Field& x, const Field& y) {
  const Connectivity &v2e = mesh[0], &e2v = mesh[1], &v2v = mesh[2];
  const Dim vertex = v2e.from;
  // Earlier steps may have made the field shorter than the mesh.
  const Field whole = dice.one_in(8) ? x : dice.one_in(2) ? clamp(x, vertex) : periodic(x, vertex);
  const Field weight = cast(index(Around) + 1, DType::f32) * y;
  switch (dice.between(0, 7)) {
    case 0: return reduce_somehow(dice, whole(v2v) * y, Near);
    case 1: return whole(e2v[dice.between(0, 1)])(v2e[0]) - y;
    case 2: return sum(weight * (whole(e2v[1]) - whole(e2v[0]))(v2e), Around);
    case 3: return reduce_somehow(dice, whole(e2v)(v2e) - y, {Around, End});
    case 4: return reduce_somehow(dice, rename(whole(v2v), Near, Outer)(v2v), {Outer, Near});
    case 5: return take(whole(v2v), Near, cast<int>(y * 3)) + sum(v2e.present() * y, Around);
    default: {
      const Field on_edges = reduce_somehow(dice, whole(e2v), End) * cast<float>(index(Edge) % 5);
      return reduce_somehow(dice, weight * (dice.one_in(5) ? store(on_edges) : on_edges)(v2e), Around);
    }
  }
}

}  // namespace squall::test
