// Takes tuples, pairs, arrays and vectors apart into their leaves, and builds the same shape from other leaves.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "squall/graph/field.hpp"

namespace squall::detail {

struct Flattened {
  std::vector<Field> leaves;
  /// The length of each std::vector met on the way.
  std::vector<std::size_t> lengths;
};

template <class Leaf>
struct Leaves {
  std::span<const Leaf> leaves;
  std::span<const std::size_t> lengths;
};

template <class T>
const T& take_front(std::span<const T>& items) {
  const T& front = items.front();
  items = items.subspan(1);
  return front;
}

template <class T>
struct Structure {
  template <class Visit, class Length>
  static void walk(const T& leaf, Visit& visit, Length&) {
    visit(leaf);
  }
  template <class Leaf>
  static Leaf rebuild(Leaves<Leaf>& from) {
    return take_front(from.leaves);
  }
};

/// The structure `T` with `Leaf` for each of its leaves.
template <class T, class Leaf>
using Rebuilt = decltype(Structure<T>::rebuild(std::declval<Leaves<Leaf>&>()));

template <template <class...> class Tuple, class... Parts>
struct TupleStructure {
  template <class Visit, class Length>
  static void walk(const Tuple<Parts...>& tuple, Visit& visit, Length& length) {
    std::apply([&](const auto&... part) { (Structure<std::decay_t<Parts>>::walk(part, visit, length), ...); }, tuple);
  }
  template <class Leaf>
  static auto rebuild(Leaves<Leaf>& from) {
    return Tuple<Rebuilt<std::decay_t<Parts>, Leaf>...>{Structure<std::decay_t<Parts>>::rebuild(from)...};
  }
};

template <class... Parts>
struct Structure<std::tuple<Parts...>> : TupleStructure<std::tuple, Parts...> {};

template <class First, class Second>
struct Structure<std::pair<First, Second>> : TupleStructure<std::pair, First, Second> {};

template <class T, std::size_t N>
struct Structure<std::array<T, N>> {
  template <class Visit, class Length>
  static void walk(const std::array<T, N>& parts, Visit& visit, Length& length) {
    for (const T& part : parts) Structure<T>::walk(part, visit, length);
  }
  template <class Leaf>
  static auto rebuild(Leaves<Leaf>& from) {
    std::array<Rebuilt<T, Leaf>, N> parts;
    for (auto& part : parts) part = Structure<T>::rebuild(from);
    return parts;
  }
};

template <class T>
struct Structure<std::vector<T>> {
  template <class Visit, class Length>
  static void walk(const std::vector<T>& parts, Visit& visit, Length& length) {
    length(parts.size());
    for (const T& part : parts) Structure<T>::walk(part, visit, length);
  }
  template <class Leaf>
  static auto rebuild(Leaves<Leaf>& from) {
    std::vector<Rebuilt<T, Leaf>> parts(take_front(from.lengths));
    for (auto& part : parts) part = Structure<T>::rebuild(from);
    return parts;
  }
};

template <class T>
Flattened flatten(const T& value) {
  Flattened flat;
  auto visit = [&](const Field& leaf) { flat.leaves.push_back(leaf); };
  auto length = [&](std::size_t count) { flat.lengths.push_back(count); };
  Structure<T>::walk(value, visit, length);
  return flat;
}

template <class T, class Leaf>
Rebuilt<T, Leaf> rebuild(const std::vector<Leaf>& leaves, std::span<const std::size_t> lengths) {
  Leaves<Leaf> from{leaves, lengths};
  return Structure<T>::rebuild(from);
}

}  // namespace squall::detail
