#pragma once

#include "distributed/ownership.hpp"
#include "program/distribution.hpp"

namespace squall::distributed {

/// The memory of a distributed array: this rank's part, and who has the rest.
class Share final : public core::Memory, public program::Distribution {
 public:
  /// The array on `ranges`, which `ownership` splits, of which `part` is this rank's part.
  static Array wrap(std::shared_ptr<Ownership> ownership, std::span<const Range> ranges, const Array& part);
  /// A new one, or an ordinary array if `ownership` splits none of the ranges.
  static Array allocate(const std::shared_ptr<Ownership>& ownership, DType dtype, const std::vector<Range>& ranges,
                        Device device);
  /// Null unless the array is distributed.
  static const Share* of(const Array& array) { return static_cast<const Share*>(core::ArrayAccess::spread(array)); }

  Share(std::shared_ptr<Ownership> ownership, Array part) : ownership_(std::move(ownership)), part_(std::move(part)) {}

  const std::shared_ptr<Ownership>& ownership() const { return ownership_; }

  void use_on_current_stream() override { core::ArrayAccess::memory(part_)->use_on_current_stream(); }
  const Spread* spread() const override { return this; }
  Array local(const Array& view) const override;
  Array local_part_of(const Array& source) const override;
  Array make(DType dtype, const std::vector<Range>& ranges, Device device) const override {
    return allocate(ownership_, dtype, ranges, device);
  }
  // In calls.cpp.
  detail::Results run(program::Compiler& compiler, program::Call& call) const override;
  program::Prepared prepare(program::Compiler& compiler, program::Call& call) const override;

 private:
  std::shared_ptr<Ownership> ownership_;
  Array part_;
};

}  // namespace squall::distributed
