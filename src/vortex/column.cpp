#include "vortex/column.hpp"

#include <mutex>

#include "core/dtypes.hpp"
#include "core/fork.hpp"
#include "core/shape.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/read/exact.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

const Data& data_of(const Column& column) { return ColumnAccess::data(column); }

const Type& innermost(const Type& type) { return type.kind == Kind::fixed_list ? innermost(type.children[0]) : type; }

/// Of a type whose innermost is fixed.
std::vector<Range> ranges_of(const Type& type, std::int64_t rows) {
  std::vector<Range> ranges{rows_of(rows)};
  for (const Type* own = &type; own->kind == Kind::fixed_list; own = &own->children[0])
    ranges.push_back(Dim(ranges.size() == 1 ? "item" : fmt::format("item{}", ranges.size())).range(0, own->size));
  if (const int words = words_of(innermost(type)); words > 1) ranges.push_back(Dim("word").range(0, words));
  return ranges;
}

void require_fixed(const Type& type, std::string_view action) {
  if (is_fixed(innermost(type))) return;
  const Kind kind = innermost(type).kind;
  throw ArgumentError(fmt::format("{}: a column of {} is no plain array.{}", action, type.describe(),
                                  kind == Kind::structure ? " Take a field of it."
                                  : kind == Kind::null    ? ""
                                                          : " Use its offsets, or hand it to Arrow."));
}

/// Each of a row's `per_row` parts gets its boolean.
Step repeated(const Buffer& valid, std::int64_t per_row) {
  if (per_row == 1) return steps::plain(valid);
  return steps::take(side_of(valid), steps::quotient(valid.count * per_row, per_row));
}

Column of_arrays(const Array& values, const Array* valid) {
  if (!core::is_assigned(values) || (valid != nullptr && !core::is_assigned(*valid)))
    throw ArgumentError("a column cannot be made of an Array that was never assigned");
  if (core::is_complex(values.dtype()) || values.rank() < 1 || values.rank() > 2) {
    throw ArgumentError(
        fmt::format("a column is made of a vector or a matrix of real numbers or booleans, not of {} on {}",
                    name_of(values.dtype()), core::describe(values.ranges())));
  }
  const std::int64_t rows = values.ranges()[0].size();
  Type type = plain_type(values.dtype());
  Data data{values.size(), Buffer::of(values)};
  if (values.rank() == 2) {
    type = {.kind = Kind::fixed_list, .size = values.ranges()[1].size(), .children = {type}};
    Data lists{.rows = rows, .per_row = type.size};
    lists.children.push_back(std::move(data));
    data = std::move(lists);
  }
  if (valid != nullptr) {
    if (valid->dtype() != DType::boolean || valid->rank() != 1 || valid->size() != rows) {
      throw ArgumentError(fmt::format("valid must be a vector of {} booleans, but has {} on {}", rows,
                                      name_of(valid->dtype()), core::describe(valid->ranges())));
    }
    type.is_nullable = true;
    data.valid = Buffer::of(*valid).to(values.device());
    settle(data);
  }
  return ColumnAccess::make(std::make_shared<const Type>(std::move(type)), std::move(data), values.device());
}

}  // namespace

struct Column::Argument {
  core::Mutex mutex;
  Array array;
};

Column::Column(std::shared_ptr<const Type> type, std::shared_ptr<const void> data, Device device)
    : type_(std::move(type)), data_(std::move(data)), device_(device), argument_(std::make_shared<Argument>()) {}
Column::Column(const Array& values) : Column(of_arrays(values, nullptr)) {}
Column::Column(const Array& values, const Array& valid) : Column(of_arrays(values, &valid)) {}

std::int64_t Column::size() const { return data_of(*this).rows; }
std::int64_t Column::null_count() const { return data_of(*this).null_count; }
bool Column::has_nulls() const {
  return null_count() > 0 || (type_->kind == Kind::fixed_list && elements().has_nulls());
}

