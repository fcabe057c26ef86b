#include "vortex/decode/cpu.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/shape.hpp"
#include "runtime/parallel.hpp"
#include "vortex/kernels/lanes.hpp"
#include "vortex/types.hpp"

namespace squall::vortex::cpu {
namespace {

/// Enough to hide the cost of handing out a task, and few enough to share out one chunk.
constexpr std::int64_t task_rows = 256 * block_rows;

template <class Work>
void for_blocks(std::int64_t begin, std::int64_t end, const Work& work) {
  for (std::int64_t next = 0; begin < end; begin = next) {
    next = std::min(end, core::round_down(begin, block_rows) + block_rows);
    work(begin, static_cast<int>(next - begin));
  }
}

void store_rows(const Job& job, std::int64_t begin, std::int64_t end, std::byte* out) {
  const RunStep run = step_runner();
  with_unsigned(job.step.width, [&]<class T>(T) {
    for_blocks(begin, end, [&](std::int64_t first, int count) {
      T* own = reinterpret_cast<T*>(out) + job.place + (first - job.begin) * job.stride;
      if (job.stride == 1) return run(job.step, first, count, own);
      T block[block_rows];
      run(job.step, first, count, block);
      for (int n = 0; n < count; ++n) own[n * job.stride] = block[n];
    });
  });
}

void check_places(const Step& step) {
  const Buffer& places = step.places->buffer;
  with_unsigned(places.width, [&]<class T>(T) {
    const T* own = places.as<T>();
    T is_unordered = 0;
#pragma omp simd reduction(| : is_unordered)
    for (std::int64_t n = 1; n < places.count; ++n) is_unordered |= own[n - 1] >= own[n] ? 1 : 0;
    if (is_unordered != 0) throw_fault(Fault::order);
    if ((own[places.count - 1] >= step.first) != (step.op == Op::runs))
      throw_fault(step.op == Op::runs ? Fault::run : Fault::patch);
  });
}

/// Gives a program's kernel any rows of an output.
class RowReader final : public core::FeedCallback {
 public:
  explicit RowReader(const std::vector<Job>& jobs) : FeedCallback{&read_rows} {
    for (const Job& job : jobs) {
      if (job.begin < job.end) by_place_.push_back(&job);
    }
    std::ranges::sort(by_place_, {}, &Job::place);
  }

 private:
  static void read_rows(const FeedCallback* self, std::int64_t begin, std::int64_t end, void* values) {
    const auto& reader = *static_cast<const RowReader*>(self);
    auto* out = static_cast<std::byte*>(values);
    for (auto next = std::ranges::upper_bound(reader.by_place_, begin, {}, &Job::place) - 1; begin < end; ++next) {
      const Job& job = **next;
      const std::int64_t shift = job.begin - job.place, stop = std::min(end + shift, job.end);
      for_blocks(begin + shift, stop, [&](std::int64_t first, int count) {
        reader.run_(job.step, first, count, out);
        out += std::int64_t{count} * job.step.width;
      });
      begin = stop - shift;
    }
  }

  RunStep run_ = step_runner();
  std::vector<const Job*> by_place_;
};

class CpuDecoder final : public Decoder {
 public:
  CpuDecoder(Outputs outputs, const Faults* faults) : outputs_(std::move(outputs)) {
    for (const std::vector<Job>& jobs : outputs_) {
      for (const Job& job : jobs) at_origin(job, faults, [&] { prepare(job.step); });
    }
  }

  void run(std::size_t output, std::byte* out, const Faults* faults) const override {
    share(outputs_[output], faults,
          [&](const Job& job, std::int64_t begin, std::int64_t end) { store_rows(job, begin, end, out); });
  }

  std::int64_t count_zeros(std::size_t output, const Faults* faults) const override {
    std::atomic<std::int64_t> zeros{0};
    share(outputs_[output], faults, [&](const Job& job, std::int64_t begin, std::int64_t end) {
      with_unsigned(job.step.width, [&]<class T>(T) {
        std::int64_t own = 0;
        for_blocks(begin, end, [&](std::int64_t first, int count) {
          T block[block_rows];
          step_runner()(job.step, first, count, block);
          std::uint16_t found = 0;
#pragma omp simd reduction(+ : found)
          for (int n = 0; n < count; ++n) found += block[n] == 0 ? 1 : 0;
          own += found;
        });
        zeros += own;
      });
    });
    return zeros;
  }

  std::int64_t bytes() const override { return bytes_; }
  void use() const override {}

  Opening open(std::size_t output) override {
    const core::FeedCallback& callback = reader_.emplace(outputs_[output]);
    return {{}, &callback};
  }

 private:
  template <class Work>
  static void at_origin(const Job& job, const Faults* faults, const Work& work) {
    if (faults == nullptr) return work();
    located([&] { return faults->describe(job.origin); }, work);
  }

  template <class Work>
  static void share(const std::vector<Job>& jobs, const Faults* faults, const Work& work) {
    if (jobs.size() == 1 && jobs[0].end - jobs[0].begin <= task_rows)
      return at_origin(jobs[0], faults, [&] { work(jobs[0], jobs[0].begin, jobs[0].end); });
    std::vector<std::pair<const Job*, std::int64_t>> tasks;
    for (const Job& job : jobs) {
      for (std::int64_t start = core::round_down(job.begin, task_rows); start < job.end; start += task_rows)
        tasks.emplace_back(&job, start);
    }
    runtime::in_parallel(std::ssize(tasks), [&](std::int64_t task) {
      const Job& job = *tasks[task].first;
      const std::int64_t start = tasks[task].second;
      at_origin(job, faults, [&] { work(job, std::max(start, job.begin), std::min(start + task_rows, job.end)); });
    });
  }

  void prepare(const Step& step) {
    for (Side* side : {step.table.get(), step.places.get()}) {
      if (side == nullptr || side->jobs.empty()) continue;
      const std::vector<Job> jobs = std::exchange(side->jobs, {});
      for (const Job& job : jobs) prepare(job.step);
      side->buffer = Buffer::allocate(side->buffer.count, side->buffer.width, {});
      bytes_ += side->buffer.bytes();
      share(jobs, nullptr, [&](const Job& job, std::int64_t begin, std::int64_t end) {
        store_rows(job, begin, end, side->buffer.data);
      });
    }
    if (step.op == Op::patch || step.op == Op::runs) check_places(step);
    for (const Step& input : step.inputs) prepare(input);
  }

  Outputs outputs_;
  std::int64_t bytes_ = 0;
  std::optional<RowReader> reader_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(Outputs outputs, const Faults* faults) {
  return std::make_unique<CpuDecoder>(std::move(outputs), faults);
}

}  // namespace squall::vortex::cpu
