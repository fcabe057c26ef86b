#include "tree.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gil.hpp"
#include "squall/core/error.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using Kind = Tree::Kind;
using Part = Tree::Part;

constexpr int max_depth = 64;
/// The end of a container whose contents are still being added.
constexpr std::size_t open_end = SIZE_MAX;

Helper layout_of("squall._structures", "layout_of");
Helper inexact_types("squall._structures", "INEXACT_TYPES");
Helper container_key("squall._structures", "container_key");
Helper as_leaf("squall._structures", "as_leaf");

bool is_builtin_number(const PyTypeObject* type) {
  return type == &PyFloat_Type || type == &PyLong_Type || type == &PyBool_Type || type == &PyComplex_Type;
}

/// The keys or the attributes of a container's contents, or null if it has only positions.
nb::object names_of(const Part& part) {
  if (part.kind == Kind::dict) return part.object;
  return part.kind > Kind::dict ? nb::object(part.object.attr("names")) : nb::object();
}

std::string summary_of(const Part& part) {
  if (part.is_leaf()) return "a single value";
  if (part.kind == Kind::fixed) return nb::repr(part.object).c_str();
  const nb::object names = names_of(part);
  if (names.is_valid()) return fmt::format("a structure of {}", nb::repr(names).c_str());
  return fmt::format("a sequence of {}", part.count);
}

std::int64_t number_among(const nb::dict& seen, nb::handle value) {
  const nb::object key = PyUnicode_CheckExact(value.ptr()) ? nb::borrow(value) : nb::make_tuple(value.type(), value);
  // Hashing may let another thread run, so the size of `seen` could be given out twice.
  static std::int64_t last_number = 0;
  const nb::int_ next(++last_number);
  PyObject* number = nullptr;
  outlast_shutdown([&] { number = PyDict_SetDefault(seen.ptr(), key.ptr(), next.ptr()); });
  if (number == nullptr) throw nb::python_error();
  return PyLong_AsLongLong(number);
}

/// Reals count by their bits, since 0.0 equals -0.0 and NaN equals nothing.
void add_value(const nb::dict& seen, nb::handle value, std::vector<std::int64_t>& words) {
  const bool is_real = PyFloat_CheckExact(value.ptr()) ||
                       (!PyUnicode_CheckExact(value.ptr()) && nb::isinstance(value, inexact_types.get()));
  if (!is_real) return words.push_back(number_among(seen, value));
  const detail::Number number = number_of(as_builtin_number(value));
  words.insert(words.end(), {-1 - number_among(seen, value.type()), number.bits, number.imaginary_bits});
}

}  // namespace

Field Part::field() const {
  if (kind == Kind::array) refuse_captured_array();
  if (kind == Kind::connectivity)
    throw TraceError("a Connectivity stands where a Field is needed. It can be an argument, but no result or carry.");
  return kind == Kind::number ? literal(number) : nb::cast<const Field&>(object);
}

bool Part::has_number_of(const Part& other) const {
  const auto words = [](const Part& part) {
    return std::tuple(part.kind, part.number.dtype, part.number.bits, part.number.imaginary_bits);
  };
  return words(*this) == words(other);
}

void Tree::add(nb::handle value, nb::handle name, bool is_static) {
  constexpr std::size_t usual_size = 8;
  parts.reserve(usual_size);
  roots_.reserve(usual_size);
  roots_.push_back({parts.size(), name});
  add_part(value, is_static, 0);
}

