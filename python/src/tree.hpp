#pragma once

#include <functional>
#include <string>
#include <vector>

#include "arrays.hpp"
#include "squall/program/arguments.hpp"

namespace squall::python {

/// A snapshot of nested tuples, lists, mappings, named tuples and dataclasses. It holds all that it found, so it can be
/// read without the GIL while other threads change the original.
class Tree {
 public:
  /// The numbers are those of `Kind` in _structures.py.
  enum class Kind : std::uint8_t {
    array,
    number,
    field,
    connectivity,
    fixed,
    tuple,
    list,
    dict,
    named_tuple,
    dataclass,
    marked,
    other
  };

  /// A container comes before its contents. A static one is `fixed`, and followed by itself taken apart, for its words.
  struct Part {
    Kind kind;
    /// A leaf or a fixed value itself, a dict's keys, or a class's `Layout`.
    nb::object object{};
    std::size_t count = 0;
    /// The position after its contents.
    std::size_t end = 0;
    const Handle* handle = nullptr;
    const Connectivity* connectivity = nullptr;
    detail::Number number{};

    bool is_leaf() const { return kind < Kind::fixed; }
    Field field() const;
    bool has_number_of(const Part& other) const;
  };

  /// `noun` is what messages call each value that is added, before its name.
  explicit Tree(const char* noun) : noun_(noun) {}

  /// `name`, a str or null, must outlive the tree's use in messages. All in a static value is fixed.
  void add(nb::handle value, nb::handle name = {}, bool is_static = false);

  /// Numbers the structure and the fixed values, so that equal words mean equal traces. `seen` keeps the values.
  void add_words(const nb::dict& seen);
  /// Adds to the words which of its numbers equal which of `other`.
  void add_equalities(const Tree& other);

  /// Shows the arrays, and the numbers if `with_numbers`, to a listing. It takes the GIL only if names are wanted.
  void list(detail::Listing& listing, bool with_numbers) const;

  /// The same structure with other leaves: a value for each that was added.
  using Replace = std::function<nb::object(const Part&)>;
  nb::list rebuild(const Replace& replace) const;
  /// The same for the first one.
  nb::object rebuild_first(const Replace& replace) const { return rebuild_part(0, replace); }

  /// For each leaf of this tree, the part in the same place of `other`. Names may come in any order, and a tuple or
  /// list stands for any container. Throws ArgumentError if they do not match.
  std::vector<const Part*> match(const Tree& other) const;

  /// "argument 'state'.tracers[2]"
  std::string describe(const Part& part) const { return describe(&part - parts.data()); }

  std::vector<Part> parts;

 private:
  struct Root {
    std::size_t position;
    nb::handle name;
  };

  void add_part(nb::handle value, bool is_static, int depth);
  void add_container(Kind kind, const nb::object& layout, nb::handle value, bool is_static, int depth);

  nb::object rebuild_part(std::size_t position, const Replace& replace) const;
  void match_part(std::size_t position, const Tree& other, std::size_t other_position,
                  std::vector<const Part*>& found) const;
  std::size_t child(std::size_t position, std::size_t number) const;
  std::string path_within(std::size_t root, std::size_t position) const;
  std::string describe(std::size_t position) const;

  const char* noun_;
  std::vector<Root> roots_;
  std::vector<std::int64_t> words_;
};

}  // namespace squall::python
