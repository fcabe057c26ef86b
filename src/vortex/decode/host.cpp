#include "vortex/decode/host.hpp"

#include <algorithm>
#include <numeric>

#include "core/dtypes.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/decode/text.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using enum Encoding;
using Int = std::int64_t;

Buffer repeated(Int value, Int count, Budget& budget) { return evaluate(steps::constant(value, 8, count), {}, budget); }

Buffer one_range(Int count, Budget& budget) {
  return evaluate({Op::sequence, 8, 2, {}, 0, std::uint64_t(count)}, {}, budget);
}

/// One row.
Data decode_scalar(Bytes scalar, const Type& type, Budget& budget) {
  if (type.kind == Kind::null || is_null_scalar(scalar))
    return take(no_rows(type, {}), repeated(-1, 1, budget), true, budget);
  Data data = no_rows(type, {});
  data.rows = 1;
  if (!type.children.empty() || type.kind == Kind::structure) {
    const std::vector<Bytes> parts = read_nested_scalar(scalar);
    const bool is_structure = type.kind == Kind::structure;
    expect(type.kind == Kind::list || std::ssize(parts) == (is_structure ? std::ssize(type.children) : type.size),
           "a scalar of {} parts cannot be a {}", parts.size(), type.describe());
    std::vector<Data> decoded;
    decoded.reserve(parts.size());
    for (const Bytes part : parts)
      decoded.push_back(decode_scalar(part, type.children[is_structure ? decoded.size() : 0], budget));
    if (type.kind == Kind::list) data.offsets = one_range(std::ssize(parts), budget);
    data.children = is_structure ? decoded : std::vector{concatenate(decoded, type.children[0], {}, budget)};
    return data;
  }
  const Words words = is_text(type) ? Words() : read_scalar(scalar, type);
  const Bytes bytes = is_text(type) ? read_text_scalar(scalar)
                                    : std::as_bytes(std::span(words)).first(words_of(type) * size_of(type.dtype));
  data.values = budget.allocate(std::ssize(bytes) / data.values.width, data.values.width);
  std::ranges::copy(bytes, data.values.data);
  if (is_text(type)) data.offsets = one_range(std::ssize(bytes), budget);
  if (type.kind == Kind::string) check_utf8(data);
  return data;
}

/// For each row, the number of its run.
Buffer decode_runs(const Node& node, Budget& budget) {
  const Buffer ends = decode_integers(node.children[0], budget);
  Step runs{Op::runs,
            8,
            node.rows,
            {},
            static_cast<std::uint64_t>(node.offset + node.rows),
            0,
            node.offset,
            stored({Op::sequence, 8, ends.count, {}, 0, 1}, budget),
            side_of(ends)};
  return evaluate(node.rows > 0 ? std::move(runs) : steps::constant(0, 8, 0), {}, budget);
}

Data decode_sparse(const Node& node, Budget& budget) {
  const Patches& patches = *node.patches;
  const Int count = patches.values.rows;
  const Data choices =
      concatenate({decode_on_host(patches.values, budget), decode_scalar(node.buffers[0], *node.type, budget)},
                  *node.type, {}, budget);
  Step choice = steps::constant(count, 8, node.rows);
  if (count > 0) {
    choice = {Op::patch,
              8,
              node.rows,
              {choice},
              static_cast<std::uint64_t>(patches.offset + node.rows),
              0,
              patches.offset,
              stored({Op::sequence, 8, count, {}, 0, 1}, budget),
              side_of(decode_integers(patches.indices, budget))};
  }
  return take(choices, evaluate(std::move(choice), {}, budget), false, budget);
}

