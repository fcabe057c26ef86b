#pragma once

#include <algorithm>

#include "squall/core/error.hpp"
#include "squall/vortex/arrow.hpp"
#include "squall/vortex/file.hpp"
#include "vortex/arrow_abi.hpp"

namespace squall::test {

inline void pass_through_arrow(const vortex::Table& table) {
  ArrowSchema schema;
  ArrowArray array;
  try {
    to_arrow(table, &schema, &array);
  } catch (const ArgumentError& error) {
    if (std::string_view(error.what()).find("null character") == std::string_view::npos) throw;
    return;
  }
  schema.release(&schema);
  array.release(&array);
}

/// Uses any bytes as a Vortex file in each way there is. Only a FileError is a right way to fail.
/// Returns how many columns could be read.
inline int exercise_vortex(std::span<const std::byte> bytes, Device device = {}) {
  using namespace vortex;
  const auto attempt = [](const auto& work) {
    try {
      work();
    } catch (const FileError&) {
      return 0;
    }
    return 1;
  };
  std::optional<File> file;
  if (attempt([&] { file = open(bytes, {.max_decoded_bytes = 16 << 20}); }) == 0) return 0;
  const std::int64_t rows = std::min<std::int64_t>(file->num_rows(), 1 << 16);
  const std::vector<std::string>& names = file->schema().names;
  int count = 0;
  for (auto name = names.begin(); name != names.end() && name < names.begin() + 8; ++name) {
    if (std::find(names.begin(), name, *name) != name) continue;
    count += attempt([&] { pass_through_arrow(file->read({*name}, {.device = device})); });
    const Kind kind = file->schema().children[name - names.begin()].kind;
    if (kind == Kind::null || kind > Kind::binary) continue;
    const Filter filter = col(*name) > (kind >= Kind::string ? Literal("m") : Literal(0));
    attempt([&] { (void)file->read({names.back()}, {Rows{rows / 3, rows}, filter, device}); });
    if (kind < Kind::string) attempt([&] { (void)file->load(*name, device, Rows{0, rows}).decode(); });
  }
  return count;
}

}  // namespace squall::test
