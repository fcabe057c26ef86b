#include "vortex/decode/lower.hpp"

#include <array>
#include <limits>

#include "core/dtypes.hpp"
#include "vortex/decode/zstd.hpp"
#include "vortex/kernels/lanes.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using enum Encoding;

SidePointer pending(std::vector<Job> jobs, std::int64_t count, int width, Budget& budget) {
  budget.spend(count, width);
  return std::make_shared<Side>(Side{{.count = count, .width = width}, std::move(jobs)});
}

/// A negative code is out of range, however long the dictionary.
std::uint64_t limit_of_codes(DType code_type, std::int64_t count) {
  const std::uint64_t limit = count;
  return core::is_signed(code_type) ? std::min(limit, std::uint64_t{1} << (8 * size_of(code_type) - 1)) : limit;
}

Step take_values(Step codes, bool may_be_null, DType code_type, SidePointer table) {
  Step step = steps::take(std::move(table), std::move(codes));
  step.first = limit_of_codes(code_type, step.table->buffer.count);
  step.second = may_be_null ? 0 : 1;
  return step;
}

std::optional<Step> take_validity(const Step& codes, std::optional<Step> valid, DType code_type, std::int64_t count,
                                  const SidePointer& table) {
  if (valid) {
    const std::int64_t rows = std::min(valid->rows, codes.rows);
    valid = Step{Op::check_codes, 1, rows, inputs_of(std::move(*valid), codes), limit_of_codes(code_type, count)};
  }
  if (!table) return valid;
  Step taken = steps::take(table, codes);
  return valid ? steps::both(std::move(*valid), std::move(taken)) : std::move(taken);
}

template <class Real, class Bits>
Step unscale(Step&& integers, const Node& node) {
  const auto bits = [](int exponent) { return std::bit_cast<Bits>(power_of_ten<Real>(exponent)); };
  return steps::unary(Op::alp, sizeof(Real), std::move(integers), bits(static_cast<int>(node.numbers[1])),
                      bits(-static_cast<int>(node.numbers[0])));
}

bool has_delta(const Step& step) { return step.op == Op::delta || std::ranges::any_of(step.inputs, has_delta); }

/// Each method gives the node's rows from `skip` on.
class Lowering {
 public:
  Lowering(const Node& root, Budget& budget, std::intptr_t shift)
      : budget_(budget), shift_(shift), visits_left_(256 * count_nodes(root, [](const Node&) { return true; })) {}

  Step values(const Node& node, std::int64_t skip = 0, int word = 0) {
    // The values and the validity of codes need each other, so the work doubles with each level of codes of codes.
    expect(--visits_left_ >= 0, "its codes have codes of their own too many times over");
    const int width = size_of(node.type->dtype);
    const std::int64_t rows = node.rows - skip;
    const auto child = [&](std::size_t n) { return values(node.children[n], skip, word); };
    const auto own = [&](const Node& part) { return values(part, 0, word); };
    switch (node.encoding) {
      case primitive: return steps::plain(buffer(node, width), skip);
      case bits: return {Op::bitmap, 1, rows, {}, 0, 0, node.offset + skip, buffer(node, 1)};
      case bytebool: return steps::between(steps::plain(buffer(node, 1), skip), 1, 255);
      case decimal: return decimal_word(node, skip, word);
      case decimal_parts: return extended(values(node.children[0], skip), is_signed(node.children[0]), word);
      case constant: return steps::constant(read_scalar(node.buffers[0], *node.type)[word], width, rows);
      case masked:
      case extension: return child(0);
      case chunked: return joined(node, skip, width, own);
      case sequence: return {Op::sequence, width, rows, {}, node.numbers[0] + skip * node.numbers[1], node.numbers[1]};
      case bitpacked: {
        Step packed = node.bits == 0
                          ? steps::constant(0, width, rows)
                          : Step{Op::unpack,         width,          rows, {}, static_cast<std::uint64_t>(node.bits), 0,
                                 node.offset + skip, buffer(node, 1)};
        return patched(std::move(packed), node, skip, own);
      }
      case frame_of_reference: {
        Step inner = child(0);
        if (inner.op != Op::adjust) inner = steps::unary(Op::adjust, width, std::move(inner));
        inner.first += node.numbers[0];
        return inner;
      }
      case zigzag: return steps::unary(Op::adjust, width, child(0), 0, 1);
      case delta: return sums(node, skip);
      case dictionary: {
        const Node& codes = node.children[0];
        return take_values(values(codes, skip), valid(codes).has_value(), codes.type->dtype,
                           side(own(node.children[1])));
      }
      case rle: {
        Step step = take_values(rle_index(node, skip), valid(node.children[1]).has_value(), DType::u64,
                                side(values(node.children[0])));
        step.rows = rows;
        return step;
      }
      case run_end: return runs(node, skip, own(node.children[1]));
      case sparse:
        return patched(steps::constant(read_scalar(node.buffers[0], *node.type)[word], width, rows), node, skip, own);
      case alp:
        return patched(
            width == 4 ? unscale<float, std::uint32_t>(child(0), node) : unscale<double, std::uint64_t>(child(0), node),
            node, skip, own);
      case alp_rd: return real_doubles(node, skip);
      case datetime_parts: {
        const auto part = [&](std::size_t n) { return steps::convert(child(n), 8, is_signed(node.children[n])); };
        return steps::multiply_add(steps::multiply_add(part(0), seconds_per_day, part(1)),
                                   ticks_per_second(node.type->unit), part(2));
      }
      case zstd: return steps::plain(side_of(decode_zstd_numbers(node, budget_)), skip);
      default: refuse_unsupported(node);
    }
  }

