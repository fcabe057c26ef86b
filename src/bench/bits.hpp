// Checksums of arrays, and how two arrays' bits differ.
#pragma once

#include <string_view>

#include "squall/bench/result.hpp"
#include "squall/core/array.hpp"

namespace squall::bench {

/// What is kept of an array. Saved results hold it, so none of its definitions may change.
struct Fingerprint {
  DType dtype = DType::f64;
  /// By falling name, which is the order of the elements here whatever their layout.
  std::vector<Range> ranges{};
  /// XXH3 of the elements' bytes.
  std::string checksum{};
  /// The bytes of up to 64 elements, at places that depend on the size alone.
  std::string probes{};

  /// "f32 (j: [0, 64), i: [-2, 130))"
  std::string shape() const;
  std::int64_t size() const;
  std::int64_t probe_count() const;
};

/// A dense copy on the CPU, in the order of a fingerprint.
Array in_canonical_order(const Array& array);
std::string_view bytes_of(const Array& canonical);

Fingerprint fingerprint_of(const Array& canonical);
std::string checksum_of(const std::vector<Fingerprint>& arrays);

/// From all the elements of two arrays of one shape, in canonical order.
Comparison::Change change_between(const Fingerprint& shape, std::string_view base, std::string_view head);
/// From the probes alone.
Comparison::Change change_between(const Fingerprint& base, const Fingerprint& head);

}  // namespace squall::bench
