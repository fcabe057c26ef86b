// Columns and tables through Apache Arrow's C interfaces. The receiver calls `release`, as they prescribe.
#pragma once

#include "squall/vortex/column.hpp"

// Any library that takes them defines these, as in arrow/c/abi.h or nanoarrow.h.
struct ArrowSchema;
struct ArrowArray;
struct ArrowDeviceArray;
struct ArrowArrayStream;

namespace squall::vortex {

/// Strings, binary and lists have 64-bit offsets. A table is a structure of its columns.
void to_arrow(const Type& type, ArrowSchema* schema);

/// The C Data interface, which is for host memory, so a column on a GPU is copied.
void to_arrow(const Column& column, ArrowSchema* schema, ArrowArray* array);
void to_arrow(const Table& table, ArrowSchema* schema, ArrowArray* array);
/// A stream of one batch in host memory.
void to_arrow(const Table& table, ArrowArrayStream* stream);

/// The C Device interface, which leaves the values where they are. It waits for them, so there is no event.
void to_arrow(const Column& column, ArrowSchema* schema, ArrowDeviceArray* array);
void to_arrow(const Table& table, ArrowSchema* schema, ArrowDeviceArray* array);

}  // namespace squall::vortex
