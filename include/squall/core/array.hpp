#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "squall/core/device.hpp"
#include "squall/core/dim.hpp"
#include "squall/core/dtype.hpp"

namespace squall {

namespace core {
class Memory;
struct ArrayAccess;
}  // namespace core

inline constexpr int max_rank = 8;

/// A handle to memory on one device, with an index range and a stride on each of its named dimensions.
/// Copies of the handle and views share the elements, so `const` does not protect them.
class Array {
 public:
  /// A handle to nothing, to be assigned later.
  Array() = default;

  DType dtype() const { return dtype_; }
  Device device() const { return device_; }
  bool is_read_only() const { return read_only_; }
  int rank() const { return static_cast<int>(rank_); }
  /// The number of elements.
  std::int64_t size() const;

  std::span<const Range> ranges() const { return {ranges_.data(), rank_}; }
  /// In elements, in the order of `ranges()`.
  std::span<const std::int64_t> strides() const { return {strides_.data(), rank_}; }
  bool has(Dim dim) const;
  Range range(Dim dim) const { return ranges_[position_of(dim)]; }
  std::int64_t stride(Dim dim) const { return strides_[position_of(dim)]; }

  /// A view of part of one dimension. It keeps its indices.
  Array operator[](const Range& range) const;
  /// A view with the dimensions listed in another order.
  Array transposed(const std::vector<Dim>& order) const;

  /// The address, on the array's device, of the element at the start of every range.
  /// A read-only array needs a const `T`.
  template <class T>
  T* data() const {
    require(dtype_of<std::remove_const_t<T>>, !std::is_const_v<T>);
    return reinterpret_cast<T*>(data_);
  }

  /// One element of a CPU array, with indices in the order of `ranges()`. The indices are checked.
  template <class T>
  T& at(std::initializer_list<std::int64_t> indices) const {
    return data<T>()[host_offset({indices.begin(), indices.size()})];
  }

  /// This array if it is on `device` already, else a copy there with the same ranges and memory order.
  Array to(Device device) const;

  /// A copy of the elements on the host, last dimension fastest.
  template <Element T>
  std::vector<T> to_vector() const {
    require(dtype_of<T>, false);
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(static_cast<std::size_t>(size()));
    copy_to_host(values.data());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// The only element of an array on any device, such as the result of a reduction. It waits for the device.
  template <Element T>
  T item() const {
    require_one_element();
    return to_vector<T>().front();
  }

 private:
  friend struct core::ArrayAccess;

  std::size_t position_of(Dim dim) const;
  void require(DType dtype, bool writable) const;
  void require_one_element() const;
  std::int64_t host_offset(std::span<const std::int64_t> indices) const;
  void copy_to_host(void* destination) const;

  std::shared_ptr<core::Memory> memory_;
  std::byte* data_ = nullptr;
  Device device_;
  DType dtype_ = DType::f64;
  bool read_only_ = false;
  std::size_t rank_ = 0;
  std::array<Range, max_rank> ranges_{};
  std::array<std::int64_t, max_rank> strides_{};
};

}  // namespace squall
