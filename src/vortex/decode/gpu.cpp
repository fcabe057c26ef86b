#include "vortex/decode/gpu.hpp"

#include <set>
#include <utility>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "core/shape.hpp"
#include "runtime/build.hpp"
#include "runtime/cpu.hpp"
#include "runtime/pinned.hpp"
#include "vortex/decode/gpu_reader.hpp"
#include "vortex/hooks.hpp"

namespace squall::vortex::gpu {
namespace {

using runtime::gpu::Module;

/// The modules of this process, which live for good.
class Modules {
 public:
  static Modules& all() {
    return *core::made_once([] { return std::make_unique<Modules>(); });
  }

  const Module* find(Device device, const Shape& shape) {
    const std::lock_guard lock(mutex_);
    const auto known = loaded_.find({device.index(), shape});
    return known != loaded_.end() ? &known->second : nullptr;
  }

  /// Compiles those that are missing side by side.
  void load(Device device, const std::set<Shape>& shapes) {
    std::vector<Shape> missing;
    for (const Shape& shape : shapes) {
      if (find(device, shape) == nullptr) missing.push_back(shape);
    }
    std::vector<std::string> binaries(missing.size());
    core::run_side_by_side(missing.size(), runtime::cpu::thread_count(),
                           [&](std::size_t n) { binaries[n] = runtime::build_for_gpu(missing[n].source(), device); });
    for (std::size_t n = 0; n < missing.size(); ++n) {
      using Names = std::vector<runtime::gpu::KernelName>;
      Module module(device, binaries[n],
                    missing[n].cascade.empty() ? Names{{"index_places"}, {"list_rows"}} : Names{{"decode"}});
      const std::lock_guard lock(mutex_);
      loaded_.try_emplace({device.index(), missing[n]}, std::move(module));
    }
  }

 private:
  core::Mutex mutex_;
  std::map<std::pair<int, Shape>, Module> loaded_;
};

/// CUDA stages a short copy, but a long one from memory that is not pinned would make the host wait.
void send(Bytes bytes, const Buffer& destination) {
  using runtime::gpu::PinnedBlock;
  constexpr std::int64_t most_staged = 32 << 10;
  const Device device = destination.device;
  if (bytes.empty()) return;
  if (bytes.size() <= most_staged)
    return runtime::gpu::copy_bytes(device, destination.data, bytes.data(), std::ssize(bytes), false);
  for (std::int64_t start = 0; start < std::ssize(bytes); start += PinnedBlock::bytes) {
    const PinnedBlock block(device);
    const std::int64_t count = std::min(PinnedBlock::bytes, std::ssize(bytes) - start);
    std::memcpy(block.data(), &bytes[start], count);
    block.send(destination.data + start, count, *runtime::gpu::current_queue(device));
  }
}

class GpuDecoder final : public Decoder {
 public:
  GpuDecoder(Device device, const Outputs& outputs, const Faults* faults, const Buffer& uploaded) : device_(device) {
    const Sides sides(outputs);
    sides_ = Buffer::allocate(sides.bytes(), 1, device);
    const Plan& plan = plan_ = make_plan(sides.place(sides_), outputs);
    std::set<Shape> shapes;
    for (const Launch& launch : plan.preparation) shapes.insert(launch.shape);
    for (const std::vector<Launch>& launches : plan.outputs) {
      for (const Launch& launch : launches) shapes.insert(launch.shape);
    }
    Modules::all().load(device, shapes);

    const std::int64_t record_bytes = std::ssize(plan.records);
    records_ = Buffer::allocate(record_bytes + 4 * plan.index_entries, 1, device);
    send(plan.records, records_);
    indices_ = records_.data + record_bytes;
    memories_ = sides.memories();
    if (uploaded) memories_.push_back(uploaded.memory);
    use();
    for (const Launch& launch : plan.preparation) start(bind(launch), sides_.data, faults, nullptr);
    for (const std::vector<Launch>& launches : plan.outputs) {
      outputs_.emplace_back();
      for (const Launch& launch : launches) outputs_.back().push_back(bind(launch));
    }
  }

  void run(std::size_t output, std::byte* out, const Faults* faults) const override {
    use();
    for (const Bound& launch : outputs_[output]) start(launch, out, faults, nullptr);
  }

  std::int64_t count_zeros(std::size_t output, const Faults* faults) const override {
    const Buffer zeros = Buffer::allocate(1, 8, device_);
    constexpr std::int64_t none = 0;
    runtime::gpu::copy_bytes(device_, zeros.data, &none, sizeof(none), false);
    use();
    for (const Bound& launch : outputs_[output]) start(launch, nullptr, faults, zeros.data);
    return *zeros.to(Device::cpu()).as<std::int64_t>();
  }

  std::int64_t bytes() const override { return sides_.bytes() + records_.bytes() + directory_.bytes(); }

  void use() const override {
    sides_.use();
    records_.use();
    directory_.use();
    for (const std::shared_ptr<core::Memory>& memory : memories_) memory->use_on_current_stream();
  }

  Opening open(std::size_t output) override {
    Reading reading = plan_reading(std::exchange(plan_, {}), output, reinterpret_cast<Address>(records_.data),
                                   reinterpret_cast<Address>(indices_));
    directory_ = Buffer::allocate(std::ssize(reading.directory), 1, device_);
    send(reading.directory, directory_);
    return {std::move(reading.reader), directory_.data};
  }

 private:
  struct Bound {
    const Module* module;
    bool is_indexing;
    runtime::gpu::Launch grid;
    const std::byte* records;
    unsigned jobs;
  };

  Bound bind(const Launch& launch) const {
    return {Modules::all().find(device_, launch.shape),
            launch.shape.cascade.empty(),
            {launch.blocks, launch.shape.threads()},
            records_.data + launch.offset,
            launch.jobs};
  }

  void start(Bound launch, std::byte* out, const Faults* faults, std::byte* zeros) const {
    float jobs_per_block = static_cast<float>(launch.jobs) / static_cast<float>(launch.grid.blocks);
    std::byte *indices = indices_, *note = faults != nullptr ? faults->note() : nullptr;
    void* parameters[] = {&launch.records, &launch.jobs, &jobs_per_block, &indices, launch.is_indexing ? &note : &out,
                          &note,           &zeros};
    launch.module->launch(0, launch.grid, parameters, *runtime::gpu::current_queue(device_));
    ++hooks().launches;
  }

  Device device_;
  /// Until it is opened.
  Plan plan_;
  Buffer sides_, records_, directory_;
  std::byte* indices_ = nullptr;
  std::vector<std::shared_ptr<core::Memory>> memories_;
  std::vector<std::vector<Bound>> outputs_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(Device device, const Outputs& outputs, const Faults* faults,
                                      const Buffer& uploaded) {
  return std::make_unique<GpuDecoder>(device, outputs, faults, uploaded);
}

void list_rows(const Buffer& words, const Buffer& before, const Buffer& rows) {
  if (rows.count == 0) return;
  Modules::all().load(rows.device, {Shape{}});
  const void* parameters[] = {&words.data, &before.data, &words.count, &rows.data};
  Modules::all()
      .find(rows.device, {})
      ->launch(1, {core::divide_up(words.count, index_threads), index_threads}, const_cast<void**>(parameters),
               *runtime::gpu::current_queue(rows.device));
}

}  // namespace squall::vortex::gpu
