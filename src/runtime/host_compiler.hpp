#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/cpu.hpp"

namespace squall::runtime::cpu {

/// SQUALL_CXX if that is set, else the first of g++, clang++ and c++ on the PATH.
std::optional<std::filesystem::path> find_compiler();

/// The bytes of a shared library. The compiler is started without a shell.
/// If TMPDIR is full or cannot be written, it works in another temporary folder, after one warning.
std::string compile(const std::filesystem::path& compiler, const std::string& source,
                    const std::vector<std::string>& options);

/// A shared library, loaded from its bytes.
class Module {
 public:
  explicit Module(const std::string& binary);
  Kernel kernel(const std::string& name) const;

 private:
  std::shared_ptr<void> library_;
};

}  // namespace squall::runtime::cpu
