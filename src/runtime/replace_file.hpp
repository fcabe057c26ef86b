#pragma once

#include <filesystem>
#include <functional>

namespace squall::runtime {

/// Has `write` make a file under another name, and moves it to `path` only if that succeeds.
/// Errors leave with the path on them.
void replace_file(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& write);

}  // namespace squall::runtime
