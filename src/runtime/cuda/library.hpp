#pragma once

#include <string>
#include <string_view>

namespace squall::runtime::gpu {

/// One of NVIDIA's libraries, loaded for good.
class SharedLibrary {
 public:
  /// Prefers a copy that the process has loaded already, since two versions under one name cannot live together.
  /// If there is none, `is_loaded` is false and `problem` says where it was looked for.
  SharedLibrary(std::string_view title, const std::string& file_name);

  bool is_loaded() const { return handle_ != nullptr; }
  const std::string& problem() const { return problem_; }

  /// Null if it has no such symbol.
  void* symbol(const char* name) const;

  bool holds(const void* address) const;

  /// Loads another file from its folder, if there is one, so that the library finds it there by name.
  void load_neighbour(const std::string& file_name) const;

 private:
  void* handle_ = nullptr;
  std::string problem_;
};

}  // namespace squall::runtime::gpu
