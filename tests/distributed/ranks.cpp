#include "distributed/ranks.hpp"

#include <condition_variable>
#include <cstring>
#include <deque>
#include <set>
#include <thread>

#include "distributed/letters.hpp"
#include "runtime/gpu.hpp"

namespace squall::test {
namespace {

using detail::Transport;
using Bytes = std::vector<std::byte>;

struct Abandoned {};

class Post {
 public:
  void send(int from, int to, int tag, Bytes bytes) {
    const std::lock_guard lock(mutex_);
    queues_[{from, to, tag}].push_back(std::move(bytes));
    changed_.notify_all();
  }
  /// Receives get their messages in the order in which they were posted, whenever they are waited for.
  std::size_t reserve(int from, int to, int tag) {
    const std::lock_guard lock(mutex_);
    return reserved_[{from, to, tag}]++;
  }
  Bytes receive(int from, int to, int tag, std::size_t number) {
    std::unique_lock lock(mutex_);
    std::deque<Bytes>& queue = queues_[{from, to, tag}];
    changed_.wait(lock, [&] { return queue.size() > number || ended_.contains(from); });
    if (queue.size() <= number) throw Abandoned();
    return std::move(queue[number]);
  }
  void end(int rank) {
    const std::lock_guard lock(mutex_);
    ended_.insert(rank);
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::array<int, 3>, std::deque<Bytes>> queues_;
  std::map<std::array<int, 3>, std::size_t> reserved_;
  std::set<int> ended_;
};

class ThreadTransport final : public Transport {
 public:
  explicit ThreadTransport(Post& post) : post_(post) {}

  std::unique_ptr<Flight> post(std::span<const Message> receives, std::span<const Message> sends) override {
    for (const Message& out : sends) {
      Bytes bytes(out.bytes);
      move(bytes.data(), out.data, out.bytes);
      post_.send(rank, out.rank, 0, std::move(bytes));
      log.sent.emplace_back(out.rank, out.bytes);
    }
    auto flight = std::make_unique<Receives>(*this);
    for (const Message& in : receives) flight->all.emplace_back(in, post_.reserve(in.rank, rank, 0));
    return flight;
  }

  std::vector<std::int64_t> all_to_all(std::span<const std::int64_t> numbers) override {
    ++log.collectives;
    for (int to = 0; to < size; ++to) {
      const auto bytes = std::as_bytes(numbers.subspan(to, 1));
      post_.send(rank, to, 1, {bytes.begin(), bytes.end()});
    }
    std::vector<std::int64_t> received(size);
    for (int from = 0; from < size; ++from)
      std::memcpy(&received[from], post_.receive(from, rank, 1, post_.reserve(from, rank, 1)).data(), sizeof(Int));
    return received;
  }

  void progress() override {}
  void abort() override {}

  Log log;

 private:
  struct Receives final : Flight {
    explicit Receives(ThreadTransport& owner) : transport(owner) {}
    void wait() override {
      if (transport.log.on_wait) transport.log.on_wait();
      for (const auto& [in, number] : all) {
        const Bytes bytes = transport.post_.receive(in.rank, transport.rank, 0, number);
        ASSERT_LE(std::ssize(bytes), in.bytes);
        transport.move(in.data, bytes.data(), static_cast<int>(bytes.size()));
      }
    }
    ThreadTransport& transport;
    std::vector<std::pair<Message, std::size_t>> all;
  };

  /// Like MPI, it waits for no stream of the caller's.
  void move(std::byte* to, const std::byte* from, int bytes) const {
    if (!reaches_gpus) return (void)std::memcpy(to, from, bytes);
    const StreamScope scope{Stream(Device::gpu())};
    runtime::gpu::copy_bytes(Device::gpu(), to, from, bytes, true);
  }

  Post& post_;
};

}  // namespace

void on_ranks(const World& world, const std::function<void(const Communicator&, Device)>& work) {
  Post post;
  std::vector<std::exception_ptr> failures(world.size);
  std::atomic<bool> was_abandoned = false;
  std::vector<std::thread> threads;
  threads.reserve(world.size);
  for (int rank = 0; rank < world.size; ++rank) {
    threads.emplace_back([&, rank] {
      const auto transport = std::make_shared<ThreadTransport>(post);
      transport->rank = transport->rank_on_node = rank;
      transport->size = world.size;
      transport->ranks_on_node = world.is_one_node ? world.size : 1;
      transport->reaches_gpus = world.reaches_gpus;
      try {
        const Device device = use_backend(world.backend, world.choices);
        // The other tests compile enough for GPUs that are not there.
        program::hooks().observe = nullptr;
        const StreamScope own{Stream(device)};
        work(Communicator(transport), device);
      } catch (const Abandoned&) {
        was_abandoned = true;
      } catch (...) {
        failures[rank] = std::current_exception();
      }
      post.end(rank);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  EXPECT_FALSE(was_abandoned) << "a rank waited for a message that was never sent";
}

Log& log_of(const Communicator& communicator) { return static_cast<ThreadTransport&>(transport_of(communicator)).log; }

}  // namespace squall::test
