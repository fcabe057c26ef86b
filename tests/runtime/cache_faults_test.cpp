#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "runtime/children.hpp"

namespace squall::test {
namespace {

namespace fs = std::filesystem;
using testing::IsEmpty;
using testing::SizeIs;

constexpr fs::perms read_only = fs::perms::owner_read | fs::perms::owner_exec;

class CacheFaults : public WithOwnCache {
 protected:
  std::vector<fs::path> files() const { return {fs::directory_iterator(cache), fs::directory_iterator()}; }

  void expect_served(int factor = 2) const {
    const ScopedVariable compiler("SQUALL_CXX", "/no/such/compiler");
    EXPECT_TRUE(new_program_works(factor));
  }

  /// For a child: pads kernels to the limit on file sizes, so that only an entry, with its header, is too large.
  void run_with_too_large_entry() const {
    const ScopedVariable compiler("SQUALL_CXX", wrap_compiler(R"("$real" "$@" || exit
      while [ "$1" != -o ]; do shift; done
      truncate -s 4M "$2")"));
    const rlimit size{4 << 20, 4 << 20}, no_core{0, 0};
    ASSERT_TRUE(setrlimit(RLIMIT_FSIZE, &size) == 0 && setrlimit(RLIMIT_CORE, &no_core) == 0);
    EXPECT_TRUE(new_program_works());
  }

  void fill_from_eight_processes(const std::function<int(int)>& factor_of) const {
    std::vector<pid_t> children(8);
    for (int n = 0; n < 8; ++n) {
      children[n] = start_child([&] {
        umask(0);
        EXPECT_THAT(warnings_of([&] { EXPECT_TRUE(new_program_works(factor_of(n))); }), IsEmpty());
      });
    }
    for (const pid_t child : children) EXPECT_EQ(wait_for(child), 0);
    for (int n = 0; n < 8; ++n) expect_served(factor_of(n));
  }
};

TEST_F(CacheFaults, EightProcessesFillItWithOneProgram) {
  fill_from_eight_processes([](int) { return 2; });
  EXPECT_THAT(files(), SizeIs(1));
}

TEST_F(CacheFaults, EightProcessesFillItWithDifferentPrograms) {
  fill_from_eight_processes([](int n) { return n + 2; });
  EXPECT_THAT(files(), SizeIs(8));
}

TEST_F(CacheFaults, KilledWritersLeavePartialFilesThatAreNeverReadAndDoNotPileUp) {
  for (int writer = 0; writer < 2; ++writer) {
    const int status = run_child([&] {
      (void)std::signal(SIGXFSZ, SIG_DFL);
      run_with_too_large_entry();
    });
    ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    ASSERT_THAT(files(), SizeIs(1));
    EXPECT_NE(files()[0].extension(), ".kernel");
    if (writer == 0) fs::last_write_time(files()[0], fs::last_write_time(files()[0]) - std::chrono::hours(1));
  }
  // A fresh partial file may be that of a living writer.
  EXPECT_TRUE(new_program_works());
  EXPECT_THAT(files(), SizeIs(2));
  for (const fs::path& file : files()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  EXPECT_TRUE(new_program_works(3));
  EXPECT_THAT(files(), SizeIs(2));
  expect_served(2);
  expect_served(3);
}

TEST_F(CacheFaults, ATruncatedEntryIsRebuilt) {
  EXPECT_TRUE(new_program_works());
  const fs::path entry = files().at(0);
  for (const std::uintmax_t size : {fs::file_size(entry) - 1, std::uintmax_t{20}, std::uintmax_t{0}}) {
    fs::resize_file(entry, size);
    EXPECT_TRUE(new_program_works());
    expect_served();
  }
}

TEST_F(CacheFaults, AReadOnlyCacheServesWhatItHolds) {
  const auto child = [&] {
    drop_privileges(folder.path());
    EXPECT_TRUE(new_program_works());
    fs::permissions(files().at(0), fs::perms::owner_read);
    fs::permissions(cache, read_only);
    EXPECT_THAT(warnings_of([&] { expect_served(); }), IsEmpty());
    EXPECT_THAT(warnings_of([] { EXPECT_TRUE(new_program_works(3)); }), ElementsAre(HasSubstr("are not kept")));
    fs::permissions(cache, fs::perms::owner_all);
  };
  EXPECT_EQ(run_child(child), 0);
  EXPECT_THAT(files(), SizeIs(1));
}

TEST_F(CacheFaults, AnEmptyReadOnlyCacheCostsOneWarning) {
  const auto child = [&] {
    drop_privileges(folder.path());
    fs::create_directories(cache);
    fs::permissions(cache, read_only);
    EXPECT_THAT(warnings_of([] { EXPECT_TRUE(new_program_works(2) && new_program_works(3)); }),
                ElementsAre(HasSubstr("Permission denied")));
  };
  EXPECT_EQ(run_child(child), 0);
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(CacheFaults, AFullCacheCostsOneWarningAndLeavesNoPartialFile) {
  const auto child = [&] {
    (void)std::signal(SIGXFSZ, SIG_IGN);
    EXPECT_THAT(warnings_of([&] { run_with_too_large_entry(); }), ElementsAre(HasSubstr("File too large")));
  };
  EXPECT_EQ(run_child(child), 0);
  EXPECT_THAT(files(), IsEmpty());
}

}  // namespace
}  // namespace squall::test
