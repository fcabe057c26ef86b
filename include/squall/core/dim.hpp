#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace squall {

class Field;
struct FieldRange;
struct Range;

/// A named dimension. Two with the same name are the same dimension.
class Dim {
 public:
  Dim() = default;
  explicit Dim(std::string_view name);

  std::string_view name() const { return name_ != nullptr ? std::string_view(*name_) : std::string_view(); }

  /// The indices from `begin` up to, but not including, `end`.
  Range range(std::int64_t begin, std::int64_t end) const;
  /// The same inside a program, with ends computed from `first`, `last` and `size`.
  FieldRange range(const Field& begin, const Field& end) const;

  bool operator==(const Dim&) const = default;

 private:
  const std::string* name_ = nullptr;  // interned, so that comparing is cheap
};

struct Range {
  Dim dim;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// `a[r1, r2]` would silently mean `a[r2]`. Write `a[r1][r2]`.
template <class Other>
void operator,(const Range&, const Other&) = delete;

}  // namespace squall
