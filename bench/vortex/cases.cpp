#include "vortex/cases.hpp"

#include <algorithm>
#include <atomic>

#include "core/memory.hpp"
#include "core/shape.hpp"
#include "runtime/parallel.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/types.hpp"
#include "vortex/write/container.hpp"

namespace squall::bench {
namespace {

using namespace vortex;
using Int = std::int64_t;

constexpr Int part_rows = 1 << 18;

Values values_from(DType dtype, const RowBits& bits, Int begin, Int end) {
  Values values{dtype, std::vector<std::uint64_t>(end - begin)};
  for (Int row = begin; row < end; ++row) values.bits[row - begin] = bits(row);
  return values;
}

/// One array of an encoding that has one buffer, made on all threads.
Encoded in_parts(DType dtype, Int rows, const RowBits& bits, const Compressor& encode_part) {
  std::vector<Encoded> parts(core::divide_up(rows, part_rows));
  runtime::in_parallel(std::ssize(parts), [&](Int n) {
    parts[n] = encode_part(values_from(dtype, bits, n * part_rows, std::min(rows, (n + 1) * part_rows)));
  });
  Encoded all = parts[0];
  all.buffers[0].reserve(all.buffers[0].size() * parts.size());
  for (std::size_t n = 1; n < parts.size(); ++n) all.buffers[0] += parts[n].buffers[0];
  return all;
}

RowBits random_bits(int count) {
  return [count](Int row) { return mix(0, row) & low_bits(count); };
}

Encoded packed(DType dtype, Int rows, int bits) {
  return in_parts(dtype, rows, random_bits(bits), [=](const Values& part) { return encode::bitpacked(part, bits); });
}

Encoded plain(DType dtype, Int rows) { return in_parts(dtype, rows, random_bits(8 * size_of(dtype)), encode::plain); }

std::string file_of(DType dtype, Int bytes, const std::function<Layout(Container&)>& fill) {
  std::string file;
  file.reserve(bytes + (1 << 20));
  Container container([&](std::string_view part) { file += part; });
  const Layout layout = fill(container);
  container.finish(plain_type(dtype), layout);
  return file;
}

std::string file_of(DType dtype, const Encoded& array, Int rows) {
  return file_of(dtype, array.bytes(), [&](Container& container) { return container.add(array, rows); });
}

EncodedColumn frame_of_reference(DType dtype, Int rows) {
  return {file_of(dtype, encode::frame_of_reference(77, dtype, plain(dtype, rows)), rows),
          [](Int row) { return mix(0, row) + 77; }};
}

EncodedColumn zigzag(Int rows) {
  return {file_of(DType::i8, encode::zigzag(plain(DType::u8, rows)), rows), [](Int row) {
            const auto folded = static_cast<Int>(mix(0, row) % 256);
            return folded % 2 == 0 ? folded / 2 : -(folded + 1) / 2;
          }};
}

EncodedColumn chunked(Int rows) {
  constexpr Int count = 1024;
  std::vector<Encoded> chunks(count);
  const auto start = [&](Int n) { return rows * n / count; };
  runtime::in_parallel(count, [&](Int n) {
    chunks[n] = encode::bitpacked(values_from(DType::u32, random_bits(11), start(n), start(n + 1)), 11);
  });
  const auto fill = [&](Container& container) {
    std::vector<Layout> layouts;
    for (Int n = 0; n < count; ++n) layouts.push_back(container.add(chunks[n], start(n + 1) - start(n)));
    return chunked_layout(std::move(layouts));
  };
  return {file_of(DType::u32, 2 * rows, fill), random_bits(11)};
}

template <class Real, class Bits>
EncodedColumn alp(Int rows, int bits) {
  constexpr Int reference = -1000;
  const auto is_patched = [](Int row) { return mix(1, row) % 100 == 0; };
  const RowBits expected = [=](Int row) -> std::uint64_t {
    if (is_patched(row)) return static_cast<Bits>(mix(2, row));
    const auto integer = static_cast<Int>(mix(0, row) & low_bits(bits)) + reference;
    return std::bit_cast<Bits>(static_cast<Real>(integer) * static_cast<Real>(1e3) * static_cast<Real>(1e-5));
  };
  Exceptions exceptions{.values = {dtype_of<Real>}};
  for (Int row = 0; row < rows; ++row) {
    if (is_patched(row)) exceptions.rows.push(row), exceptions.values.push(expected(row));
  }
  const DType integers = signed_of(sizeof(Real));
  const Encoded array = encode::alp(5, 3, encode::frame_of_reference(reference, integers, packed(integers, rows, bits)),
                                    exceptions, encode::plain);
  return {file_of(dtype_of<Real>, array, rows), expected};
}

EncodedColumn dictionary(Int rows) {
  const RowBits entry = [](Int code) { return mix(1, code); };
  const Encoded array = encode::dictionary(
      {DType::u16}, values_from(DType::u32, entry, 0, 2048),
      [&](const Values&) { return packed(DType::u16, rows, 11); }, encode::plain);
  return {file_of(DType::u32, array, rows), [](Int row) { return mix(1, static_cast<Int>(mix(0, row) % 2048)); }};
}

/// Each row ends a run with a chance of 1 in `mean`. A run's value comes from its last row.
EncodedColumn runs(Int rows, std::uint64_t mean) {
  const auto is_last = [=](Int row) { return (mix(1, row) & (mean - 1)) == 0 || row == rows - 1; };
  std::vector<std::vector<std::uint64_t>> parts(core::divide_up(rows, part_rows));
  runtime::in_parallel(std::ssize(parts), [&](Int n) {
    for (Int row = n * part_rows; row < std::min(rows, (n + 1) * part_rows); ++row) {
      if (is_last(row)) parts[n].push_back(row + 1);
    }
  });
  Values ends{DType::u32};
  for (const std::vector<std::uint64_t>& part : parts) ends.bits.insert(ends.bits.end(), part.begin(), part.end());
  const auto of_runs = [&](const Values&) {
    return in_parts(
        DType::u32, ends.size(), [&](Int run) { return mix(2, static_cast<Int>(ends.bits[run]) - 1); }, encode::plain);
  };
  std::string file = file_of(DType::u32, encode::run_end(ends, {DType::u32}, encode::plain, of_runs), rows);
  return {std::move(file), [=](Int row) {
            // The rows of one run are asked for one after the other.
            thread_local std::array<Int, 4> known{};
            auto& [own_rows, own_mean, first, last] = known;
            if (own_rows != rows || own_mean != static_cast<Int>(mean) || row < first || row > last) {
              known = {rows, static_cast<Int>(mean), row, row};
              while (!is_last(last)) ++last;
            }
            return mix(2, last);
          }};
}

}  // namespace

std::uint64_t mix(std::uint64_t stream, Int row) {
  std::uint64_t bits = (static_cast<std::uint64_t>(row) + (stream << 48) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

bool has_bits(const Array& values, const RowBits& expected) {
  const Array on_host = values.to(Device::cpu());
  std::atomic<bool> differs{false};
  with_unsigned(size_of(values.dtype()), [&]<class T>(T) {
    runtime::in_parallel(core::divide_up(values.size(), part_rows), [&](Int n) {
      for (Int row = n * part_rows; row < std::min(values.size(), (n + 1) * part_rows); ++row) {
        if (load<T>(core::ArrayAccess::data(on_host), row) != static_cast<T>(expected(row))) differs = true;
      }
    });
  });
  return !differs;
}

EncodedColumn constant_column(Int rows) {
  return {file_of(DType::u64, encode::constant(mix(0, 0), DType::u64), rows), [](Int) { return mix(0, 0); }};
}

std::vector<DecodeCase> decode_cases() {
  return {{"vortex/for/u8", [](Int rows) { return frame_of_reference(DType::u8, rows); }},
          {"vortex/for/u16", [](Int rows) { return frame_of_reference(DType::u16, rows); }},
          {"vortex/zigzag/u8", zigzag},
          {"vortex/unpack/u32",
           [](Int rows) {
             return EncodedColumn{file_of(DType::u32, packed(DType::u32, rows, 11), rows), random_bits(11)};
           }},
          {"vortex/unpack-chunked/u32", chunked},
          {"vortex/alp/f32", [](Int rows) { return alp<float, std::uint32_t>(rows, 11); }},
          {"vortex/alp/f64", [](Int rows) { return alp<double, std::uint64_t>(rows, 20); }},
          {"vortex/dict/u32", dictionary},
          {"vortex/runend-short/u32", [](Int rows) { return runs(rows, 4); }},
          {"vortex/runend-long/u32", [](Int rows) { return runs(rows, 64); }}};
}

}  // namespace squall::bench
