// Takes tuples, pairs, arrays, vectors, maps and optionals apart into their leaves, and builds the same structure from
// other leaves.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "squall/graph/edges.hpp"

namespace squall::detail {

/// What a structure's type does not say: the length of each vector, map and optional, and the maps' keys.
struct Outline {
  std::vector<std::size_t> lengths;
  std::vector<std::string> keys;
  bool operator==(const Outline&) const = default;
};

struct Flattened {
  std::vector<Field> leaves;
  Outline outline;

  // As a visitor of `Structure::walk`.
  void leaf(const Field& field) { leaves.push_back(field); }
  void length(std::size_t count) { outline.lengths.push_back(count); }
  void enter(std::size_t) {}
  void enter(const std::string& key) { outline.keys.push_back(key); }
  void leave() {}
};

template <class Leaf>
struct Leaves {
  std::span<const Leaf> leaves;
  std::span<const std::size_t> lengths;
  std::span<const std::string> keys;
};

template <class T>
const T& take_front(std::span<const T>& items) {
  const T& front = items.front();
  items = items.subspan(1);
  return front;
}

/// `walk` shows a value to a visitor, `transform` applies a function to its leaves, and `rebuild` needs only the type.
template <class T>
struct Structure {
  static constexpr bool has_fields = std::is_same_v<T, Field> || std::is_same_v<T, Region>;
  static void walk(const T& leaf, auto& visitor) { visitor.leaf(leaf); }
  static auto transform(const T& leaf, auto& function) { return function(leaf); }
  template <class Leaf>
  static Leaf rebuild(Leaves<Leaf>& from) {
    return take_front(from.leaves);
  }
};

template <class T>
using StructureOf = Structure<std::remove_cvref_t<T>>;

/// The structure `T` with `Leaf` for each of its leaves.
template <class T, class Leaf>
using Rebuilt = decltype(StructureOf<T>::rebuild(std::declval<Leaves<Leaf>&>()));

template <class T, class Function>
using Transformed = decltype(StructureOf<T>::transform(std::declval<const T&>(), std::declval<Function&>()));

template <class Part>
void walk_part(const auto& place, const Part& part, auto& visitor) {
  visitor.enter(place);
  Structure<Part>::walk(part, visitor);
  visitor.leave();
}

template <template <class...> class Tuple, class... Parts>
struct TupleStructure {
  static constexpr bool has_fields = (StructureOf<Parts>::has_fields || ...);
  static void walk(const Tuple<Parts...>& tuple, auto& visitor) {
    [[maybe_unused]] std::size_t position = 0;
    std::apply([&](const auto&... part) { (walk_part(position++, part, visitor), ...); }, tuple);
  }
  template <class Function>
  static auto transform(const Tuple<Parts...>& tuple, Function& function) {
    using Result = Tuple<Transformed<Parts, Function>...>;
    return std::apply([&](const auto&... part) { return Result{StructureOf<Parts>::transform(part, function)...}; },
                      tuple);
  }
  template <class Leaf>
  static auto rebuild(Leaves<Leaf>& from) {
    return Tuple<Rebuilt<Parts, Leaf>...>{StructureOf<Parts>::rebuild(from)...};
  }
};

template <class... Parts>
struct Structure<std::tuple<Parts...>> : TupleStructure<std::tuple, Parts...> {};

template <class First, class Second>
struct Structure<std::pair<First, Second>> : TupleStructure<std::pair, First, Second> {};

template <class T, std::size_t N>
struct Structure<std::array<T, N>> {
  static constexpr bool has_fields = Structure<T>::has_fields;
  static void walk(const std::array<T, N>& parts, auto& visitor) {
    std::size_t position = 0;
    for (const T& part : parts) walk_part(position++, part, visitor);
  }
  template <class Function>
  static auto transform(const std::array<T, N>& parts, Function& function) {
    std::array<Transformed<T, Function>, N> result;
    for (std::size_t n = 0; n < N; ++n) result[n] = Structure<T>::transform(parts[n], function);
    return result;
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
  static constexpr bool has_fields = Structure<T>::has_fields;
  static void walk(const std::vector<T>& parts, auto& visitor) {
    visitor.length(parts.size());
    for (std::size_t n = 0; n < parts.size(); ++n) walk_part<T>(n, parts[n], visitor);
  }
  template <class Function>
  static auto transform(const std::vector<T>& parts, Function& function) {
    std::vector<Transformed<T, Function>> result;
    result.reserve(parts.size());
    for (const T& part : parts) result.push_back(Structure<T>::transform(part, function));
    return result;
  }
  template <class Leaf>
  static auto rebuild(Leaves<Leaf>& from) {
    std::vector<Rebuilt<T, Leaf>> parts(take_front(from.lengths));
    for (auto& part : parts) part = Structure<T>::rebuild(from);
    return parts;
  }
};

template <class T, class Compare>
struct Structure<std::map<std::string, T, Compare>> {
  static constexpr bool has_fields = Structure<T>::has_fields;
  static void walk(const std::map<std::string, T, Compare>& parts, auto& visitor) {
    visitor.length(parts.size());
    for (const auto& [key, part] : parts) walk_part(key, part, visitor);
  }
  template <class Function>
  static auto transform(const std::map<std::string, T, Compare>& parts, Function& function) {
    std::map<std::string, Transformed<T, Function>, Compare> result;
    for (const auto& [key, part] : parts) result.emplace(key, Structure<T>::transform(part, function));
    return result;
  }
  template <class Leaf>
  static auto rebuild(Leaves<Leaf>& from) {
    std::map<std::string, Rebuilt<T, Leaf>, Compare> parts;
    for (std::size_t left = take_front(from.lengths); left > 0; --left) {
      const std::string& key = take_front(from.keys);
      parts.emplace(key, Structure<T>::rebuild(from));
    }
    return parts;
  }
};

template <class T>
struct Structure<std::optional<T>> {
  static constexpr bool has_fields = Structure<T>::has_fields;
  static void walk(const std::optional<T>& part, auto& visitor) {
    visitor.length(part ? 1 : 0);
    if (part) Structure<T>::walk(*part, visitor);
  }
  template <class Function>
  static std::optional<Transformed<T, Function>> transform(const std::optional<T>& part, Function& function) {
    if (!part) return std::nullopt;
    return Structure<T>::transform(*part, function);
  }
  template <class Leaf>
  static std::optional<Rebuilt<T, Leaf>> rebuild(Leaves<Leaf>& from) {
    if (take_front(from.lengths) == 0) return std::nullopt;
    return Structure<T>::rebuild(from);
  }
};

template <class T>
Flattened flatten(const T& value) {
  Flattened flat;
  Structure<T>::walk(value, flat);
  return flat;
}

template <class T, class Leaf>
Rebuilt<T, Leaf> rebuild(const std::vector<Leaf>& leaves, const Outline& outline) {
  Leaves<Leaf> from{leaves, outline.lengths, outline.keys};
  return StructureOf<T>::rebuild(from);
}

}  // namespace squall::detail
