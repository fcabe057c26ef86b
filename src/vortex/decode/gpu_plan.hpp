// Jobs in, launches out. It needs no GPU.
#pragma once

#include <map>
#include <string>

#include "vortex/decode/decoder.hpp"

namespace squall::vortex::gpu {

/// All that the text of a decoding kernel depends on. Widths of bits, references, offsets and sizes are data.
struct Shape {
  /// Such as "Adjust<u32, Plain<u32, true>>". Empty for the kernel that indexes places.
  std::string cascade{};
  int width = 0;

  /// The rows of one warp.
  int tile_rows() const;
  int threads() const;
  std::string source() const;
  auto operator<=>(const Shape&) const = default;
};

/// The types of all steps, after the constants that tile.cuh asks for.
std::string source_of_steps(std::string_view constants);

struct Launch {
  Shape shape;
  /// Where its jobs start among the records, and the size of one.
  std::int64_t offset = 0, job_bytes = 0;
  unsigned jobs = 0, blocks = 0;
};

/// The sides that jobs read, and that have to be decoded first.
class Sides {
 public:
  explicit Sides(const Outputs& outputs);

  std::int64_t bytes() const { return bytes_; }
  /// What keeps the other sides.
  const std::vector<std::shared_ptr<core::Memory>>& memories() const { return memories_; }
  /// Puts them in `room`, and gives its jobs in rounds, each of which reads only what earlier ones wrote.
  Outputs place(const Buffer& room) const;

 private:
  struct Pending {
    Side* side;
    int round, origin;
    std::int64_t offset;
  };
  int visit(const Step& step, int origin);

  std::vector<Pending> pending_;
  std::map<const Side*, int> rounds_;
  std::vector<std::shared_ptr<core::Memory>> memories_;
  std::int64_t bytes_ = 0;
};

struct Plan {
  /// What the kernels are told about their jobs.
  std::vector<std::byte> records{};
  std::int64_t index_entries = 0;
  /// They decode the sides and index the places, once.
  std::vector<Launch> preparation{};
  /// One launch for each shape among an output's jobs.
  std::vector<std::vector<Launch>> outputs{};
};

Plan make_plan(const Outputs& rounds, const Outputs& outputs);

}  // namespace squall::vortex::gpu
