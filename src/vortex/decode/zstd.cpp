#include "vortex/decode/zstd.hpp"

#include <zstd.h>

#include "vortex/decode/decoder.hpp"
#include "vortex/decode/host.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {

Buffer decompress_frames(const Node& node, Budget& budget) {
  std::int64_t bytes = 0;
  for (const std::uint64_t size : node.numbers) bytes = std::min<std::int64_t>(bytes + size, most_rows << 8);
  Buffer content = budget.allocate(bytes, 1);
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw MemoryError("cannot allocate a zstd context");
  const auto checked = [](std::size_t status) {
    if (ZSTD_isError(status) != 0) throw FileError(fmt::format("zstd fails: {}", ZSTD_getErrorName(status)));
    return status;
  };
  const Bytes dictionary = node.buffers[0];
  if (!dictionary.empty()) checked(ZSTD_DCtx_loadDictionary(context.get(), dictionary.data(), dictionary.size()));
  std::byte* next = content.data;
  for (std::size_t n = 0; n < node.numbers.size(); next += node.numbers[n++]) {
    const Bytes frame = node.buffers[n + 1];
    const std::size_t size =
        checked(ZSTD_decompressDCtx(context.get(), next, node.numbers[n], frame.data(), frame.size()));
    expect(size == node.numbers[n], "zstd frame {} holds {} bytes, not {}", n, size, node.numbers[n]);
  }
  return content;
}

Buffer decode_zstd_numbers(const Node& node, Budget& budget) {
  const Buffer valid = decode_validity(node, budget), content = decompress_frames(node, budget);
  const int width = size_of(node.type->dtype);
  const std::int64_t stored = node.rows - (valid ? count_zeros(valid) : 0);
  expect(content.count == stored * width, "its zstd frames hold {} bytes for {} values", content.count, stored);
  if (!valid) return {content.memory, content.data, node.rows, width};
  Buffer values = budget.allocate(node.rows, width);
  with_unsigned(width, [&]<class T>(T) {
    const T* next = content.as<T>();
    for (std::int64_t row = 0; row < node.rows; ++row) values.as<T>()[row] = valid.as<bool>()[row] ? *next++ : 0;
  });
  return values;
}

}  // namespace squall::vortex
