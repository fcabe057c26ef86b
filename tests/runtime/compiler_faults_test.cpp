#include "runtime/build.hpp"
#include "runtime/children.hpp"
#include "runtime/gpu.hpp"

namespace squall::test {
namespace {

namespace fs = std::filesystem;
using CompilerFaults = WithOwnCache;

TEST_F(CompilerFaults, AMissingOrUnwritableTemporaryFolderIsReplaced) {
  const auto child = [&] {
    drop_privileges(folder.path());
    fs::create_directory(folder.path() / "locked");
    fs::permissions(folder.path() / "locked", fs::perms::owner_read | fs::perms::owner_exec);
    int factor = 2;
    for (const char* name : {"missing", "locked"}) {
      const auto run = [&] {
        const ScopedVariable temporary("TMPDIR", folder.path() / name);
        EXPECT_TRUE(new_program_works(factor++) && new_program_works(factor++));
      };
      EXPECT_THAT(warnings_of(run), ElementsAre(HasSubstr("Kernels are compiled in")));
    }
  };
  EXPECT_EQ(run_child(child), 0);
}

TEST_F(CompilerFaults, AFullTemporaryFolderIsReplaced) {
  const fs::path full = folder.path() / "full";
  fs::create_directory(full);
  // Writing to /dev/full fails with ENOSPC.
  const ScopedVariable compiler("SQUALL_CXX", wrap_compiler(R"(case "$TMPDIR" in
      */full/*) echo 'int x;' | "$real" -x c++ -S -o - - >/dev/full; exit ;;
    esac
    exec "$real" "$@")"));
  const ScopedVariable temporary("TMPDIR", full);
  EXPECT_THAT(warnings_of([] { EXPECT_TRUE(new_program_works()); }), ElementsAre(HasSubstr("No space left")));
  EXPECT_TRUE(fs::is_empty(full));
}

TEST_F(CompilerFaults, NoRoomAnywhereIsAnErrorThatPasses) {
  const auto program = scale_and_shift();
  {
    const ScopedVariable compiler("SQUALL_CXX", wrap_compiler("echo 'ld: No space left on device'; exit 1"));
    EXPECT_THAT(message_of<CompileError>([&] { program(shift_input()); }), HasSubstr("Set TMPDIR"));
  }
  EXPECT_TRUE(is_shifted(program(shift_input())));
}

TEST_F(CompilerFaults, WithNoneOnThePathProgramsAreInterpreted) {
  const auto child = [&] {
    const ScopedVariable chosen("SQUALL_CXX", ""), path("PATH", folder.path());
    (void)warnings_of([] {
      const auto program = scale_and_shift();
      EXPECT_TRUE(program.explain(shift_input()).is_interpreted);
      EXPECT_TRUE(is_shifted(program(shift_input())));
    });
  };
  EXPECT_EQ(run_child(child), 0);
}

TEST_F(CompilerFaults, GpuCodeIsBuiltOnlyWithNvrtc) {
  EXPECT_EQ(runtime::gpu::has_compiler(), has_nvrtc());
  EXPECT_EQ(runtime::build_for_gpu("extern \"C\" __global__ void nothing() {}", 90).has_value(), has_nvrtc());
}

}  // namespace
}  // namespace squall::test
