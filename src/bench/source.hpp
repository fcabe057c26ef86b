// From what a user names on the command line to something that can be compared.
#pragma once

#include <filesystem>
#include <variant>

#include "bench/remote.hpp"

namespace squall::bench {

struct Lookup {
  /// The program or script in a build folder or a checkout.
  std::string program{};
  std::string python{};
  /// Where revisions are built and kept; empty for build/revisions in the repository.
  std::filesystem::path builds{};
  /// For CMake. No target means all.
  std::string target{};
  std::vector<std::string> definitions{};
  std::function<void(const std::string&)> show_progress{};
};

struct Revision {
  std::string commit;
};

/// Saved results, or a program or script, or a folder that has one, or else a revision of the repository around the
/// current folder. It is quick, and throws ArgumentError or FileError if the name is none of them.
std::variant<Run, Program, Revision> find_source(const std::string& name, const Lookup& lookup);

/// Checks it out apart from the user's files, and builds it if it is a project of CMake's.
Program build(const Revision& revision, const Lookup& lookup);

}  // namespace squall::bench
