#include "squall/column/band.hpp"

#include <fmt/format.h>

#include "column/levels.hpp"
#include "graph/algebra.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

using graph::assume;
using graph::range_of;
using graph::shifted;
using graph::times;

/// Far beyond any use, and small enough that no sum of offsets overflows.
constexpr int max_offset = 1 << 20;

/// The dtype that literal entries take.
DType dtype_of_entries(const Band& band) {
  graph::Tracer& tracer = graph::Tracer::current();
  const graph::Type both = graph::promote(tracer.type_of(band.rows()), tracer.type_of(band.columns()));
  return graph::promote(both, {DType::f64, true}).dtype;
}

Field on_rows(const Band& band, const Field& value) {
  const Field strong = graph::typed(value, dtype_of_entries(band));
  return band.rows().has(band.dim()) ? strong[range_of(band.rows(), band.dim())] : strong;
}

/// `value` in the rows where a diagonal has an entry. It is not read in the others.
Field where_present(const Band& band, int offset, const Field& value) {
  const Dim dim = band.dim();
  if (!band.rows().has(dim) || !band.columns().has(dim)) return value;
  const Field lowest = first(band.columns(), dim) - offset, highest = last(band.columns(), dim) - offset;
  const bool is_cut_below = assume(first(band.rows(), dim) < lowest) != 0;
  const bool is_cut_above = assume(last(band.rows(), dim) > highest) != 0;
  if (!is_cut_below && !is_cut_above) return value;
  const Region present = !is_cut_above   ? dim >= lowest
                         : !is_cut_below ? dim <= highest
                                         : (dim >= lowest) & (dim <= highest);
  return on_rows(band, where(present, graph::typed(value, dtype_of_entries(band)), 0));
}

/// For a band whose rows have no levels: the level of its columns that a key stands for.
Field level_of(const Band& band, int key) {
  return key >= 0 ? first(band.columns(), band.dim()) + key : last(band.columns(), band.dim()) + (key + 1);
}

bool has_column(const Band& band, const Field& level) {
  return assume((level >= first(band.columns(), band.dim())) & (level <= last(band.columns(), band.dim()))) != 0;
}

void accumulate(Band::Diagonals& diagonals, int offset, const Field& term) {
  const auto [entry, is_new] = diagonals.try_emplace(offset, term);
  if (!is_new) entry->second = graph::plus(entry->second, term);
}

void require_same_dim(std::string_view action, const Band& a, const Band& b) {
  if (a.dim() != b.dim())
    throw TraceError(fmt::format("cannot {} bands along {} and {}", action, a.dim().name(), b.dim().name()));
}

std::string describe(const Band& band) {
  return fmt::format("rows on {} and columns on {}", describe_levels(band.rows(), band.dim()),
                     describe_levels(band.columns(), band.dim()));
}

/// The product of a band whose rows have no levels and one that has levels on both sides.
Band::Diagonals row_times_band(const Band& row, const Band& band) {
  const Dim dim = row.dim();
  Band::Diagonals product;
  for (const auto& [key, left] : row.diagonals()) {
    const Field level = level_of(row, key);
    if (!has_column(row, level)) continue;
    for (const auto& [offset, right] : band.diagonals()) {
      if (!has_column(band, level + offset)) continue;
      const Field origin = key >= 0 ? first(band.columns(), dim) : last(band.columns(), dim) + 1;
      accumulate(product, static_cast<int>(assume(level + offset - origin)),
                 times(left, graph::at_level(right, dim, level)));
    }
  }
  return product;
}

Band on_diagonal(const Band& like, const Field& diagonal) {
  if (!have_same_levels(like.rows(), like.columns(), like.dim()))
    throw TraceError("cannot add a diagonal to a band that is not square: it has " + describe(like));
  return {like.dim(), like.rows(), like.columns(), {{0, diagonal}}};
}

}  // namespace

Band::Band(Dim dim, const Field& rows, const Field& columns, const Diagonals& diagonals)
    : dim_(dim), rows_(rows), columns_(columns) {
  graph::Tracer& tracer = graph::Tracer::current();
  (void)tracer.declare(dim);
  for (const Field& side : {rows, columns}) tracer.require_outside_loops(side, "make a band on");
  for (const auto& [offset, diagonal] : diagonals) {
    if (offset > max_offset || offset < -max_offset)
      throw ArgumentError(fmt::format("the offset {} of a diagonal is beyond 2^20", offset));
    if (offset != 0 && !columns.has(dim)) {
      throw ArgumentError(
          fmt::format("a band whose columns lack {} has only the diagonal 0, but got {}", dim.name(), offset));
    }
    if (diagonal.has(dim) && !rows.has(dim))
      throw ArgumentError(fmt::format("a band's rows lack {}, so its entries cannot vary along it", dim.name()));
    if (graph::literal_of(diagonal) != 0) unscaled_.emplace(offset, diagonal);
  }
}

Band::Diagonals Band::diagonals() const {
  Diagonals scaled = unscaled_;
  for (auto& [offset, diagonal] : scaled) diagonal = times(scale_, diagonal);
  return scaled;
}

