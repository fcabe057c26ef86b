#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/dtypes.hpp"
#include "core/interrupt.hpp"
#include "core/shape.hpp"
#include "runtime/files.hpp"
#include "runtime/parallel.hpp"
#include "runtime/replace_file.hpp"
#include "vortex/column.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/decode/text.hpp"
#include "vortex/types.hpp"
#include "vortex/write/compress.hpp"
#include "vortex/write/distinct.hpp"
#include "vortex/write/statistics.hpp"

namespace squall::vortex {
namespace {

using Int = std::int64_t;

/// Before compression, as in Vortex's own files.
constexpr Int chunk_bytes = 1 << 20;
/// So many chunks are compressed side by side, and may share a dictionary.
constexpr Int chunks_at_once = 256;
constexpr Int most_shared_values = 65535;

bool can_write(const Type& type) {
  return type.kind == Kind::fixed_list ? can_write(type.children[0]) : is_fixed(type) && words_of(type) == 1;
}

Int row_bytes(const Type& type) {
  return type.kind == Kind::fixed_list ? type.size * row_bytes(type.children[0]) : size_of(type.dtype);
}

std::vector<std::uint8_t> validity_of(const Data& data) {
  if (!data.valid || count_zeros(data.valid) == 0) return {};
  std::vector<std::uint8_t> valid(data.rows);
  for (Int row = 0; row < data.rows; ++row) valid[row] = data.valid.as<std::uint8_t>()[row] != 0 ? 1 : 0;
  return valid;
}

/// What stands under a null is not stored.
Values values_of(const Data& data, DType dtype) {
  Values values{dtype, std::vector<std::uint64_t>(data.rows), validity_of(data)};
  with_unsigned(size_of(dtype), [&]<class T>(T) {
    for (Int row = 0; row < data.rows; ++row) {
      const T bits = values.is_valid(row) ? data.values.as<T>()[row] : 0;
      values.bits[row] = dtype == DType::boolean  ? bits != 0
                         : core::is_signed(dtype) ? static_cast<std::uint64_t>(static_cast<std::make_signed_t<T>>(bits))
                                                  : bits;
    }
  });
  return values;
}

Encoded compress_lists(const Data& data, const Type& type) {
  if (type.kind != Kind::fixed_list) return compress_as(type, values_of(data, type.dtype));
  const auto of_elements = [&](const Data& elements) {
    return Encoded{Encoding::fixed_list, "", {}, {compress_lists(elements, type.children[0])}};
  };
  const Values rows{.dtype = DType::boolean, .valid = validity_of(data)};
  if (rows.valid.empty()) return of_elements(data.children[0]);
  Budget unlimited;
  const Buffer kept = list_true(data.valid, unlimited);
  if (kept.count == 0) return encode::constant(std::nullopt, type.dtype);
  // Each element of a null row repeats the one before it, which costs least.
  const Buffer sources = unlimited.allocate(data.children[0].rows, 8);
  for (Int n = 0, last = *kept.as<Int>() * type.size; n < sources.count; ++n)
    sources.as<Int>()[n] = last = rows.is_valid(n / type.size) ? n : last;
  Encoded dense = with_nulls_of(rows, of_elements(take(data.children[0], sources, false, unlimited)));
  Encoded sparse = encode::sparse(
      std::nullopt, {{DType::u64, {kept.as<Int>(), kept.as<Int>() + kept.count}}, {type.dtype}},
      [](const Values& own) { return compress(own); },
      [&](const Values&) { return of_elements(take(data, kept, false, unlimited).children[0]); });
  return sparse.bytes() < dense.bytes() ? sparse : dense;
}

bool has_dictionary(const Encoded& array) {
  return array.encoding == Encoding::dictionary || std::ranges::any_of(array.children, has_dictionary);
}

struct Chunk {
  Data data{};
  Encoded encoded{};
  std::vector<Zone> zones{};
  /// Its different values, if it pays to list them.
  std::optional<Values> distinct{};
};

class ColumnWriter {
 public:
  ColumnWriter(Container& container, const Column& column)
      : container_(container), column_(column), type_(column.type()) {}

  Layout write() {
    const Int fitting = std::max<Int>(chunk_bytes / std::max<Int>(row_bytes(type_), 1), 1);
    const auto chunk_rows = static_cast<Int>(std::bit_floor(static_cast<std::uint64_t>(fitting)));
    for (Int begin = 0; begin < column_.size(); begin += chunks_at_once * chunk_rows) {
      const Int end = std::min(begin + chunks_at_once * chunk_rows, column_.size());
      const Data data = moved(slice(ColumnAccess::data(column_), begin, end), Device::cpu());
      std::vector<Chunk> chunks(core::divide_up(data.rows, chunk_rows));
      runtime::in_parallel(std::ssize(chunks), [&](Int n) {
        chunks[n] = compress_chunk(slice(data, n * chunk_rows, std::min((n + 1) * chunk_rows, data.rows)));
      });
      for (const Chunk& chunk : chunks) zones_.insert(zones_.end(), chunk.zones.begin(), chunk.zones.end());
      for (std::span<Chunk> left = chunks; !left.empty();) left = left.subspan(write_some(left));
      core::check_interrupt();
    }
    Layout data = chunked_layout(std::move(layouts_));
    const bool is_constant =
        std::ranges::adjacent_find(zones_, [](const Zone& a, const Zone& b) { return a.least != b.least; }) ==
            zones_.end() &&
        std::ranges::all_of(zones_, [](const Zone& zone) { return zone.least == zone.greatest; });
    return zones_.size() > 1 && !is_constant ? add_zones(container_, std::move(data), type_, zones_) : data;
  }