  std::optional<Step> valid(const Node& node, std::int64_t skip = 0) {
    std::optional<Step> step = maybe_valid(node, skip);
    if (step && step->op == Op::sequence && step->first == 1) return std::nullopt;
    return step;
  }

 private:
  static bool is_signed(const Node& node) { return core::is_signed(node.type->dtype); }

  SidePointer buffer(const Node& node, int width) const {
    const auto address = reinterpret_cast<std::intptr_t>(node.buffers[0].data()) + shift_;
    return side_of({nullptr, std::bit_cast<std::byte*>(address), std::ssize(node.buffers[0]) / width, width});
  }

  SidePointer side(Step step) { return stored(std::move(step), budget_); }

  static Step extended(Step low, bool has_sign, int word) {
    if (word > 0 && !has_sign) return steps::constant(0, 8, low.rows);
    low = steps::convert(std::move(low), 8, has_sign);
    return word == 0 ? std::move(low) : steps::sign_word(std::move(low));
  }

  Step decimal_word(const Node& node, std::int64_t skip, int word) const {
    const int words = std::max(node.bits / 64, 1), last = std::min(word, words - 1);
    Step step = steps::plain(buffer(node, std::min(node.bits / 8, 8)), skip, words, last);
    step.rows = node.rows - skip;
    return extended(std::move(step), true, word - last);
  }

  template <class Part>
  Step joined(const Node& node, std::int64_t skip, int width, const Part& part) {
    std::vector<Job> jobs;
    std::int64_t place = 0;
    for (const Node& chunk : node.children) {
      jobs.push_back({part(chunk), 0, chunk.rows, place});
      place += chunk.rows;
    }
    return steps::plain(pending(std::move(jobs), node.rows, width, budget_), skip);
  }

  SidePointer places(const Node& node) {
    expect(node.rows <= std::numeric_limits<std::int32_t>::max(), "{} runs or patches in one chunk are too many",
           node.rows);
    return side(values(node));
  }

  template <class Part>
  Step patched(Step step, const Node& node, std::int64_t skip, const Part& part) {
    if (!node.patches || node.patches->values.rows == 0) return step;
    const Patches& patches = *node.patches;
    const int width = step.width;
    return {Op::patch,
            width,
            node.rows - skip,
            inputs_of(std::move(step)),
            static_cast<std::uint64_t>(patches.offset + node.rows),
            0,
            patches.offset + skip,
            side(part(patches.values)),
            places(patches.indices)};
  }

  Step runs(const Node& node, std::int64_t skip, Step of_runs) {
    const int width = of_runs.width;
    if (node.rows == 0) return steps::constant(0, width, 0);
    return {Op::runs,
            width,
            node.rows - skip,
            {},
            static_cast<std::uint64_t>(node.offset + node.rows),
            0,
            node.offset + skip,
            side(std::move(of_runs)),
            places(node.children[0])};
  }

  Step sums(const Node& node, std::int64_t skip) {
    Step deltas = values(node.children[1]);
    // A delta asks for whole blocks, so the work would double with each one inside another.
    if (has_delta(deltas)) deltas = steps::plain(side(std::move(deltas)));
    return {Op::delta,          size_of(node.type->dtype),     node.rows - skip, inputs_of(std::move(deltas)), 0, 0,
            node.offset + skip, side(values(node.children[0]))};
  }

  Step rle_index(const Node& node, std::int64_t skip) {
    const std::int64_t offset = std::min(node.offset + skip, node.children[1].rows);
    return {Op::rle_index,
            8,
            node.rows - skip,
            inputs_of(values(node.children[1], offset)),
            static_cast<std::uint64_t>(node.children[0].rows),
            0,
            offset,
            nullptr,
            side(values(node.children[2]))};
  }

  Step real_doubles(const Node& node, std::int64_t skip) {
    std::array<std::uint64_t, 2> entries{};
    for (std::size_t n = 0; n < node.numbers.size(); ++n) entries[n / 4] |= (node.numbers[n] & 0xffff) << n % 4 * 16;
    Step high = steps::unary(Op::take_small, 2, values(node.children[0], skip), entries[0], entries[1]);
    high = patched(std::move(high), node, skip, [&](const Node& own) { return steps::convert(values(own), 2, false); });
    return steps::multiply_add(steps::convert(std::move(high), size_of(node.type->dtype), false),
                               std::uint64_t{1} << node.bits, values(node.children[1], skip));
  }

  Step valid_or_true(const Node& node) {
    std::optional<Step> step = valid(node);
    return step ? std::move(*step) : steps::constant(1, 1, node.rows);
  }

