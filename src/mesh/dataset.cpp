#include "mesh/dataset.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/interrupt.hpp"
#include "core/shape.hpp"
#include "squall/graph/connectivity.hpp"

namespace squall::mesh {
namespace {

/// What the attributes say about stored numbers.
class Unpacker {
 public:
  explicit Unpacker(const Header& header)
      : scale_(header.attributes.number("scale_factor").value_or(1)),
        offset_(header.attributes.number("add_offset").value_or(0)),
        wrap_(header.attributes.keyword("_Unsigned") == "true" ? std::ldexp(1, 8 * header.bytes) : 0),
        fill_(header.attributes.number("_FillValue").value_or(NAN)),
        missing_(header.attributes.number("missing_value").value_or(NAN)) {}

  double operator()(double stored) const {
    // Unwritten reals hold 9.97e36, and unwritten integers of 64 bits nearly their limit.
    constexpr double unwritten = 9e18;
    if (stored == fill_ || stored == missing_ || (std::abs(stored) > unwritten && !std::isinf(stored))) return NAN;
    return (stored < 0 ? stored + wrap_ : stored) * scale_ + offset_;
  }

 private:
  double scale_, offset_, wrap_, fill_, missing_;
};

}  // namespace

std::string lower_case(std::string text) {
  for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return text;
}

std::string Attributes::text(const std::string& name) const {
  const auto found = texts.find(name);
  if (found == texts.end()) return "";
  const std::string& padded = found->second;
  const std::size_t first = padded.find_first_not_of(" \t\n");
  return first == std::string::npos ? "" : padded.substr(first, padded.find_last_not_of(" \t\n") + 1 - first);
}

std::string Attributes::keyword(const std::string& name) const { return lower_case(text(name)); }

std::optional<double> Attributes::number(const std::string& name) const {
  if (const auto found = numbers.find(name); found != numbers.end() && !found->second.empty()) return found->second[0];
  const std::string digits = text(name);
  double value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) return std::nullopt;
  return value;
}

const Header* Dataset::find(const std::string& name) const {
  const auto found = std::ranges::find(variables, name, &Header::name);
  return found == variables.end() ? nullptr : &*found;
}

Rows::Rows(const Dataset& dataset, const Header& header, Shape shape)
    : dataset_(dataset), header_(header), shape_(shape) {
  const std::size_t needed = shape == Shape::list ? 1 : 2, rank = header.ranges.size();
  const auto is_repeat = [](const Range& range) {
    return range.size() == 1 || (range.size() > 1 && lower_case(std::string(range.dim.name())) == "time");
  };
  if (header.bytes == 0) throw BadVariable(header.name + " does not hold numbers");
  if (rank < needed || !std::ranges::all_of(std::span(header.ranges).first(rank - needed), is_repeat)) {
    throw BadVariable(fmt::format("{} is on {}, but should have {}", header.name, core::describe(header.ranges),
                                  needed == 1 ? "one dimension" : "two dimensions"));
  }
  row_axis_ = shape == Shape::slots_last ? rank - 2 : rank - 1;
  slot_axis_ = shape == Shape::slots_first ? rank - 2 : rank - 1;
  if (count() == 0 || width() == 0) throw BadVariable(header.name + " is empty");
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max() - 1;
  if (count() > most || width() > max_slots) {
    throw BadVariable(fmt::format("{} is on {}, but a mesh has at most {} elements, with {} neighbours each",
                                  header.name, core::describe(header.ranges), most, max_slots));
  }
}

std::vector<double> Rows::read(std::int64_t begin, std::int64_t end) const {
  std::vector<Range> box;
  for (const Range& range : header_.ranges) box.push_back(range.dim.range(0, 1));
  box[slot_axis_].end = width();
  box[row_axis_] = box[row_axis_].dim.range(begin, end);
  std::vector<double> values((end - begin) * width());
  dataset_.read(header_, box, values);
  return values;
}

void Rows::for_each(const std::function<void(std::int64_t, std::span<const double>)>& visit) const {
  // Slabs are few, since each may decompress a chunk that holds the whole variable.
  constexpr std::int64_t first_slab = 1 << 16, growth = 16;
  const Unpacker unpack(header_);
  const std::int64_t slots = width();
  std::vector<double> row_values(slots);
  for (std::int64_t begin = 0, end = 0; begin < count(); begin = end) {
    core::check_interrupt();
    end = std::min(count(), std::max(first_slab, growth * begin));
    const std::vector<double> slab = read(begin, end);
    const std::int64_t rows = end - begin;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t slot = 0; slot < slots; ++slot)
        row_values[slot] = unpack(slab[shape_ == Shape::slots_first ? slot * rows + row : row * slots + slot]);
      visit(begin + row, row_values);
    }
  }
}

std::string Rows::place(std::int64_t row, std::optional<std::int64_t> slot) const {
  std::vector<std::string> positions(header_.ranges.size(), "0");
  positions[slot_axis_] = slot ? std::to_string(*slot) : ":";
  positions[row_axis_] = std::to_string(row);
  return fmt::format("{}[{}]", header_.name, fmt::join(positions, ", "));
}

std::string Rows::quote(std::int64_t row, std::optional<std::int64_t> slot) const {
  const std::vector<double> values = read(row, row + 1);
  if (slot || shape_ == Shape::list) return fmt::format("{} is {}", place(row, slot), values[slot.value_or(0)]);
  return fmt::format("{} is ({})", place(row), fmt::join(values, ", "));
}

}  // namespace squall::mesh
