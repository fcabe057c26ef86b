// A side in another process. That may be another version of Squall, so what passes between them has a version.
#pragma once

#include "bench/side.hpp"

namespace squall::bench {

struct Program {
  /// They are followed by `--serve`.
  std::vector<std::string> words;
  /// Each NAME=VALUE.
  std::vector<std::string> settings{};
  /// For a script, the folder that its modules must come from, and then any that has other versions of them.
  std::vector<std::string> trees{};
};

std::unique_ptr<Side> remote_side(Program program);

/// Answers the process that started this one, until that hangs up.
void serve(Side& side, Device device);

}  // namespace squall::bench
