#include "bench/publisher.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <utility>

#include "runtime/replace_file.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {
namespace {

namespace fs = std::filesystem;

void write_file(const std::string& path, const std::string& text) {
  runtime::replace_file(path, [&](const fs::path& partial) {
    if (!(std::ofstream(partial, std::ios::binary) << text << std::flush)) throw FileError(std::strerror(errno));
  });
}

}  // namespace

void show(std::FILE* stream, const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0)
    throw FileError(fmt::format("cannot write the report: {}", std::strerror(errno)));
}

void show_progress(const std::string& line) { show(stderr, printable(line) + "\n"); }

Publisher::Publisher(Destinations destinations, const std::vector<std::string>& inputs) : to_(std::move(destinations)) {
  std::vector<fs::path> taken;
  for (const std::string& input : inputs) {
    if (!input.empty()) taken.push_back(fs::weakly_canonical(fs::absolute(input)));
  }
  for (const std::string& path : {to_.save, to_.markdown, to_.html}) {
    if (path.empty()) continue;
    const fs::path target = fs::weakly_canonical(fs::absolute(path));
    const auto refuse = [&](const char* why) { throw FileError(fmt::format("cannot write {}: {}", path, why)); };
    if (std::ranges::count(taken, target) > 0) refuse("the command line names it twice");
    if (fs::exists(target) && !fs::is_regular_file(target)) refuse("it is not a regular file");
    if (access(target.parent_path().c_str(), W_OK) != 0) refuse(std::strerror(errno));
    taken.push_back(target);
  }
  if (!to_.json) return;
  (void)std::fflush(stdout);
  own_output_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  (void)dup2(STDERR_FILENO, STDOUT_FILENO);
}

Publisher::~Publisher() { restore_output(); }

void Publisher::restore_output() {
  if (own_output_ < 0) return;
  (void)std::fflush(stdout);
  (void)dup2(own_output_, STDOUT_FILENO);
  close(std::exchange(own_output_, -1));
}

void Publisher::keep(const Saved& unfinished) const {
  if (!to_.save.empty()) write_file(to_.save + unfinished_suffix, to_json(unfinished));
}

void Publisher::finish(const Saved& saved, const Document& document, const std::string& rest_of_table) {
  if (!to_.save.empty()) {
    write_file(to_.save, to_json(saved));
    fs::remove(to_.save + unfinished_suffix);
  }
  if (!to_.markdown.empty()) write_file(to_.markdown, to_markdown(document));
  if (!to_.html.empty()) write_file(to_.html, to_html(document));
  show(stdout, rest_of_table);
  restore_output();
  if (to_.json) show(stdout, to_json(saved));
}

}  // namespace squall::bench