int Band::width() const { return unscaled_.empty() ? 0 : unscaled_.rbegin()->first - unscaled_.begin()->first + 1; }

Field Band::operator[](int offset) const {
  const auto found = unscaled_.find(offset);
  return on_rows(*this, found == unscaled_.end() ? 0 : where_present(*this, offset, times(scale_, found->second)));
}

Field Band::operator()(const Field& x) const {
  if (x.has(dim_) && !have_same_levels(x, columns_, dim_) &&
      (!columns_.has(dim_) ||
       assume((first(x, dim_) > first(columns_, dim_)) | (last(x, dim_) < last(columns_, dim_))) != 0)) {
    throw TraceError(fmt::format("cannot apply a band with {} to a field on {} along {}", describe(*this),
                                 describe_levels(x, dim_), dim_.name()));
  }
  std::optional<Field> total;
  for (const auto& [offset, diagonal] : unscaled_) {
    const bool is_row = columns_.has(dim_) && !rows_.has(dim_);
    if (is_row && !has_column(*this, level_of(*this, offset))) continue;
    const Field read = is_row ? graph::at_level(x, dim_, level_of(*this, offset)) : shifted(x, dim_, offset);
    const Field term = where_present(*this, offset, times(diagonal, read));
    total = total ? *total + term : term;
  }
  if (total) return on_rows(*this, times(scale_, *total));
  const Field column = x.has(dim_) ? take(x, dim_, first(x, dim_)) : x;
  return on_rows(*this, zeros_like(graph::typed(column, dtype_of_entries(*this))));
}

Band operator*(const Field& scale, const Band& matrix) {
  if (scale.has(matrix.dim_) && !matrix.rows_.has(matrix.dim_))
    throw ArgumentError(fmt::format("a band's rows lack {}, so their scale cannot vary along it", matrix.dim_.name()));
  Band scaled = matrix;
  scaled.scale_ = times(scale, matrix.scale_);
  if (graph::literal_of(scale) == 0) scaled.unscaled_.clear();
  return scaled;
}

Band diagonal(const Field& x, Dim dim) {
  if (!x.has(dim)) {
    throw ArgumentError(
        fmt::format("diagonal needs a field with the dimension {}. Any other can multiply a band itself.", dim.name()));
  }
  return {dim, x, x, {{0, x}}};
}

Band operator+(const Band& a, const Band& b) {
  require_same_dim("add", a, b);
  if (!have_same_levels(a.rows(), b.rows(), a.dim()) || !have_same_levels(a.columns(), b.columns(), a.dim()))
    throw TraceError(fmt::format("cannot add a band with {} to one with {}", describe(b), describe(a)));
  Band::Diagonals total = a.diagonals();
  for (const auto& [offset, diagonal] : b.diagonals()) accumulate(total, offset, diagonal);
  return {a.dim(), a.rows(), a.columns(), total};
}

Band operator*(const Band& a, const Band& b) {
  require_same_dim("multiply", a, b);
  const Dim dim = a.dim();
  if (!have_same_levels(a.columns(), b.rows(), dim))
    throw TraceError(fmt::format("cannot multiply a band with {} by one with {}", describe(a), describe(b)));
  const auto product = [&](const Band::Diagonals& diagonals) { return Band(dim, a.rows(), b.columns(), diagonals); };
  if (a.width() == 0 || b.width() == 0) return product({});
  const Band::Diagonals of_b = b.diagonals();
  if (!b.columns().has(dim)) return product({{0, a(of_b.at(0))}});
  if (!a.rows().has(dim) && b.rows().has(dim)) return product(row_times_band(a, b));
  if (a.rows().has(dim) && !b.rows().has(dim)) {
    throw TraceError(fmt::format("the product of a band with {} and one with {} is dense along {}", describe(a),
                                 describe(b), dim.name()));
  }
  Band::Diagonals diagonals;
  for (const auto& [first_offset, left] : a.diagonals()) {
    for (const auto& [second_offset, right] : of_b) {
      const Field term = times(left, shifted(right, dim, first_offset));
      // Where the second factor is diagonal, the product lacks the same entries as the first.
      const bool is_implied = second_offset == 0 && have_same_levels(b.rows(), b.columns(), dim);
      accumulate(diagonals, first_offset + second_offset, is_implied ? term : where_present(a, first_offset, term));
    }
  }
  return product(diagonals);
}

Band operator*(const Band& matrix, const Field& scale) {
  if (!scale.has(matrix.dim())) return scale * matrix;
  return matrix * Band(matrix.dim(), matrix.columns(), matrix.columns(), {{0, scale}});
}

Band operator-(const Band& matrix) { return -1 * matrix; }
Band operator-(const Band& a, const Band& b) { return a + -b; }
Band operator+(const Band& matrix, const Field& diagonal) { return matrix + on_diagonal(matrix, diagonal); }
Band operator-(const Band& matrix, const Field& diagonal) { return matrix + graph::negated(diagonal); }
Band operator+(const Field& diagonal, const Band& matrix) { return matrix + diagonal; }
Band operator-(const Field& diagonal, const Band& matrix) { return -matrix + diagonal; }

}  // namespace squall::column
