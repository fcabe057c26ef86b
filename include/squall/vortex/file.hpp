#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "squall/vortex/compressed.hpp"
#include "squall/vortex/filter.hpp"

namespace squall::vortex {

/// What a file may ask for. Each is checked before memory is taken, and passing one is a FileError.
struct Limits {
  /// How deeply types, layouts and encodings may each nest, up to 256.
  int max_depth = 64;
  /// What one read, batch or load may allocate for decoded values, intermediate ones included. A filter may take as
  /// much again for the rows that it tests.
  std::int64_t max_decoded_bytes = std::int64_t{64} << 30;
};

/// Bytes that are kept anywhere, such as in an object store.
struct Source {
  std::int64_t size = 0;
  /// Fills all of `into` from `offset` on, or throws. Several threads call it at once.
  std::function<void(std::int64_t offset, std::span<std::byte> into)> read{};
  /// For errors.
  std::string name = "the source";
};

/// The rows from `begin` up to, but not including, `end`.
struct Rows {
  std::int64_t begin = 0, end = 0;
};

struct ReadOptions {
  /// All of them by default. The filter chooses among these.
  std::optional<Rows> rows{};
  Filter filter{};
  Device device{};
};

/// The rest of a read, a batch at a time.
class Batches {
 public:
  /// Nothing after the last. No batch is empty.
  std::optional<Table> next();

 private:
  friend class File;
  Batches() = default;
  struct State;
  std::shared_ptr<State> state_;
};

/// An open file. Threads may share it. It closes with its last copy or `Batches`.
class File {
 public:
  /// A structure with a field for each column. A file that holds no structure has the one column "values".
  const Type& schema() const;
  std::int64_t num_rows() const;

  /// Decodes the named columns, or all if none is named. It returns once they are checked.
  Table read(const std::vector<std::string>& columns = {}, const ReadOptions& options = {}) const;
  /// The same rows in batches of at most `max_rows`, for files that are larger than memory.
  Batches batches(std::int64_t max_rows, const std::vector<std::string>& columns = {},
                  const ReadOptions& options = {}) const;
  /// Brings a column of booleans, numbers, decimals or times to a device, and checks it, but leaves it compressed.
  Compressed load(const std::string& column, Device device = {}, const std::optional<Rows>& rows = {}) const;

 private:
  friend struct FileAccess;
  File() = default;
  std::shared_ptr<const void> contents_;
};

/// Reads only the footer.
File open(const std::string& path, const Limits& limits = {});
/// The bytes are not copied, so they must stay as they are while the file or a `Compressed` from it lives.
/// Both keep `owner` alive.
File open(std::span<const std::byte> bytes, const Limits& limits = {}, std::shared_ptr<const void> owner = {});
File open(Source source, const Limits& limits = {});

/// Stores columns of booleans, numbers, times, decimals of up to 18 digits, and fixed-size lists of those.
/// Readers of `path` find the old file or the whole new one, whatever fails.
void write(const std::string& path, const Table& table);

}  // namespace squall::vortex