  std::optional<Step> maybe_valid(const Node& node, std::int64_t skip) {
    const std::int64_t rows = node.rows - skip;
    if (node.validity) return values(*node.validity, skip);
    switch (node.encoding) {
      case unsupported: refuse_unsupported(node);
      case null: return steps::constant(0, 1, rows);
      case constant: return steps::constant(is_null_scalar(node.buffers[0]) ? 0 : 1, 1, rows);
      case fsst: return node.buffers.size() == 2 ? valid(node.children[0], skip) : std::nullopt;
      case masked:
      case extension:
      case frame_of_reference:
      case zigzag:
      case alp:
      case alp_rd:
      case decimal_parts:
      case datetime_parts: return valid(node.children[0], skip);
      case chunked: {
        bool has_nulls = false;
        Step step = joined(node, skip, 1, [&](const Node& chunk) {
          Step own = valid_or_true(chunk);
          has_nulls = has_nulls || own.op != Op::sequence || own.first == 0;
          return own;
        });
        return has_nulls ? std::optional(std::move(step)) : std::nullopt;
      }
      case delta: {
        std::optional<Step> deltas = valid(node.children[1]);
        if (!deltas) return deltas;
        return steps::take(side(std::move(*deltas)), {Op::untranspose, 8, rows, {}, 0, 0, node.offset + skip});
      }
      case dictionary: {
        const Node& codes = node.children[0];
        std::optional<Step> entries = valid(node.children[1]), own = valid(codes, skip);
        if (!entries && !own) return own;
        return take_validity(values(codes, skip), std::move(own), codes.type->dtype, node.children[1].rows,
                             entries ? side(std::move(*entries)) : nullptr);
      }
      case rle: {
        std::optional<Step> own = valid(node.children[1], std::min(node.offset + skip, node.children[1].rows));
        if (!own) return own;
        return take_validity(rle_index(node, skip), std::move(own), DType::u64, node.children[0].rows, nullptr);
      }
      case run_end: {
        std::optional<Step> of_runs = valid(node.children[1]);
        return of_runs ? std::optional(runs(node, skip, std::move(*of_runs))) : std::nullopt;
      }
      case sparse: {
        Step of_patches = valid_or_true(node.patches->values);
        const std::uint64_t fill = is_null_scalar(node.buffers[0]) ? 0 : 1;
        Step step = steps::constant(fill, 1, rows);
        if (of_patches.op == Op::sequence && of_patches.first == fill) return step;
        return patched(std::move(step), node, skip, [&](const Node&) { return std::move(of_patches); });
      }
      default: return std::nullopt;
    }
  }

  Budget& budget_;
  std::intptr_t shift_;
  std::int64_t visits_left_;
};

}  // namespace

template <class Real>
Real power_of_ten(int exponent) {
  // Each of these doubles rounds to the float that its literal does.
  constexpr std::array powers{1e-23, 1e-22, 1e-21, 1e-20, 1e-19, 1e-18, 1e-17, 1e-16, 1e-15, 1e-14, 1e-13, 1e-12,
                              1e-11, 1e-10, 1e-9,  1e-8,  1e-7,  1e-6,  1e-5,  1e-4,  1e-3,  1e-2,  1e-1,  1e0,
                              1e1,   1e2,   1e3,   1e4,   1e5,   1e6,   1e7,   1e8,   1e9,   1e10,  1e11,  1e12,
                              1e13,  1e14,  1e15,  1e16,  1e17,  1e18,  1e19,  1e20,  1e21,  1e22,  1e23};
  return static_cast<Real>(powers.at(exponent + max_alp_exponent_f64));
}
template float power_of_ten(int);
template double power_of_ten(int);

SidePointer stored(Step step, Budget& budget) {
  const std::int64_t rows = step.rows;
  const int width = step.width;
  if (step.op == Op::plain && step.first == 1 && step.table->jobs.empty() &&
      reinterpret_cast<std::uintptr_t>(step.table->buffer.data) % width == 0) {
    return side_of(step.table->buffer.part(step.offset, rows));
  }
  std::vector<Job> jobs;
  jobs.push_back(whole(std::move(step)));
  return pending(std::move(jobs), rows, width, budget);
}

Cascade lower(const Node& node, Budget& budget, std::intptr_t shift) {
  Lowering lowering(node, budget, shift);
  Cascade cascade{{}, lowering.valid(node)};
  for (int word = 0; is_fixed(*node.type) && word < words_of(*node.type); ++word)
    cascade.words.push_back(lowering.values(node, 0, word));
  return cascade;
}

bool needs_host(const Node& node) {
  return count_nodes(node, [](const Node& own) { return own.encoding == zstd; }) > 0;
}

Cascade look_up(Cascade codes, DType code_type, const Dictionary& dictionary) {
  Cascade result;
  for (const SidePointer& table : dictionary.words)
    result.words.push_back(take_values(codes.words[0], codes.valid.has_value(), code_type, table));
  result.valid = take_validity(codes.words[0], std::move(codes.valid), code_type, dictionary.count, dictionary.valid);
  return result;
}

}  // namespace squall::vortex