 private:
  Chunk compress_chunk(const Data& data) const {
    if (type_.kind == Kind::fixed_list) return {data, compress_lists(data, type_)};
    const Values values = values_of(data, type_.dtype);
    Chunk chunk{data, compress_as(type_, values), zones_of(values)};
    if (!has_dictionary(chunk.encoded)) return chunk;
    Distinct distinct(type_.dtype);
    for (Int row = 0; row < values.size() && distinct.values().size() <= most_shared_values; ++row)
      distinct.add(values.at(row));
    chunk.distinct = distinct.values();
    return chunk;
  }

  /// Writes the first chunk, and those after it that could share its dictionary. Returns how many.
  std::size_t write_some(std::span<const Chunk> chunks) {
    Distinct shared(type_.dtype);
    std::size_t count = 0;
    for (; count < chunks.size() && (chunks[count].distinct || count > 0); ++count) {
      // One that has no dictionary of its own, such as a short last one, may still fit.
      const Values own = chunks[count].distinct ? *chunks[count].distinct : values_of(chunks[count].data, type_.dtype);
      Int total = shared.values().size();
      for (Int n = 0; n < own.size(); ++n) total += shared.has(own.at(n)) ? 0 : 1;
      if (total > most_shared_values) break;
      for (Int n = 0; n < own.size(); ++n) shared.add(own.at(n));
    }
    chunks = chunks.first(std::max<std::size_t>(count, 1));
    if (count < 2 || !write_sharing(chunks, shared)) {
      for (const Chunk& chunk : chunks) layouts_.push_back(container_.add(chunk.encoded, chunk.data.rows));
    }
    return chunks.size();
  }

  /// Unless that is longer.
  bool write_sharing(std::span<const Chunk> chunks, const Distinct& shared) {
    const DType code_type = shared.values().size() <= 256 ? DType::u8 : DType::u16;
    std::vector<Encoded> codes(chunks.size());
    runtime::in_parallel(std::ssize(chunks), [&](Int n) {
      const Values values = values_of(chunks[n].data, type_.dtype);
      Values own{code_type, std::vector<std::uint64_t>(values.size())};
      for (Int row = 0; row < values.size(); ++row) own.bits[row] = shared.code_of(values.at(row));
      codes[n] = compress(own, {.dictionary = true});
    });
    const Encoded values = compress_as(type_, shared.values(), {true, true, true});
    Int saved = -values.bytes();
    for (std::size_t n = 0; n < chunks.size(); ++n) saved += chunks[n].encoded.bytes() - codes[n].bytes();
    if (saved <= 0) return false;
    std::vector<Layout> children{container_.add(values, shared.values().size())}, of_codes;
    for (std::size_t n = 0; n < chunks.size(); ++n) of_codes.push_back(container_.add(codes[n], chunks[n].data.rows));
    const Int rows = children.emplace_back(chunked_layout(std::move(of_codes))).rows;
    layouts_.push_back(
        parent_layout(Layout::Form::dictionary, rows, std::move(children), encode::dictionary_layout(code_type)));
    return true;
  }

  Container& container_;
  const Column& column_;
  const Type& type_;
  std::vector<Layout> layouts_;
  std::vector<Zone> zones_;
};

/// A type says that it is nullable if there are nulls, whatever the file that it came from said.
Type type_for(const Type& type, const Data& data) {
  Type own = type;
  own.is_nullable |= static_cast<bool>(data.valid);
  if (type.kind == Kind::fixed_list) own.children[0] = type_for(type.children[0], data.children[0]);
  return own;
}

Type checked_schema(const Table& table) {
  Type schema{.kind = Kind::structure, .names = table.names()};
  std::set<std::string_view> names;
  for (const std::string& name : table.names()) {
    if (!names.insert(name).second) throw ArgumentError(fmt::format("write: two columns are called '{}'", name));
    if (!is_utf8(bytes_of(name))) throw ArgumentError("write: a column's name is not UTF-8");
    const Column& column = table[name];
    if (!can_write(column.type())) {
      throw ArgumentError(
          fmt::format("write: column '{}' is {}, but only booleans, numbers, times, decimals of up to 18 digits, and "
                      "fixed-size lists "
                      "of those can be written",
                      name, column.type().describe()));
    }
    schema.children.push_back(type_for(column.type(), ColumnAccess::data(column)));
  }
  return schema;
}

}  // namespace

void write(const std::string& path, const Table& table) {
  const Type schema = checked_schema(table);
  runtime::replace_file(path, [&](const std::filesystem::path& partial) {
    const runtime::Descriptor file(::open(partial.c_str(), O_WRONLY | O_CLOEXEC));
    const auto require = [](bool has_worked) {
      if (!has_worked) throw FileError(std::strerror(errno));
    };
    require(file.number() >= 0);
    Container container([&](std::string_view bytes) { require(file.write_all(bytes)); });
    std::vector<Layout> columns;
    for (const Column& column : table.columns()) columns.push_back(ColumnWriter(container, column).write());
    container.finish(schema, parent_layout(Layout::Form::structure, table.num_rows(), std::move(columns)));
    // Some file systems report a full disk only now, and a crash after the rename must not find half a file.
    require(fsync(file.number()) == 0);
  });
}

}  // namespace squall::vortex
