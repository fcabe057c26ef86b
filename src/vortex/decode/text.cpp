#include "vortex/decode/text.hpp"

#include <algorithm>
#include <array>

#include "vortex/decode/host.hpp"
#include "vortex/decode/zstd.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using Int = std::int64_t;

/// Symbols and tokens are stored with one move of this many bytes, whatever their length.
constexpr Int slack = 16;

bool is_valid(const Data& data, Int row) { return !data.valid || data.valid.as<bool>()[row]; }

/// Gives `data` offsets and room for rows of these lengths, with slack behind them.
template <class Length>
void make_room(Data& data, const Length& length_of, Budget& budget) {
  data.offsets = budget.allocate(data.rows + 1, 8);
  Int* offsets = data.offsets.as<Int>();
  offsets[0] = 0;
  for (Int row = 0; row < data.rows; ++row) {
    const Int length = length_of(row);
    expect(length >= 0 && length <= most_rows - offsets[row], "string {} cannot have {} bytes", row, length);
    offsets[row + 1] = offsets[row] + length;
  }
  data.values = budget.allocate(offsets[data.rows] + slack, 1).part(0, offsets[data.rows]);
}

template <class Row>
void copy_rows(Data& data, const Row& bytes_of_row, Budget& budget) {
  make_room(
      data, [&](Int row) { return is_valid(data, row) ? std::ssize(bytes_of_row(row)) : 0; }, budget);
  for (Int row = 0; row < data.rows; ++row) {
    if (is_valid(data, row)) std::ranges::copy(bytes_of_row(row), data.values.data + data.offsets.as<Int>()[row]);
  }
}

void decode_varbin(const Node& node, Data& data, Budget& budget) {
  data.offsets = decode_integers(node.children[0], budget);
  check_offsets(data.offsets, std::ssize(node.buffers[0]));
  data.values = budget.allocate(std::ssize(node.buffers[0]), 1);
  std::ranges::copy(node.buffers[0], data.values.data);
}

void decode_views(const Node& node, Data& data, Budget& budget) {
  constexpr std::uint32_t most_inline = 12;
  const auto bytes_of_row = [&](Int row) {
    const Bytes view = node.buffers.back().subspan(16 * row, 16);
    const auto length = load<std::uint32_t>(view.data());
    if (length <= most_inline) return view.subspan(4, length);
    const std::size_t buffer = load<std::uint32_t>(view.data(), 2), offset = load<std::uint32_t>(view.data(), 3);
    expect(buffer + 1 < node.buffers.size() && offset + length <= node.buffers[buffer].size(),
           "string {} lies outside its buffers", row);
    return node.buffers[buffer].subspan(offset, length);
  };
  copy_rows(data, bytes_of_row, budget);
}

void decode_zstd_text(const Node& node, Data& data, Budget& budget) {
  const Buffer content = decompress_frames(node, budget);
  const Buffer starts = budget.allocate(data.rows, 8);
  for (Int row = 0, next = 0; row < data.rows; ++row) {
    if (!is_valid(data, row)) continue;
    expect(next + 4 <= content.count && load<std::uint32_t>(content.data + next) <= content.count - next - 4,
           "its zstd frames end inside string {}", row);
    starts.as<Int>()[row] = next;
    next += Int{4} + load<std::uint32_t>(content.data + next);
  }
  const auto bytes_of_row = [&](Int row) {
    const std::byte* start = content.data + starts.as<Int>()[row];
    return Bytes(start + 4, load<std::uint32_t>(start));
  };
  copy_rows(data, bytes_of_row, budget);
}

void make_room_by_lengths(Data& data, const Node& lengths, Budget& budget) {
  const Buffer own = decode_integers(lengths, budget);
  make_room(
      data, [&](Int row) { return own.as<Int>()[row]; }, budget);
}

void expect_filled(const Data& data, Int written) {
  expect(written == data.values.count, "its codes do not make up the {} bytes that its lengths add up to",
         data.values.count);
}

