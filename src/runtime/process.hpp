#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace squall::runtime {

/// Runs a program, without a shell, to its end, with its output in `log`. False if it is known to have failed.
/// `settings`, each NAME=VALUE, override this process's environment.
bool run_process(std::vector<std::string> words, const std::filesystem::path& log,
                 std::vector<std::string> settings = {});

/// A program that runs beside this one, as `run_process` starts it, with a socket to it as its descriptor 3.
class Child {
 public:
  static constexpr int own_socket = 3;

  Child(std::vector<std::string> words, const std::filesystem::path& log, std::vector<std::string> settings = {});
  ~Child() { (void)end(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  int socket() const { return socket_; }
  /// Closes the socket and waits, and kills a child that takes more than a few seconds. Says how it ended, as in
  /// "with status 1".
  std::string end();

 private:
  int socket_ = -1, process_ = 0;
};

}  // namespace squall::runtime