Data decode_list_view(const Node& node, Budget& budget) {
  const Data elements = decode_on_host(node.children[0], budget);
  const Buffer starts = decode_integers(node.children[1], budget), sizes = decode_integers(node.children[2], budget);
  Data data{node.rows, {}, budget.allocate(node.rows + 1, 8), decode_validity(node, budget)};
  Int* offsets = data.offsets.as<Int>();
  offsets[0] = 0;
  for (Int row = 0; row < node.rows; ++row) {
    const bool is_valid = !data.valid || data.valid.as<bool>()[row];
    const Int start = starts.as<Int>()[row], size = is_valid ? sizes.as<Int>()[row] : 0;
    expect(size == 0 || (start >= 0 && size > 0 && size <= elements.rows - start),
           "list {} lies outside its {} elements", row, elements.rows);
    offsets[row + 1] = std::min(offsets[row] + size, most_rows << 8);
  }
  const Buffer indices = budget.allocate(offsets[node.rows], 8);
  for (Int row = 0; row < node.rows; ++row)
    std::iota(indices.as<Int>() + offsets[row], indices.as<Int>() + offsets[row + 1], starts.as<Int>()[row]);
  data.children = {take(elements, indices, false, budget)};
  return data;
}

}  // namespace

Buffer decode_integers(const Node& node, Budget& budget) {
  return evaluate(steps::convert(std::move(lower(node, budget).words[0]), 8, core::is_signed(node.type->dtype)), {},
                  budget);
}

Buffer decode_validity(const Node& node, Budget& budget) {
  return node.validity ? decode_on_host(*node.validity, budget).values : Buffer();
}

void check_offsets(const Buffer& offsets, Int limit) {
  const std::span own(offsets.as<Int>(), offsets.count);
  expect(own.front() >= 0 && std::ranges::is_sorted(own), "its offsets do not ascend");
  expect(own.back() <= limit, "its offsets reach {}, but there are only {} bytes or elements", own.back(), limit);
}

Data look_up(const Data& values, const Data& codes, DType code_type, Budget& budget) {
  const Buffer indices =
      evaluate(steps::convert(steps::plain(codes.values), 8, core::is_signed(code_type)), {}, budget);
  for (Int row = 0; row < codes.rows; ++row) {
    Int& index = indices.as<Int>()[row];
    if (codes.valid && !codes.valid.as<bool>()[row]) {
      index = -1;
    } else if (index < 0 || index >= values.rows) {
      throw_fault(Fault::code);
    }
  }
  return take(values, indices, static_cast<bool>(codes.valid), budget);
}

Data decode_on_host(const Node& node, Budget& budget) {
  const Type& type = *node.type;
  if (is_fixed(type)) return evaluate(lower(node, budget), node.rows, {}, budget);
  const auto child = [&](std::size_t n) { return decode_on_host(node.children[n], budget); };
  const auto children = [&] {
    std::vector<Data> all;
    for (std::size_t n = 0; n < node.children.size(); ++n) all.push_back(child(n));
    return all;
  };
  switch (node.encoding) {
    case unsupported: refuse_unsupported(node);
    case null: return {.rows = node.rows, .valid = evaluate(steps::constant(0, 1, node.rows), {}, budget)};
    case constant:
      return take(decode_scalar(node.buffers[0], type, budget), repeated(0, node.rows, budget), false, budget);
    case extension:
    case masked: {
      Data data = child(0);
      mask(data, decode_validity(node, budget), budget);
      return data;
    }
    case chunked: return concatenate(children(), type, {}, budget);
    case dictionary: return look_up(child(1), child(0), node.children[0].type->dtype, budget);
    case run_end: return take(child(1), decode_runs(node, budget), false, budget);
    case sparse: return decode_sparse(node, budget);
    case structure: return {node.rows, {}, {}, decode_validity(node, budget), children()};
    case fixed_list: return {node.rows, {}, {}, decode_validity(node, budget), children(), type.size};
    case list_view: return decode_list_view(node, budget);
    case list: {
      Data data{node.rows};
      data.offsets = decode_integers(node.children[1], budget);
      data.valid = decode_validity(node, budget);
      data.children.push_back(child(0));
      check_offsets(data.offsets, data.children[0].rows);
      return data;
    }
    default: return decode_text(node, budget);
  }
}

}  // namespace squall::vortex
