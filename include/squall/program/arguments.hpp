// What can be passed to a program.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "squall/core/array.hpp"
#include "squall/graph/connectivity.hpp"
#include "squall/graph/structure.hpp"

namespace squall {

template <class T>
struct Static {
  T value;
};

/// Passes a number, or a structure of numbers, to the function as it is, so that it can drive an `if` or a loop.
/// Each new value is traced and compiled. Strings, enums, dimensions, ranges and `std::nullopt` are always static.
template <class T>
Static<T> as_static(T value) {
  return {std::move(value)};
}

namespace detail {

template <class T>
inline constexpr bool is_marked_static = false;
template <class T>
inline constexpr bool is_marked_static<Static<T>> = true;

template <class T>
concept Text = std::is_convertible_v<const T&, std::string_view>;

template <class T>
concept Fixed = is_marked_static<T> || Text<T> || std::is_enum_v<T> || std::is_same_v<T, Dim> ||
    std::is_same_v<T, Dims> || std::is_same_v<T, Range> || std::is_same_v<T, std::nullopt_t>;

/// An array or a number, for the length of one call.
struct Argument {
  const Array* array = nullptr;
  Number number{};
};

/// A visitor of `Structure::walk` that lists the arguments or the outputs of a call. Once it has grown, it allocates
/// nothing unless it is asked for names.
class Listing {
 public:
  template <class T>
  void leaf(const T& value) {
    if constexpr (is_marked_static<T>) {
      OfStatic visitor{*this};
      StructureOf<decltype(value.value)>::walk(value.value, visitor);
    } else if constexpr (Fixed<T>) {
      add_fixed(value);
    } else if constexpr (Numeric<T>) {
      add({nullptr, Number(value)});
    } else if constexpr (std::is_same_v<T, Connectivity>) {
      add_table(value);
    } else {
      static_assert(
          std::is_same_v<T, Array>,
          "an argument must be an Array, a number, a Connectivity, a Mesh, a Vortex column, a string, an enum, a Dim, "
          "as_static(...), or a tuple, pair, array, vector, optional or std::map<std::string, ...> of these");
      add({&value});
    }
  }
  void length(std::size_t count) {
    words.push_back(static_cast<std::int64_t>(count));
    if (wants_names) outline.lengths.push_back(count);
  }
  void enter(std::size_t position) {
    if (wants_names) path_.push_back('[' + std::to_string(position) + ']');
  }
  void enter(const std::string& key);
  /// Enters a part that messages call `step`, such as `.rho`. It is no part of the outline or of the words.
  void enter_as(std::string step) {
    if (wants_names) path_.push_back(std::move(step));
  }
  void leave() {
    if (wants_names) path_.pop_back();
  }

  void reset(bool with_names);

  std::vector<Argument> leaves;
  /// The leaves that are tables, by their positions.
  std::vector<std::pair<std::size_t, const Connectivity*>> tables;
  /// The lengths, keys and static values.
  std::vector<std::int64_t> words;
  bool wants_names = false;
  /// If names are wanted: the way to each leaf, such as `[2]["rho"]`, and the outline of the whole.
  std::vector<std::string> paths;
  Outline outline;

 private:
  struct OfStatic {
    Listing& listing;
    void leaf(const auto& value) { listing.add_fixed(value); }
    void length(std::size_t count) { listing.length(count); }
    void enter(std::size_t) {}
    void enter(const std::string& key) { listing.add_text(key); }
    void leave() {}
  };

  template <class T>
  void add_fixed(const T& value) {
    if constexpr (Text<T>) {
      if constexpr (std::is_pointer_v<T>) require_not_null(value);
      add_text(value);
    } else if constexpr (std::is_same_v<T, Dims>) {
      length(value.size());
      for (const Dim dim : value) add_fixed(dim);
    } else if constexpr (std::is_same_v<T, Range>) {
      add_fixed(value.dim);
      words.insert(words.end(), {value.begin, value.end});
    } else if constexpr (std::is_same_v<T, Dim>) {
      add_text(value.name());
    } else if constexpr (std::is_enum_v<T>) {
      words.push_back(static_cast<std::int64_t>(value));
    } else if constexpr (!std::is_same_v<T, std::nullopt_t>) {
      static_assert(Numeric<T>, "as_static takes numbers, strings, enums and dimensions, and structures of these");
      const Number number(value);
      words.insert(words.end(), {number.bits, number.imaginary_bits});
    }
  }
  void add(const Argument& argument);
  void add_table(const Connectivity& connectivity);
  void add_text(std::string_view text);
  static void require_not_null(const char* text);

  std::vector<std::string> path_;
};

/// Turns a leaf of a call's arguments into what the function receives: the next of `fields`, or without any, itself.
struct Receive {
  std::span<const Field> fields;

  template <class T>
  auto operator()(const T& leaf) {
    if constexpr (is_marked_static<T>) {
      return leaf.value;
    } else if constexpr (Text<T>) {
      return std::string(leaf);
    } else if constexpr (Fixed<T> || std::is_same_v<T, Region>) {
      return leaf;
    } else if constexpr (std::is_same_v<T, Connectivity>) {
      return fields.empty() ? leaf : traced_connectivity(take_front(fields));
    } else if constexpr (std::is_constructible_v<Field, T>) {
      return fields.empty() ? Field(leaf) : take_front(fields);
    } else {
      return Field();  // `Listing` gives the error
    }
  }
};

/// The arrays given to `into`: one, a braced list, or a structure of them.
class Outputs {
 public:
  template <std::same_as<Array>... More>
  Outputs(const Array& first, const More&... more) : few_{&first, &more...} {}
  template <class Arrays>
  requires(std::is_class_v<Arrays> && !std::is_same_v<Arrays, Array>) Outputs(const Arrays& arrays)
      : structure_(&arrays) {
    walk_ = [](const void* given, Listing& listing) {
      Structure<Arrays>::walk(*static_cast<const Arrays*>(given), listing);
    };
  }

  void list(Listing& listing) const;

 private:
  std::array<const Array*, 32> few_{};
  const void* structure_ = nullptr;
  void (*walk_)(const void*, Listing&) = nullptr;
};

}  // namespace detail
}  // namespace squall