void Tree::add_part(nb::handle value, bool is_static, int depth) {
  const auto add_single = [&](Kind kind, nb::object object) -> Part& {
    return parts.emplace_back(Part{.kind = kind, .object = std::move(object), .end = parts.size() + 1});
  };
  const auto add_number = [&](nb::handle builtin) {
    try {
      const detail::Number number = number_of(builtin);
      add_single(Kind::number, nb::borrow(value)).number = number;
    } catch (Error& error) {
      error.add_context(describe(parts.size()));
      throw;
    }
  };
  const PyTypeObject* type = Py_TYPE(value.ptr());
  if (const Handle* handle = handle_of(value); handle != nullptr && !is_static) {
    add_single(Kind::array, nb::borrow(value)).handle = handle;
    return;
  }
  if (!is_static && nb::isinstance<Connectivity>(value)) {
    const auto* connectivity = &nb::cast<const Connectivity&>(value);
    add_single(Kind::connectivity, nb::borrow(value)).connectivity = connectivity;
    return;
  }
  if (is_builtin_number(type)) return is_static ? (void)add_single(Kind::fixed, nb::borrow(value)) : add_number(value);
  if (depth > max_depth) {
    throw ArgumentError(
        fmt::format("{} contains itself, or is nested more than {} deep", describe(roots_.back().position), max_depth));
  }
  if (type == &PyTuple_Type || type == &PyList_Type)
    return add_container(type == &PyTuple_Type ? Kind::tuple : Kind::list, {}, value, is_static, depth);

  const nb::object layout = layout_of(value.type());
  switch (const auto kind = static_cast<Kind>(nb::cast<int>(layout.attr("kind")))) {
    case Kind::tuple:
    case Kind::list:
    case Kind::dict:
    case Kind::named_tuple:
    case Kind::dataclass: return add_container(kind, layout, value, is_static, depth);
    case Kind::marked: return add_part(value.attr("value"), true, depth + 1);
    case Kind::number:
      return is_static ? (void)add_single(Kind::fixed, nb::borrow(value)) : add_number(as_builtin_number(value));
    case Kind::fixed: add_single(kind, nb::borrow(value)); return;
    default:
      if (kind == Kind::field && !is_static) return (void)add_single(kind, nb::borrow(value));
      const nb::object leaf =
          as_leaf(value, is_static, nb::cpp_function([&, position = parts.size()] { return describe(position); }));
      add_single(is_static ? Kind::fixed : Kind::array, leaf).handle = handle_of(leaf);
  }
}

void Tree::add_container(Kind kind, const nb::object& layout, nb::handle value, bool is_static, int depth) {
  const std::size_t start = parts.size();
  if (is_static) parts.push_back({.kind = Kind::fixed, .object = nb::borrow(value), .count = 1, .end = open_end});
  const nb::tuple contents(kind < Kind::dict ? nb::borrow(value) : call(layout.attr("contents"), value));
  const std::size_t position = parts.size();
  parts.push_back({.kind = kind,
                   .object = kind == Kind::dict ? nb::tuple(value) : layout,
                   .count = contents.size(),
                   .end = open_end});
  for (const nb::handle content : contents) add_part(content, is_static, depth + 1);
  parts[start].end = parts[position].end = parts.size();
}

void Tree::add_words(const nb::dict& seen) {
  words_.reserve(2 * parts.size());
  for (const Part& part : parts) {
    words_.push_back(static_cast<std::int64_t>(part.count << 8 | static_cast<std::size_t>(part.kind)));
    if (part.kind == Kind::dict) {
      for (const nb::handle key : nb::borrow<nb::tuple>(part.object)) add_value(seen, key, words_);
    } else if (part.kind == Kind::fixed) {
      add_value(seen, part.count == 0 ? part.object : container_key(part.object), words_);
    } else if (part.kind > Kind::dict) {
      add_value(seen, part.object.attr("type"), words_);
    }
  }
}

void Tree::add_equalities(const Tree& other) {
  for (const Part& own : parts) {
    if (own.kind != Kind::number) continue;
    for (const Part& theirs : other.parts) words_.push_back(own.has_number_of(theirs) ? 1 : 0);
  }
}

void Tree::list(detail::Listing& listing, bool with_numbers) const {
  listing.words.insert(listing.words.end(), words_.begin(), words_.end());
  std::optional<WithGil> gil;
  if (listing.wants_names) gil.emplace();
  for (std::size_t root = 0; root < roots_.size(); ++root) {
    const std::size_t start = roots_[root].position;
    for (std::size_t position = start; position < parts[start].end; ++position) {
      const Part& part = parts[position];
      if (!part.is_leaf() || part.kind == Kind::field || (part.kind == Kind::number && !with_numbers)) continue;
      if (gil) {
        // The library knows the names of arguments, but not those of outputs.
        const std::string name = with_numbers ? fmt::format("[{}]", root) : nb::repr(roots_[root].name).c_str();
        listing.enter_as(name + path_within(start, position));
      }
      if (part.handle != nullptr) {
        listing.leaf(part.handle->array);
      } else if (part.connectivity != nullptr) {
        listing.leaf(*part.connectivity);
      } else {
        with_value(part.number, [&](auto value) { listing.leaf(value); });
      }
      listing.leave();
    }
  }
}

