#pragma once

#include "squall/bench/measure.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {

/// Thrown by a case that cannot run here. Reports show it as skipped, with the message.
struct Skip : Error {
  using Error::Error;
};

/// Named cases, which make a program with the options and reports of `squall bench`.
class Suite {
 public:
  /// Makes a case's data on the device. The values must be the same in every process.
  using Prepare = std::function<Work(Device)>;

  Suite& add(std::string name, Prepare prepare);
  /// Another way to do the case `name`, which reports show beside it.
  Suite& add_peer(const std::string& name, std::string peer, Prepare prepare);

  /// Returns the exit status.
  int main(int argc, const char* const* argv) const;  // NOLINT(bugprone-exception-escape): it is not ::main

 private:
  struct Entry {
    std::string name;
    Prepare prepare;
    std::vector<Entry> peers{};
  };
  std::vector<Entry> entries_;
};

}  // namespace squall::bench
