#include "vortex/decode/data.hpp"

#include <algorithm>

#include "runtime/parallel.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using Int = std::int64_t;

/// The index of each of the `per_row` parts of the rows that `indices` names. That of row -1 is negative.
Step spread(const Buffer& indices, Int per_row) {
  if (per_row == 1) return steps::plain(indices);
  const Int count = indices.count * per_row;
  const Step row = steps::quotient(count, per_row);
  return steps::multiply_add(steps::take(side_of(indices), row), per_row,
                             steps::multiply_add(row, -per_row, {Op::sequence, 8, count, {}, 0, 1}));
}

/// Most strings are short, and one wide move is faster than a call.
void copy_text(std::byte* to, const std::byte* to_end, const std::byte* from, const std::byte* from_end, Int count) {
  constexpr Int wide = 32;
  if (count <= wide && to_end - to >= wide && from_end - from >= wide) {
    std::memcpy(to, from, wide);
  } else if (count > 0) {
    std::memcpy(to, from, count);
  }
}

void take_ranges(const Data& data, const Buffer& indices, Data& result, Budget& budget) {
  result.offsets = budget.allocate(indices.count + 1, 8);
  const Int *from = data.offsets.as<Int>(), *rows = indices.as<Int>();
  Int* offsets = result.offsets.as<Int>();
  offsets[0] = 0;
  for (Int n = 0; n < indices.count; ++n)
    offsets[n + 1] = std::min(offsets[n] + (rows[n] < 0 ? 0 : from[rows[n] + 1] - from[rows[n]]), most_rows << 8);
  const Buffer taken = budget.allocate(offsets[indices.count], data.values ? 1 : 8);
  for (Int n = 0; n < indices.count; ++n) {
    if (rows[n] < 0) continue;
    const Int first = from[rows[n]], count = offsets[n + 1] - offsets[n];
    if (data.values) {
      copy_text(taken.data + offsets[n], taken.data + taken.count, data.values.data + first,
                data.values.data + data.values.count, count);
    } else {
      for (Int k = 0; k < count; ++k) taken.as<Int>()[offsets[n] + k] = first + k;
    }
  }
  if (data.values) result.values = taken;
  if (!data.values) result.children = {take(data.children[0], taken, false, budget)};
}

Buffer join(const std::vector<Buffer>& parts, int width, Device device, Budget& budget) {
  if (parts.size() == 1) return parts[0];
  std::vector<Int> starts{0};
  for (const Buffer& part : parts) starts.push_back(starts.back() + part.count);
  Buffer all = budget.allocate(starts.back(), width, device);
  runtime::in_parallel(
      std::ssize(parts), [&](Int n) { copy(all.part(starts[n], parts[n].count), parts[n]); }, device.is_gpu() ? 1 : 0);
  return all;
}

Buffer join_offsets(const std::vector<Data>& parts, Budget& budget) {
  if (parts.size() == 1 && *parts[0].offsets.as<Int>() == 0) return parts[0].offsets;
  std::vector<Int> rows{0}, starts{0};
  for (const Data& part : parts) {
    rows.push_back(rows.back() + part.rows);
    starts.push_back(starts.back() + part.offsets.as<Int>()[part.rows] - *part.offsets.as<Int>());
  }
  Buffer all = budget.allocate(rows.back() + 1, 8);
  *all.as<Int>() = 0;
  runtime::in_parallel(std::ssize(parts), [&](Int n) {
    const Int *own = parts[n].offsets.as<Int>(), shift = starts[n] - own[0];
    std::transform(own + 1, own + 1 + parts[n].rows, all.as<Int>() + rows[n] + 1, [=](Int end) { return end + shift; });
  });
  return all;
}

/// The range of values, or of the children's rows, that a part uses.
std::pair<Int, Int> used_range(const Data& part) {
  if (!part.offsets) return {0, part.rows * part.per_row};
  return {*part.offsets.as<Int>(), part.offsets.as<Int>()[part.rows]};
}

}  // namespace

bool has_offsets(const Type& type) {
  return is_text(type) || type.kind == Kind::list || std::ranges::any_of(type.children, has_offsets);
}

void require_supported(const Type& type) {
  expect(type.kind != Kind::unsupported,
         "its type is not supported, as maps, unions and variants are not. The file's other columns can be read.");
  for (const Type& child : type.children) require_supported(child);
}

Data no_rows(const Type& type, Device device) {
  Data data{.per_row = type.kind == Kind::fixed_list ? type.size : words_of(type)};
  if (is_fixed(type) || is_text(type)) data.values = Buffer::allocate(0, size_of(type.dtype), device);
  if (is_text(type) || type.kind == Kind::list) {
    data.offsets = Buffer::allocate(1, 8, {});
    *data.offsets.as<Int>() = 0;
  }
  for (const Type& child : type.children) data.children.push_back(no_rows(child, device));
  return data;
}

