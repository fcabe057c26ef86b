// A NetCDF file as the mesh conventions see it. C++ and Python read files with different libraries.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "squall/core/dim.hpp"
#include "squall/core/error.hpp"

namespace squall::mesh {

/// An entry or a shape that cannot be right, in a file that is otherwise readable.
struct BadVariable : FileError {
  using FileError::FileError;
};

struct Attributes {
  std::map<std::string, std::string> texts{};
  std::map<std::string, std::vector<double>> numbers{};

  /// Without the blanks that Fortran pads with. Empty if there is none.
  std::string text(const std::string& name) const;
  /// The same in lower case.
  std::string keyword(const std::string& name) const;
  /// Some writers store numbers as text.
  std::optional<double> number(const std::string& name) const;
};

/// A variable without its values.
struct Header {
  std::string name;
  std::vector<Range> ranges{};
  Attributes attributes{};
  /// The size of a stored number, or 0 for text.
  int bytes = 0;
};

class Dataset {
 public:
  virtual ~Dataset() = default;

  /// The stored numbers in a box, last dimension fastest, with no attribute applied.
  virtual void read(const Header& variable, std::span<const Range> box, std::span<double> values) const = 0;

  /// Null if there is none.
  const Header* find(const std::string& name) const;

  Attributes attributes;
  std::vector<Header> variables;
};

std::string lower_case(std::string text);

/// A variable with a row for each element of a mesh, and one or more slots in each.
class Rows {
 public:
  enum class Shape { list, slots_last, slots_first };

  /// Throws BadVariable if it has other dimensions than those, and a leading time, which concatenating files adds.
  Rows(const Dataset& dataset, const Header& header, Shape shape);

  const Header& header() const { return header_; }
  Dim dim() const { return header_.ranges[row_axis_].dim; }
  std::int64_t count() const { return header_.ranges[row_axis_].size(); }
  std::int64_t width() const { return shape_ == Shape::list ? 1 : header_.ranges[slot_axis_].size(); }

  /// Visits the rows in order, with their unpacked values; NaN stands for a fill value. It reads in growing slabs, so
  /// that a huge variable that was never written is refused at its first row.
  void for_each(const std::function<void(std::int64_t row, std::span<const double> values)>& visit) const;

  /// "vertex_of_cell[2, 17]", with positions from 0 in the file's order. Without a slot, a colon stands for it.
  std::string place(std::int64_t row, std::optional<std::int64_t> slot = {}) const;
  /// "vertex_of_cell[2, 17] is 99", or the whole row without a slot, with the values as they are stored.
  std::string quote(std::int64_t row, std::optional<std::int64_t> slot = {}) const;

 private:
  std::vector<double> read(std::int64_t begin, std::int64_t end) const;

  const Dataset& dataset_;
  const Header& header_;
  Shape shape_;
  std::size_t row_axis_ = 0, slot_axis_ = 0;
};

}  // namespace squall::mesh
