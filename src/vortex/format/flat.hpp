// What the readers of FlatBuffers share.
#pragma once

#include <wire_generated.h>

#include <array>

#include "squall/core/dtype.hpp"
#include "vortex/format/bytes.hpp"

namespace squall::vortex {

/// A copy of a FlatBuffer, which in a file may lie at any alignment, that has passed the verifier.
template <class Root>
class Verified {
 public:
  /// Nesting is left to the caller to limit, up to 256 levels of its own.
  explicit Verified(Bytes bytes) : words_(bytes.size() / 8 + 1) {
    constexpr int max_depth = 1024;
    expect(bytes.size() >= 8 && bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "{} bytes cannot be a FlatBuffer",
           bytes.size());
    std::memcpy(words_.data(), bytes.data(), bytes.size());
    // A table takes 4 bytes or more, so only a buffer that names one table many times can have more of them.
    flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(words_.data()), bytes.size(), max_depth,
                                   bytes.size() / 4);
    expect(verifier.VerifyBuffer<Root>(), "its FlatBuffer is damaged, or nests more than {} tables", max_depth);
  }

  const Root& operator*() const { return *flatbuffers::GetRoot<Root>(words_.data()); }
  const Root* operator->() const { return &**this; }

 private:
  std::vector<std::uint64_t> words_;
};

template <class T>
std::size_t count_of(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? vector->size() : 0;
}

inline Bytes bytes_of(const flatbuffers::Vector<std::uint8_t>* vector) {
  return vector != nullptr ? Bytes(reinterpret_cast<const std::byte*>(vector->Data()), vector->size()) : Bytes();
}

/// The verifier does not check the alignment of structs.
template <class T>
T struct_at(const flatbuffers::Vector<const T*>* vector, std::size_t n) {
  return load<T>(reinterpret_cast<const std::byte*>(vector->Data()), n);
}

}  // namespace squall::vortex
