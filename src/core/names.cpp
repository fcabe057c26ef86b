// The small value types that are made from a name or have one.
#include <fmt/format.h>

#include <charconv>
#include <set>

#include "core/fork.hpp"
#include "core/shape.hpp"
#include "squall/core/error.hpp"

namespace squall {

Dim::Dim(std::string_view name) {
  if (name.empty()) throw ArgumentError("a dimension needs a name that is not empty");
  // Never destroyed: dimensions are usually globals, and outlive any static here.
  auto& names = core::made_once([] { return std::set<std::string, std::less<>>(); });
  static constinit core::Mutex mutex;
  const std::lock_guard lock(mutex);
  name_ = &*names.emplace(name).first;
}

Range Dim::range(std::int64_t begin, std::int64_t end) const {
  if (name_ == nullptr) throw ArgumentError("a range needs a named dimension, such as Dim{\"i\"}");
  if (end < begin) {
    throw RangeError(fmt::format("the range {} along {} ends before it begins", core::describe(begin, end), name()));
  }
  if (begin < -core::max_index || end > core::max_index) {
    throw RangeError(fmt::format("the range {} along {} has indices beyond 2^56", core::describe(begin, end), name()));
  }
  return {*this, begin, end};
}

Device::Device(std::string_view name) {
  if (name == "cpu") return;
  const std::size_t colon = name.find(':');
  const std::string_view kind = name.substr(0, colon);
  const std::string_view number = colon == std::string_view::npos ? "0" : name.substr(colon + 1);
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), index_);
  if ((kind != "gpu" && kind != "cuda") || error != std::errc() || end != number.data() + number.size() || index_ < 0) {
    throw ArgumentError(fmt::format("unknown device '{}': expected cpu, gpu or gpu:N", name));
  }
}

Device Device::gpu(int index) {
  if (index < 0) throw ArgumentError(fmt::format("GPUs are numbered from 0, but {} was given", index));
  Device device;
  device.index_ = index;
  return device;
}

std::string Device::name() const { return is_gpu() ? fmt::format("gpu:{}", index_) : "cpu"; }

}  // namespace squall
