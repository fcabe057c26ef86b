// A message is its length in 8 bytes, and then JSON, or the bytes of an output. The server starts with its version.
#include "bench/remote.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cmath>
#include <csignal>

#include "bench/json.hpp"
#include "core/interrupt.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"
#include "squall/bench/suite.hpp"
#include "squall/runtime/stream.hpp"

namespace squall::bench {
namespace {

constexpr std::string_view greeting = "squall bench 1";
constexpr double greeting_seconds = 120;

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

bool send_message(int socket, std::string_view bytes) {
  const std::uint64_t length = bytes.size();
  return send_all(socket, {reinterpret_cast<const char*>(&length), sizeof length}) && send_all(socket, bytes);
}

bool receive_all(int socket, char* bytes, std::size_t count, double deadline) {
  while (count > 0) {
    pollfd waiting{socket, POLLIN, 0};
    if (poll(&waiting, 1, 100) <= 0) {
      core::check_interrupt();
      if (seconds_now() > deadline) return false;
      continue;
    }
    const ssize_t got = recv(socket, bytes, count, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) bytes += got, count -= got;
  }
  return true;
}

std::optional<std::string> receive_message(int socket, double deadline = HUGE_VAL) {
  std::uint64_t length = 0;
  if (!receive_all(socket, reinterpret_cast<char*>(&length), sizeof length, deadline)) return std::nullopt;
  std::string bytes(length, '\0');
  return receive_all(socket, bytes.data(), length, deadline) ? std::optional(std::move(bytes)) : std::nullopt;
}

class RemoteSide : public Side {
 public:
  explicit RemoteSide(Program program) : program_(std::move(program)) { program_.words.emplace_back("--serve"); }

  /// It does not wait, so that both sides start at once.
  void restart() override {
    // Only the first process is checked.
    if (std::filesystem::last_write_time(file_) != written_) throw Error(file_ + " has changed during the comparison");
    if (child_) (void)shutdown(child_->socket(), SHUT_RDWR);
    ending_ = std::move(child_);
    std::filesystem::remove(log_);
    child_ = std::make_unique<runtime::Child>(program_.words, log_, program_.settings);
    has_greeted_ = false;
  }

  Run describe(double peak) override { return run_from(parse_json(ask({{"do", "describe"}, {"peak", peak}}))); }
  Record prepare(std::size_t number, bool examines) override {
    if (!child_) restart();  // an earlier case crashed it
    return record_from(parse_json(ask({{"do", "prepare"}, {"number", number}, {"examines", examines}})));
  }
  std::string output(std::size_t number) override { return ask({{"do", "output"}, {"number", number}}); }
  Result warm_up() override { return record_from(parse_json(ask({{"do", "warm up"}}))); }
  std::vector<double> take_turn(const Pace& pace) override {
    return record_from(parse_json(ask({{"do", "turn"}, {"batch", pace.batch}, {"flushed", pace.is_flushed}})))
        .samples_ms;
  }
  void release() override {
    if (child_) (void)ask({{"do", "release"}});
  }

 private:
  /// The answer is a record that says how it went, and then what was asked for.
  std::string ask(const Json& request) {
    if (!child_) throw Error(file_ + " has ended");
    ending_.reset();
    const int socket = child_->socket();
    if (!std::exchange(has_greeted_, true)) await_greeting(socket);
    std::optional<std::string> status, answer;
    if (!send_message(socket, text_of(request)) || !(status = receive_message(socket)) ||
        !(answer = receive_message(socket)))
      give_up("ended");
    const Record record = record_from(parse_json(*status));
    if (record.status == Status::skipped) throw Skip(record.reason);
    if (record.status != Status::failed) return *std::move(answer);
    // A fault on a GPU would stay with the process, and fail the other cases too.
    child_.reset();
    throw Error(record.reason);
  }

  void await_greeting(int socket) {
    const std::optional<std::string> own = receive_message(socket, seconds_now() + greeting_seconds);
    if (!own) give_up("did not answer as `squall bench` and a Suite do, and ended");
    if (*own == greeting) return;
    child_.reset();
    throw Error(
        fmt::format("{} speaks '{}', but this program '{}'; compare with the newer of them", file_, *own, greeting));
  }

  [[noreturn]] void give_up(std::string_view what) {
    constexpr std::size_t shown = 1000;
    const std::string how = child_ ? child_->end() : "";
    child_.reset();
    std::string output = runtime::read_file(log_).value_or("");
    output.erase(output.find_last_not_of('\n') + 1);
    throw Error(fmt::format("{} {} {}{}{}", file_, what, how, output.empty() ? "" : ", after this:\n",
                            output.substr(output.size() - std::min(shown, output.size()))));
  }

  Program program_;
  const std::string file_ = program_.words[program_.words[1].ends_with(".py") ? 1 : 0];
  const std::filesystem::file_time_type written_ = std::filesystem::last_write_time(file_);
  const runtime::TemporaryFolder folder_;
  const std::filesystem::path log_ = folder_.path() / "output";
  /// The last one ends while the next starts.
  std::unique_ptr<runtime::Child> child_, ending_;
  bool has_greeted_ = false;
};

std::string answer(Side& side, const Json& request) {
  const std::string action = request.value("do", "");
  if (action == "describe") return text_of(json_of(side.describe(request.at("peak"))));
  if (action == "prepare") return text_of(json_of(side.prepare(request.at("number"), request.at("examines"))));
  if (action == "output") return side.output(request.at("number"));
  if (action == "warm up") return text_of(json_of(Record{side.warm_up()}));
  if (action == "turn")
    return text_of(json_of(Record{{.samples_ms = side.take_turn({request.at("batch"), request.at("flushed")})}}));
  if (action != "release") throw Error(fmt::format("this version cannot '{}'", action));
  side.release();
  return "";
}

}  // namespace

std::unique_ptr<Side> remote_side(Program program) { return std::make_unique<RemoteSide>(std::move(program)); }

void serve(Side& side, Device device) {
  constexpr int socket = runtime::Child::own_socket;
  struct stat status {};
  if (fstat(socket, &status) != 0 || !S_ISSOCK(status.st_mode)) throw ArgumentError("--serve is for `compare` alone");
  (void)fcntl(socket, F_SETFD, FD_CLOEXEC);  // or a process that a case starts would hide this one's end
  (void)prctl(PR_SET_PDEATHSIG, SIGKILL);    // a case that hangs would never see the socket close
  if (!send_message(socket, greeting)) return;
  current_stream(device).synchronize();
  while (const std::optional<std::string> request = receive_message(socket)) {
    std::string bytes;
    const Record outcome = guarded("", [&] { return bytes = answer(side, parse_json(*request)), Record(); });
    if (!send_message(socket, text_of(json_of(outcome))) || !send_message(socket, bytes)) return;
  }
}

}  // namespace squall::bench
