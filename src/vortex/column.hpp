#pragma once

#include "squall/vortex/column.hpp"
#include "vortex/decode/data.hpp"

namespace squall::vortex {

inline Range rows_of(std::int64_t count) { return Dim("row").range(0, count); }

struct ColumnAccess {
  /// The data is settled.
  static Column make(std::shared_ptr<const Type> type, Data data, Device device) {
    return {std::move(type), std::make_shared<const Data>(std::move(data)), device};
  }
  static const Data& data(const Column& column) { return *static_cast<const Data*>(column.data_.get()); }
};

}  // namespace squall::vortex
