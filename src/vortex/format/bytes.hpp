#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

#include "squall/core/error.hpp"

namespace squall::vortex {

static_assert(std::endian::native == std::endian::little, "values are used in the byte order of the file");

using Bytes = std::span<const std::byte>;

inline std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

/// Element `n`, at any alignment.
template <class T>
[[gnu::always_inline]] inline T load(const std::byte* data, std::int64_t n = 0) {
  T value;
  std::memcpy(&value, data + n * static_cast<std::int64_t>(sizeof(T)), sizeof(T));
  return value;
}

/// Throws a FileError with the message unless the file is as it should be.
template <class... Arguments>
void expect(bool holds, fmt::format_string<const Arguments&...> message, const Arguments&... arguments) {
  if (!holds) [[unlikely]]
    throw FileError(fmt::format(message, arguments...));
}

/// Runs `work`, and puts what `place` returns before the message of a FileError from it.
template <class Place, class Work>
decltype(auto) located(const Place& place, const Work& work) {
  try {
    return work();
  } catch (FileError& error) {
    error.add_context(place());
    throw;
  }
}

}  // namespace squall::vortex