Array Column::values() const {
  if (is_text(*type_))
    return data_of(*this).values.array(DType::u8, {Dim("byte").range(0, data_of(*this).values.count)});
  require_fixed(*type_, "values");
  const Data* data = &data_of(*this);
  while (!data->values) data = &data->children[0];
  return data->values.array(innermost(*type_).dtype, ranges_of(*type_, size()));
}

Array Column::valid() const {
  Budget unlimited;
  const Buffer valid =
      data_of(*this).valid ? data_of(*this).valid : evaluate(steps::constant(1, 1, size()), device_, unlimited);
  return valid.array(DType::boolean, {rows_of(size())});
}

Array Column::offsets() const {
  if (!data_of(*this).offsets) throw ArgumentError(fmt::format("a column of {} has no offsets", type_->describe()));
  return data_of(*this).offsets.array(DType::i64, {rows_of(size() + 1)});
}

Column Column::elements() const {
  if (type_->kind != Kind::list && type_->kind != Kind::fixed_list)
    throw ArgumentError(fmt::format("a column of {} has no elements", type_->describe()));
  return {{type_, &type_->children[0]}, {data_, &data_of(*this).children[0]}, device_};
}

Column Column::field(std::string_view name) const {
  if (type_->kind != Kind::structure)
    throw ArgumentError(fmt::format("a column of {} has no fields", type_->describe()));
  const std::size_t position = position_of(name, type_->names, "field");
  if (null_count() == 0)
    return {{type_, &type_->children[position]}, {data_, &data_of(*this).children[position]}, device_};
  Type type = type_->children[position];
  type.is_nullable = true;
  Data data = data_of(*this).children[position];
  Budget unlimited;
  mask(data, data_of(*this).valid, unlimited);
  data.null_count = count_zeros(data.valid);
  return ColumnAccess::make(std::make_shared<const Type>(std::move(type)), std::move(data), device_);
}

Array Column::fill_null(const Literal& filler) const {
  require_fixed(*type_, "fill_null");
  const Words words = value_of(filler, innermost(*type_));
  if (!has_nulls()) return values();
  Budget unlimited;
  Data data = data_of(*this);
  while (!data.values) {
    Data elements = data.children[0];
    if (data.valid) mask(elements, evaluate(repeated(data.valid, data.per_row), device_, unlimited), unlimited);
    data = std::move(elements);
  }
  Cascade filled{cascade_of(data).words};
  for (std::size_t n = 0; n < filled.words.size(); ++n) {
    filled.words[n] = steps::choose(steps::plain(data.valid), filled.words[n],
                                    steps::constant(words[n], data.values.width, data.rows));
  }
  return evaluate(std::move(filled), data.rows, device_, unlimited)
      .values.array(innermost(*type_).dtype, ranges_of(*type_, size()));
}

Column::operator Array() const {
  require_fixed(*type_, "cannot convert");
  if (has_nulls()) {
    throw ArgumentError(
        "the column has nulls, which a plain array cannot hold. Say what they become with fill_null, or use its values "
        "together with valid.");
  }
  return values();
}

const Array& Column::as_argument() const {
  const std::lock_guard lock(argument_->mutex);
  if (!core::is_assigned(argument_->array)) argument_->array = static_cast<Array>(*this);
  return argument_->array;
}

Column Column::to(Device device) const {
  return device == device_ ? *this : ColumnAccess::make(type_, moved(data_of(*this), device), device);
}

Table::Table(std::vector<std::pair<std::string, Column>> columns) {
  for (std::pair<std::string, Column>& named : columns) {
    auto [name, column] = std::move(named);
    if (!columns_.empty() && column.size() != num_rows()) {
      throw ArgumentError(fmt::format("column '{}' has {} rows, but column '{}' has {}", name, column.size(),
                                      names_.front(), num_rows()));
    }
    names_.push_back(std::move(name));
    columns_.push_back(std::move(column));
  }
}

const Column& Table::operator[](std::string_view name) const { return columns_[position_of(name, names_, "column")]; }

Table Table::to(Device device) const {
  Table table = *this;
  for (Column& column : table.columns_) column = column.to(device);
  return table;
}

}  // namespace squall::vortex
