// What the tests of faults share: child processes, and a program whose result is known.
#pragma once

#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "runtime/files.hpp"
#include "runtime/host_compiler.hpp"
#include "support/support.hpp"

namespace squall::test {

/// Runs `body` in a forked child, which fails if an expectation does, and is killed if it hangs.
inline pid_t start_child(const std::function<void()>& body) {
  (void)std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(120);
  EXPECT_NO_THROW(body());
  (void)std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

/// The child's wait status, which is 0 for success.
inline int wait_for(pid_t child) {
  int status = -1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

inline int run_child(const std::function<void()>& body) { return wait_for(start_child(body)); }

/// Makes permissions bind in a child of root, and gives it `folder`.
inline void drop_privileges(const std::filesystem::path& folder) {
  constexpr int nobody = 65534;
  if (geteuid() != 0) return;
  ASSERT_TRUE(chown(folder.c_str(), nobody, nobody) == 0 && setgroups(0, nullptr) == 0 && setgid(nobody) == 0 &&
              setuid(nobody) == 0);
}

inline void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) threads.emplace_back([&, number] { EXPECT_NO_THROW(work(number)); });
}

/// Needs scratch memory. Each factor gives different kernels.
inline auto scale_and_shift(int factor = 2) {
  return jit("scale_and_shift", [factor](Field u) { return store(u * factor)(I + 1); });
}

inline Array shift_input(int seed = 0, Device device = {}, Int size = 1000) {
  return random_array(DType::f64, {I.range(0, size + 1)}, seed, device);
}

inline Array shift_output(Device device = {}, Int size = 1000) { return empty(DType::f64, {I.range(0, size)}, device); }

inline testing::AssertionResult is_shifted(const Array& result, int factor = 2, int seed = 0) {
  return follows(result, [&](Int i, Int, Int) { return factor * noise(i + 1, 0, 0, seed); });
}

/// Runs a new program on the CPU, which has to load or compile its kernels.
inline testing::AssertionResult new_program_works(int factor = 2) {
  const auto program = scale_and_shift(factor);
  const Array u = shift_input();
  if (program.explain(u).is_interpreted) return testing::AssertionFailure() << "it is interpreted";
  return is_shifted(program(u), factor);
}

/// A test with an empty cache of its own, which compiles only for the device in use.
class WithOwnCache : public testing::Test {
 protected:
  WithOwnCache() { program::hooks() = {}; }

  /// A shell script that stands in for the compiler, and knows the real one as $real.
  std::string wrap_compiler(const std::string& commands) const {
    const std::filesystem::path path = folder.path() / "compiler";
    std::ofstream(path) << "#!/bin/sh\nreal=" << runtime::cpu::find_compiler().value_or("") << "\n" << commands << "\n";
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  /// The lines on standard error.
  static std::vector<std::string> warnings_of(const std::function<void()>& action) {
    testing::internal::CaptureStderr();
    EXPECT_NO_THROW(action());
    std::istringstream text(testing::internal::GetCapturedStderr());
    std::vector<std::string> lines;
    for (std::string next; std::getline(text, next);) lines.push_back(next);
    return lines;
  }

  runtime::TemporaryFolder folder;
  std::filesystem::path cache = folder.path() / "caches" / "squall";
  ScopedVariable cache_variable{"SQUALL_CACHE_DIR", cache};
};

}  // namespace squall::test
