#pragma once

#include <string>
#include <string_view>

namespace squall {

/// Where memory lives and kernels run. Naming a GPU does not check that it exists; using it does.
class Device {
 public:
  /// The CPU.
  Device() = default;
  /// "cpu", "gpu" or "gpu:N"; "cuda" stands for "gpu".
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name)) {}
  Device(const std::string& name) : Device(std::string_view(name)) {}

  static Device cpu() { return {}; }
  static Device gpu(int index = 0);

  bool is_gpu() const { return index_ >= 0; }
  /// CUDA's number for a GPU, and -1 for the CPU.
  int index() const { return index_; }
  std::string name() const;

  bool operator==(const Device&) const = default;

 private:
  int index_ = -1;
};

}  // namespace squall
