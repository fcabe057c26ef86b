#include <fstream>

#include "runtime/disk_cache.hpp"
#include "runtime/files.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

namespace fs = std::filesystem;
using runtime::DiskCache;
using runtime::TemporaryFolder;

fs::path only_file(const fs::path& folder) { return fs::directory_iterator(folder)->path(); }

TEST(DiskCache, IsPrivateAndGivesBackWhatWasSaved) {
  const TemporaryFolder parent;
  const DiskCache cache(parent.path() / "a" / "b", 1 << 20);
  const std::string binary("line\n\0rest", 10);
  cache.save("key", binary);
  EXPECT_EQ(cache.load("key"), binary);
  EXPECT_EQ(cache.load("other"), std::nullopt);
  EXPECT_EQ(fs::status(cache.folder()).permissions(), fs::perms::owner_all);
  fs::permissions(cache.folder(), fs::perms::all);
  EXPECT_EQ(cache.load("key"), std::nullopt);
}

TEST(DiskCache, IgnoresDamagedEntries) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path(), 1 << 20);
  cache.save("key", "the binary");
  const fs::path entry = only_file(folder.path());
  const std::string whole = runtime::read_file(entry).value_or("");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, at)}) {
      ASSERT_TRUE(runtime::write_atomically(entry, damaged));
      EXPECT_EQ(cache.load("key"), std::nullopt);
    }
  }
}

TEST(DiskCache, DropsWhatWasUsedLongestAgoAndNothingThatIsNotItsOwn) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path(), 2500);
  cache.save("used", std::string(1000, 'a'));
  cache.save("idle", std::string(1000, 'b'));
  std::ofstream(folder.path() / "notes.kernel") << std::string(5000, 'c');
  for (const auto& file : fs::directory_iterator(folder.path()))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  EXPECT_TRUE(cache.load("used"));
  cache.save("new", std::string(1000, 'd'));
  EXPECT_TRUE(cache.load("used") && cache.load("new"));
  EXPECT_FALSE(cache.load("idle"));
  cache.clear();
  EXPECT_EQ(only_file(folder.path()).filename(), "notes.kernel");
}

Field triple(Field u) { return 3 * u; }

TEST(DiskCache, ServesWithoutACompilerAndIsRebuiltIfDamaged) {
  program::hooks() = {};
  const TemporaryFolder folder;
  const ScopedVariable cache("SQUALL_CACHE_DIR", folder.path());
  const Array u = line<int>({1, 2});
  (void)jit(triple)(u);
  {
    const ScopedVariable compiler("SQUALL_CXX", "/no/such/compiler");
    EXPECT_FALSE(jit(triple).explain(u).is_interpreted);
  }
  const auto size = fs::file_size(only_file(folder.path()));
  fs::resize_file(only_file(folder.path()), size / 2);
  EXPECT_THAT(values_of(jit(triple)(u)), ElementsAre(3, 6));
  EXPECT_GT(fs::file_size(only_file(folder.path())), size / 2);
}

TEST(Compiler, WithoutOneProgramsAreInterpretedAfterOneWarning) {
  program::hooks() = {};
  const ScopedVariable cache("SQUALL_CACHE_DIR", "/dev/null/cache"), compiler("SQUALL_CXX", "no-such-compiler; echo");
  testing::internal::CaptureStderr();
  EXPECT_THAT(values_of(jit(triple)(line<int>({1, 2}))), ElementsAre(3, 6));
  EXPECT_TRUE(jit(triple).explain(line<int>({1})).is_interpreted);
  const std::string warnings = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warnings, HasSubstr("no C++ compiler was found"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

TEST(Compiler, OneThatFailsIsAnErrorAndACacheThatFailsIsNot) {
  program::hooks() = {};
  const ScopedVariable cache("SQUALL_CACHE_DIR", "/dev/null/cache");
  EXPECT_THAT(values_of(jit(triple)(line<int>({1, 2}))), ElementsAre(3, 6));
  const ScopedVariable compiler("SQUALL_CXX", "false");
  EXPECT_THAT(message_of<CompileError>([] { jit(triple)(line<int>({1})); }),
              HasSubstr("false could not compile a kernel"));
}

}  // namespace
}  // namespace squall::test
