#include "vortex/format/message.hpp"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "core/dtypes.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

template <class Work>
void translating_errors(const Work& work) {
  try {
    work();
  } catch (const protozero::exception& error) {
    throw FileError(fmt::format("a Protocol Buffer is damaged ({})", error.what()));
  }
}

Words extended(std::int64_t value) {
  const std::uint64_t sign = value < 0 ? ~std::uint64_t{0} : 0;
  return {static_cast<std::uint64_t>(value), sign, sign, sign};
}

Words read_decimal(Bytes bytes) {
  expect(std::has_single_bit(bytes.size()) && bytes.size() <= sizeof(Words), "a decimal scalar has {} bytes",
         bytes.size());
  Words words = extended(static_cast<std::int8_t>(bytes.back()));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

}  // namespace

DType dtype_of_ptype(std::uint64_t ptype) {
  expect(ptype < ptypes.size(), "there is no primitive type {}", ptype);
  return ptypes[ptype];
}

Message::Message(Bytes bytes) {
  translating_errors([&] {
    for (protozero::pbf_reader reader(text_of(bytes).data(), bytes.size()); reader.next();) {
      Entry& entry = entries_.emplace_back(Entry{reader.tag(), 0, {}});
      switch (reader.wire_type()) {
        case protozero::pbf_wire_type::varint: entry.number = reader.get_uint64(); break;
        case protozero::pbf_wire_type::fixed32: entry.number = reader.get_fixed32(); break;
        case protozero::pbf_wire_type::fixed64: entry.number = reader.get_fixed64(); break;
        default: {
          const protozero::data_view view = reader.get_view();
          entry.bytes = bytes_of(std::string_view(view.data(), view.size()));
        }
      }
    }
  });
}

const Message::Entry* Message::find(int tag) const {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(),
                                  [&](const Entry& entry) { return static_cast<int>(entry.tag) == tag; });
  return found != entries_.rend() ? &*found : nullptr;
}

std::uint64_t Message::number(int tag) const {
  const Entry* entry = find(tag);
  expect(entry == nullptr || !entry->bytes, "field {} of the metadata should be a number", tag);
  return entry != nullptr ? entry->number : 0;
}

std::int64_t Message::count(int tag, std::string_view name, std::int64_t most) const {
  const std::uint64_t value = number(tag);
  expect(value <= static_cast<std::uint64_t>(most), "{} is {}, but can be at most {}", name, value, most);
  return static_cast<std::int64_t>(value);
}

std::int64_t Message::count(int tag, std::string_view name) const { return count(tag, name, most_rows); }

DType Message::ptype(int tag) const {
  const DType dtype = dtype_of_ptype(number(tag));
  expect(core::is_integer(dtype), "expected a child of integers, but found {}", name_of(dtype));
  return dtype;
}

Bytes Message::bytes(int tag) const {
  const Entry* entry = find(tag);
  expect(entry == nullptr || entry->bytes, "field {} of the metadata should be bytes", tag);
  return entry != nullptr ? *entry->bytes : Bytes();
}

std::vector<Bytes> Message::all_bytes(int tag) const {
  std::vector<Bytes> all;
  for (const Entry& entry : entries_) {
    if (static_cast<int>(entry.tag) == tag && entry.bytes) all.push_back(*entry.bytes);
  }
  return all;
}

std::vector<std::uint64_t> Message::all_numbers(int tag) const {
  std::vector<std::uint64_t> all;
  translating_errors([&] {
    for (const Entry& entry : entries_) {
      if (static_cast<int>(entry.tag) != tag) continue;
      if (!entry.bytes) all.push_back(entry.number);
      const std::string_view packed = text_of(entry.bytes.value_or(Bytes()));
      for (const char *next = packed.data(), *end = next + packed.size(); next != end;)
        all.push_back(protozero::decode_varint(&next, end));
    }
  });
  return all;
}

bool is_null_scalar(Bytes scalar) { return Message(scalar).has(null_tag); }

Words read_scalar(Bytes scalar, const Type& type) {
  const Message message(scalar);
  if (message.has(null_tag)) return {};
  if (type.kind == Kind::boolean && message.has(boolean_tag)) return {message.number(boolean_tag) != 0 ? 1U : 0U};
  if (type.kind == Kind::decimal && message.has(bytes_tag)) return read_decimal(message.bytes(bytes_tag));
  const ScalarTag real_tag = type.dtype == DType::f64 ? f64_tag : type.dtype == DType::f32 ? f32_tag : f16_tag;
  if (core::is_real(type.dtype) && message.has(real_tag)) return {message.number(real_tag)};
  // Values are not held against the type: sequences step downwards in unsigned types, and old files have unsigned
  // constants under signed frames of reference.
  if (core::is_integer(type.dtype) && message.has(signed_tag))
    return extended(protozero::decode_zigzag64(message.number(signed_tag)));
  expect((core::is_integer(type.dtype) || type.dtype == DType::f16) && message.has(unsigned_tag),
         "a scalar is not of type {}", type.describe());
  return {message.number(unsigned_tag)};
}

Bytes read_text_scalar(Bytes scalar) {
  const Message message(scalar);
  expect(message.has(string_tag) || message.has(bytes_tag), "a scalar should be a string or bytes");
  return message.bytes(message.has(string_tag) ? string_tag : bytes_tag);
}

std::vector<Bytes> read_nested_scalar(Bytes scalar) {
  const Message message(scalar);
  expect(message.has(list_tag), "a scalar should be a list or a structure");
  return Message(message.bytes(list_tag)).all_bytes(1);
}

}  // namespace squall::vortex