Data slice(const Data& data, Int begin, Int end) {
  Data part = data;
  part.rows = end - begin;
  if (data.valid) part.valid = data.valid.part(begin, part.rows);
  if (data.offsets) {
    part.offsets = data.offsets.part(begin, part.rows + 1);
    return part;
  }
  if (data.values) part.values = data.values.part(begin * data.per_row, part.rows * data.per_row);
  for (Data& child : part.children) child = slice(child, begin * data.per_row, end * data.per_row);
  return part;
}

Data take(const Data& data, const Buffer& indices, bool may_be_null, Budget& budget) {
  const Device device = indices.device;
  Data result{.rows = indices.count, .per_row = data.per_row};
  if (data.valid) {
    result.valid = evaluate(steps::take(side_of(data.valid), steps::plain(indices)), device, budget);
  } else if (may_be_null) {
    result.valid = evaluate(steps::between(steps::plain(indices), 0, low_bits(63)), device, budget);
  }
  if (data.offsets) {
    take_ranges(data, indices, result, budget);
    return result;
  }
  expect(data.per_row == 0 || indices.count <= most_rows / data.per_row, "it has more than 2^48 elements");
  if (data.values) {
    result.values = evaluate(steps::take(side_of(data.values), spread(indices, data.per_row)), device, budget);
  } else if (!data.children.empty()) {
    const Buffer inner = data.per_row == 1 ? indices : evaluate(spread(indices, data.per_row), device, budget);
    for (const Data& child : data.children) result.children.push_back(take(child, inner, false, budget));
  }
  return result;
}

Data concatenate(const std::vector<Data>& parts, const Type& type, Device device, Budget& budget) {
  if (parts.empty()) return no_rows(type, device);
  Data all{.per_row = parts[0].per_row};
  const bool has_nulls = std::ranges::any_of(parts, [](const Data& part) { return static_cast<bool>(part.valid); });
  std::vector<Buffer> valid, values;
  for (const Data& part : parts) {
    all.rows += part.rows;
    expect(all.rows <= most_rows, "it has more than 2^48 elements");
    if (has_nulls)
      valid.push_back(part.valid ? part.valid : evaluate(steps::constant(1, 1, part.rows), device, budget));
    const auto [begin, end] = used_range(part);
    if (part.values) values.push_back(part.values.part(begin, end - begin));
  }
  if (has_nulls) all.valid = join(valid, 1, device, budget);
  if (parts[0].values) all.values = join(values, parts[0].values.width, device, budget);
  if (parts[0].offsets) all.offsets = join_offsets(parts, budget);
  for (std::size_t n = 0; n < type.children.size(); ++n) {
    std::vector<Data> inner;
    for (const Data& part : parts) {
      const auto [begin, end] = used_range(part);
      inner.push_back(slice(part.children[n], begin, end));
    }
    all.children.push_back(concatenate(inner, type.children[n], device, budget));
  }
  return all;
}

void mask(Data& data, const Buffer& valid, Budget& budget) {
  if (!valid) return;
  data.valid =
      data.valid ? evaluate(steps::both(steps::plain(valid), steps::plain(data.valid)), valid.device, budget) : valid;
}

void settle(Data& data) {
  data.null_count = data.valid ? count_zeros(data.valid) : 0;
  if (data.null_count == 0) data.valid = {};
  for (Data& child : data.children) settle(child);
}

Data moved(const Data& data, Device device) {
  Data result{data.rows, data.values.to(device), data.offsets.to(device), data.valid.to(device),
              {},        data.per_row,           data.null_count};
  for (const Data& child : data.children) result.children.push_back(moved(child, device));
  return result;
}

Cascade cascade_of(const Data& data) {
  Cascade cascade;
  if (data.valid) cascade.valid = steps::plain(data.valid);
  for (Int word = 0; data.values && !data.offsets && word < data.per_row; ++word)
    cascade.words.push_back(steps::plain(side_of(data.values), 0, data.per_row, word));
  return cascade;
}

Data evaluate(Cascade cascade, Int rows, Device device, Budget& budget) {
  Data data{rows};
  if (cascade.valid) {
    cascade.valid->rows = rows;
    data.valid = evaluate(std::move(*cascade.valid), device, budget);
  }
  if (cascade.words.empty()) return data;
  data.per_row = std::ssize(cascade.words);
  data.values = budget.allocate(rows * data.per_row, cascade.words[0].width, device);
  std::vector<Job> jobs;
  for (Step& word : cascade.words) jobs.push_back({std::move(word), 0, rows, std::ssize(jobs), data.per_row});
  run_jobs(std::move(jobs), data.values);
  return data;
}

}  // namespace squall::vortex