/// The codes of all rows follow each other, and so do the decoded rows.
void decode_fsst(const Node& node, Data& data, Budget& budget) {
  constexpr int escape = 255;
  const bool is_old = node.buffers.size() == 2;
  const Data old = is_old ? decode_on_host(node.children[0], budget) : Data();
  const Buffer offsets = is_old ? old.offsets : decode_integers(node.children[1], budget);
  const Bytes codes = is_old ? Bytes(old.values.data, old.values.count) : node.buffers[2];
  if (is_old) data.valid = old.valid;
  check_offsets(offsets, std::ssize(codes));
  make_room_by_lengths(data, node.children[is_old ? 1 : 0], budget);

  const std::size_t count = node.buffers[1].size();
  expect(count <= escape && node.buffers[0].size() == 8 * count, "it has {} bytes for {} symbols",
         node.buffers[0].size(), count);
  std::array<std::uint64_t, escape + 1> symbols{};
  std::array<Int, escape + 1> lengths{};
  lengths.fill(data.values.count + 1);  // an unknown code overshoots
  for (std::size_t n = 0; n < count; ++n) {
    symbols[n] = load<std::uint64_t>(node.buffers[0].data(), static_cast<Int>(n));
    lengths[n] = std::to_integer<Int>(node.buffers[1][n]);
    expect(lengths[n] <= 8, "symbol {} has {} bytes", n, lengths[n]);
  }
  std::byte* const out = data.values.data;
  const Int room = data.values.count, end = offsets.as<Int>()[data.rows];
  Int written = 0;
  for (Int next = *offsets.as<Int>(); next < end && written <= room; ++next) {
    const int code = std::to_integer<int>(codes[next]);
    if (code == escape && next + 1 < end) {
      out[written++] = codes[++next];
    } else {
      std::memcpy(out + written, &symbols[code], 8);
      written += lengths[code];
    }
  }
  expect_filled(data, written);
}

void decode_onpair(const Node& node, Data& data, Budget& budget) {
  const Bytes tokens = node.buffers[0];
  const Buffer bounds = decode_integers(node.children[0], budget), codes = decode_integers(node.children[1], budget);
  const Buffer offsets = decode_integers(node.children[2], budget);
  check_offsets(bounds, std::ssize(tokens));
  check_offsets(offsets, codes.count);
  make_room_by_lengths(data, node.children[3], budget);
  std::byte* const out = data.values.data;
  const Int room = data.values.count, end = offsets.as<Int>()[data.rows];
  Int written = 0;
  for (Int next = *offsets.as<Int>(); next < end; ++next) {
    const Int code = codes.as<Int>()[next];
    expect(code >= 0 && code < bounds.count - 1, "a code names token {} of {}", code, bounds.count - 1);
    const Int start = bounds.as<Int>()[code], length = bounds.as<Int>()[code + 1] - start;
    if (length > room - written) return expect_filled(data, written + length);
    if (length <= slack && start + slack <= std::ssize(tokens)) {
      std::memcpy(out + written, tokens.data() + start, slack);
    } else {
      std::copy_n(tokens.begin() + start, length, out + written);
    }
    written += length;
  }
  expect_filled(data, written);
}

}  // namespace

bool is_utf8(Bytes text) {
  const auto *next = reinterpret_cast<const std::uint8_t*>(text.data()), *end = next + text.size();
  while (next != end) {
    const int lead = *next++;
    if (lead < 0x80) continue;
    const int following = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    if (lead < 0xc2 || lead > 0xf4 || end - next < following) return false;
    // The second byte tells forms that are too long, surrogates, and what lies past U+10FFFF.
    const int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (*next < least || *next > most) return false;
    for (int n = 0; n < following; ++n) {
      if ((*next++ & 0xc0) != 0x80) return false;
    }
  }
  return true;
}

void check_utf8(const Data& strings) {
  const auto* bytes = strings.values.as<std::uint8_t>();
  const Int* offsets = strings.offsets.as<Int>();
  std::uint8_t bits = 0;
#pragma omp simd reduction(| : bits)
  for (Int n = offsets[0]; n < offsets[strings.rows]; ++n) bits |= bytes[n];
  for (Int row = 0; bits >= 0x80 && row < strings.rows; ++row) {
    expect(!is_valid(strings, row) ||
               is_utf8({strings.values.data + offsets[row], strings.values.data + offsets[row + 1]}),
           "string {} is not UTF-8", row);
  }
}

Data decode_text(const Node& node, Budget& budget) {
  Data data{.rows = node.rows, .valid = decode_validity(node, budget)};
  located([&] { return std::string(node.id); },
          [&] {
            if (node.encoding == Encoding::varbin) decode_varbin(node, data, budget);
            if (node.encoding == Encoding::views) decode_views(node, data, budget);
            if (node.encoding == Encoding::fsst) decode_fsst(node, data, budget);
            if (node.encoding == Encoding::onpair) decode_onpair(node, data, budget);
            if (node.encoding == Encoding::zstd) decode_zstd_text(node, data, budget);
            if (node.type->kind == Kind::string) check_utf8(data);
          });
  return data;
}

}  // namespace squall::vortex
