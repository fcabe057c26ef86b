#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "squall/core/dtype.hpp"

namespace squall::vortex {

enum class Kind : std::uint8_t {
  null,
  boolean,
  number,
  decimal,
  date,
  time,
  timestamp,
  string,
  binary,
  list,
  fixed_list,
  structure,
  /// Such as a map or a variant. Reading it is an error, but the other columns can be read.
  unsupported,
};

enum class TimeUnit : std::uint8_t { ns, us, ms, s, days };

/// The logical type of a column.
struct Type {
  Kind kind = Kind::null;
  bool is_nullable = false;
  /// That of `Column::values`, where there are any.
  DType dtype = DType::u8;
  /// A decimal has `precision` digits, and is its integer times 10^-scale.
  int precision = 0, scale = 0;
  /// Dates and timestamps count these from 1970, and times from midnight.
  TimeUnit unit = TimeUnit::ns;
  /// A timestamp's time zone, if it has one.
  std::string zone{};
  /// The elements in each row of a fixed-size list.
  std::int64_t size = 0;
  /// The fields of a structure. A list has one child, its element, and no name for it.
  std::vector<std::string> names{};
  std::vector<Type> children{};

  /// Such as "f32", "timestamp[ms, UTC]?" or "list<string>". A question mark says that it is nullable.
  std::string describe() const;

  bool operator==(const Type&) const = default;
};

}  // namespace squall::vortex