nb::list Tree::rebuild(const Replace& replace) const {
  nb::list values;
  for (const Root& root : roots_) values.append(rebuild_part(root.position, replace));
  return values;
}

nb::object Tree::rebuild_part(std::size_t position, const Replace& replace) const {
  const Part& part = parts[position];
  if (part.is_leaf()) return replace(part);
  if (part.kind == Kind::fixed) return part.object;
  nb::list contents;
  for (std::size_t next = position + 1; next < part.end; next = parts[next].end)
    contents.append(rebuild_part(next, replace));
  if (part.kind == Kind::list) return contents;
  if (part.kind == Kind::tuple) return nb::tuple(contents);
  if (part.kind != Kind::dict) return call(part.object.attr("build"), contents);
  nb::dict dict;
  for (std::size_t n = 0; n < part.count; ++n) dict[part.object[n]] = contents[n];
  return dict;
}

std::vector<const Part*> Tree::match(const Tree& other) const {
  std::vector<const Part*> found;
  match_part(0, other, 0, found);
  return found;
}

void Tree::match_part(std::size_t position, const Tree& other, std::size_t other_position,
                      std::vector<const Part*>& found) const {
  const Part &own = parts[position], &theirs = other.parts[other_position];
  const auto require = [&](bool matches) {
    if (matches) return;
    throw ArgumentError(fmt::format("{} is {}, but {} is {}", describe(position), summary_of(own),
                                    other.describe(other_position), summary_of(theirs)));
  };
  if (own.is_leaf()) {
    require(theirs.is_leaf());
    return found.push_back(&theirs);
  }
  if (own.kind == Kind::fixed) return require(theirs.kind == Kind::fixed && own.object.equal(theirs.object));
  require(theirs.kind > Kind::fixed && theirs.count == own.count);
  const nb::object names = names_of(own), their_names = names_of(theirs);
  const bool is_by_name = names.is_valid() && their_names.is_valid() && !names.equal(their_names);
  if (is_by_name) require(nb::set(names).equal(nb::set(their_names)));
  for (std::size_t n = 0, next = position + 1, their_next = other_position + 1; n < own.count; ++n) {
    if (is_by_name)
      their_next = other.child(other_position, nb::cast<std::size_t>(their_names.attr("index")(names[n])));
    match_part(next, other, their_next, found);
    next = parts[next].end;
    their_next = other.parts[their_next].end;
  }
}

std::size_t Tree::child(std::size_t position, std::size_t number) const {
  for (++position; number > 0; --number) position = parts[position].end;
  return position;
}

/// `position` may be that of the part which is about to be added.
std::string Tree::path_within(std::size_t root, std::size_t position) const {
  std::string path;
  for (std::size_t outer = root; outer != position;) {
    std::size_t inner = outer + 1, number = 0;
    for (; inner != position && parts[inner].end <= position; inner = parts[inner].end) ++number;
    const nb::object names = names_of(parts[outer]);
    if (parts[outer].kind != Kind::fixed)
      path += names.is_valid()
                  ? nb::str(parts[outer].kind == Kind::dict ? "[{!r}]" : ".{}").format(names[number]).c_str()
                  : fmt::format("[{}]", number);
    outer = inner;
  }
  return path;
}

std::string Tree::describe(std::size_t position) const {
  const Root& root = *(std::ranges::upper_bound(roots_, position, {}, &Root::position) - 1);
  const std::string name = root.name.is_valid() ? fmt::format(" {}", nb::repr(root.name).c_str()) : "";
  return noun_ + name + path_within(root.position, position);
}

}  // namespace squall::python
