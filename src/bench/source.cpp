#include "bench/source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "bench/saved.hpp"
#include "runtime/environment.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {
namespace {

namespace fs = std::filesystem;

struct Output {
  bool succeeded;
  std::string text;
};

Output output_of(const std::vector<std::string>& words) {
  const runtime::TemporaryFolder folder;
  // In a hook, git's own variables would turn a checkout elsewhere on the user's repository.
  std::vector<std::string> all{"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE"};
  all.insert(all.end(), words.begin(), words.end());
  const bool succeeded = runtime::run_process(all, folder.path() / "output");
  std::string text = runtime::read_file(folder.path() / "output").value_or("");
  text.erase(text.find_last_not_of('\n') + 1);
  return {succeeded, text};
}

std::string require(const std::vector<std::string>& words, std::string_view purpose) {
  constexpr std::size_t shown = 3000;
  const auto [succeeded, text] = output_of(words);
  if (!succeeded)
    throw Error(fmt::format("cannot {}:\n{}", purpose, text.substr(text.size() - std::min(shown, text.size()))));
  return text;
}

std::optional<Program> as_program(const fs::path& file, const Lookup& lookup, const fs::path& root = {}) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return std::nullopt;
  const std::string path = fs::absolute(file);
  if (file.extension() == ".py") {
    Program program{{lookup.python, path, "bench"}};
    if (root.empty()) return program;
    // A script imports its own checkout's modules, and not those that are installed.
    program.trees = {fs::absolute(root)};
    const auto inherited = runtime::environment("PYTHONPATH");
    program.settings = {fmt::format("PYTHONPATH={0}:{0}/src{1}", program.trees[0], inherited ? ":" + *inherited : "")};
    return program;
  }
  return access(path.c_str(), X_OK) == 0 ? std::optional(Program{{path, "bench"}}) : std::nullopt;
}

Program program_in(const fs::path& folder, const Lookup& lookup) {
  if (fs::path(lookup.program).is_absolute())
    throw ArgumentError("--program must be a path inside each folder, but is " + lookup.program);
  for (const char* place : {"", "bin", "build", "build/bin"}) {
    if (const auto program = as_program(folder / place / lookup.program, lookup, folder)) return *program;
  }
  throw ArgumentError(
      fmt::format("there is no program '{}' in {}, or in its bin, build or build/bin; --program names another",
                  lookup.program, folder.string()));
}

/// Files from some disks are all marked as executable.
bool looks_like_program(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), 4);
  return start == "\177ELF" || start.starts_with("#!") || file.extension() == ".py";
}

}  // namespace

std::variant<Run, Program, Revision> find_source(const std::string& name, const Lookup& lookup) {
  std::error_code error;
  if (fs::is_directory(name, error)) return program_in(name, lookup);
  if (fs::is_regular_file(name, error) && looks_like_program(name)) {
    if (const auto program = as_program(name, lookup)) return *program;
    throw FileError(name + " is a program, but is not marked as executable");
  }
  if (fs::exists(name, error)) {
    Saved saved = load_saved(name);
    if (Run* run = std::get_if<Run>(&saved)) return std::move(*run);
    throw ArgumentError(name + " holds a comparison, not the results of one run");
  }
  const auto [found, text] =
      output_of({"git", "rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
  if (found) return Revision{text.substr(text.rfind('\n') + 1)};  // a warning may come first
  throw ArgumentError(fmt::format("'{}' is no file, folder or git revision{}{}", name, text.empty() ? "" : ": ", text));
}

Program build(const Revision& revision, const Lookup& lookup) {
  const fs::path top = require({"git", "rev-parse", "--show-toplevel"}, "find the repository");
  const fs::path builds = fs::absolute(lookup.builds.empty() ? top / "build" / "revisions" : lookup.builds);
  const std::string name = revision.commit.substr(0, 12);
  const fs::path checkout = builds / name;
  if (fs::create_directories(builds)) std::ofstream(builds / ".gitignore") << "*\n";
  const runtime::Descriptor lock(open((builds / ".lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  (void)flock(lock.number(), LOCK_EX);
  if (!fs::exists(checkout)) {
    const runtime::TemporaryFolder partial({builds});
    const std::string clone = partial.path() / name, purpose = "check out " + name;
    require({"git", "clone", "--quiet", "--shared", "--no-checkout", "--", top, clone}, purpose);
    require({"git", "-C", clone, "checkout", "--quiet", "--detach", revision.commit}, purpose);
    fs::rename(clone, checkout);
  }
  if (fs::exists(checkout / ".gitmodules")) {
    // Addresses may be relative to that of the user's own origin.
    if (const auto [has_origin, origin] = output_of({"git", "remote", "get-url", "origin"}); has_origin)
      require({"git", "-C", checkout, "remote", "set-url", "--", "origin", origin}, "name the origin of " + name);
    require({"git", "-C", checkout, "submodule", "update", "--quiet", "--init", "--recursive"},
            "get the submodules of " + name);
  }
  if (fs::exists(checkout / "CMakeLists.txt") && !lookup.program.ends_with(".py")) {
    if (lookup.show_progress) lookup.show_progress(fmt::format("building {} in {}", name, checkout.string()));
    // An earlier comparison's definitions must not linger.
    fs::remove(checkout / "build" / "CMakeCache.txt");
    std::vector<std::string> configure{"cmake", "-S", checkout, "-B", checkout / "build", "-DCMAKE_BUILD_TYPE=Release"};
    for (const std::string& definition : lookup.definitions) configure.push_back("-D" + definition);
    require(configure, "configure " + name);
    const std::string jobs = runtime::environment("CMAKE_BUILD_PARALLEL_LEVEL")
                                 .value_or(std::to_string(std::max(std::thread::hardware_concurrency(), 1U)));
    std::vector<std::string> compile{"cmake", "--build", checkout / "build", "--parallel", jobs};
    if (!lookup.target.empty()) compile.insert(compile.end(), {"--target", lookup.target});
    require(compile, "build " + name);
  }
  Program program = program_in(checkout, lookup);
  if (!program.trees.empty()) program.trees.push_back(top);
  return program;
}

}  // namespace squall::bench
