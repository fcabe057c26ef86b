#include "vortex/decode/decoder.hpp"

#include <mutex>

#include "core/shape.hpp"
#include "runtime/cpu.hpp"
#include "runtime/gpu.hpp"
#include "vortex/decode/cpu.hpp"
#include "vortex/decode/gpu.hpp"

namespace squall::vortex {

Faults::Faults(Device device, std::function<std::string(int)> describe) : describe_(std::move(describe)) {
  if (!device.is_gpu()) return;
  note_ = Buffer::allocate(1, sizeof(no_fault), device);
  runtime::gpu::copy_bytes(device, note_.data, &no_fault, sizeof(no_fault), false);
}

void Faults::check() const {
  const unsigned note = note_ ? *note_.to(Device::cpu()).as<unsigned>() : no_fault;
  if (note == no_fault) return;
  located([&] { return describe(static_cast<int>(note / fault_kinds)); },
          [&] { throw_fault(static_cast<Fault>(note % fault_kinds)); });
}

void throw_fault(Fault fault) {
  throw FileError(fault == Fault::code    ? "a code lies outside its dictionary"
                  : fault == Fault::order ? "the ends of runs or the indices of patches do not ascend"
                  : fault == Fault::patch ? "a patch lies past the last row"
                                          : "the runs end before the last row");
}

std::unique_ptr<Decoder> Decoder::make(Device device, Outputs outputs, const Faults* faults, const Buffer& uploaded) {
  return device.is_gpu() ? gpu::make_decoder(device, outputs, faults, uploaded)
                         : cpu::make_decoder(std::move(outputs), faults);
}

void run_jobs(std::vector<Job> jobs, const Buffer& out) {
  Outputs outputs;
  outputs.push_back(std::move(jobs));
  out.use();
  Decoder::make(out.device, std::move(outputs))->run(0, out.data);
}

Buffer evaluate(Step step, Device device, Budget& budget) {
  Buffer out = budget.allocate(step.rows, step.width, device);
  std::vector<Job> jobs;
  jobs.push_back(whole(std::move(step)));
  run_jobs(std::move(jobs), out);
  return out;
}

std::int64_t count_zeros(const Buffer& values) {
  return Decoder::make(values.device, {{whole(steps::plain(values))}})->count_zeros(0);
}

Buffer pack_bits(const Buffer& booleans, Budget& budget) {
  const std::int64_t words = core::divide_up(booleans.count, 64);
  Buffer bits = evaluate({Op::pack_bits, 1, 8 * words, {}, 0, 0, 0, side_of(booleans)}, booleans.device, budget);
  bits.count = words;
  bits.width = 8;
  return bits;
}

Buffer list_true(const Buffer& booleans, Budget& budget) {
  const Device device = booleans.device;
  const Buffer bits = pack_bits(booleans, budget), words = bits.to(Device::cpu());
  const Buffer before = budget.allocate(words.count, 8);
  std::int64_t count = 0;
  for (std::int64_t n = 0; n < words.count; ++n) {
    before.as<std::int64_t>()[n] = count;
    count += std::popcount(words.as<std::uint64_t>()[n]);
  }
  Buffer rows = budget.allocate(count, 8, device);
  if (device.is_gpu()) {
    gpu::list_rows(bits, before.to(device), rows);
    return rows;
  }
  auto* next = rows.as<std::int64_t>();
  for (std::int64_t n = 0; n < words.count; ++n) {
    for (std::uint64_t word = words.as<std::uint64_t>()[n]; word != 0; word &= word - 1)
      *next++ = 64 * n + std::countr_zero(word);
  }
  return rows;
}

}  // namespace squall::vortex
