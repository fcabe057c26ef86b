using namespace squall::vortex;

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

constexpr u32 all_lanes = ~0U;

/// The least of all faults is kept, so that the error is the same in every run.
inline void report(u32* fault, u32 origin, Fault kind) {
  if (fault != nullptr) atomicMin(fault, origin * fault_kinds + static_cast<u32>(kind));
}

template <class T>
T read(Address table, i64 n) {
  return __ldg(reinterpret_cast<const T*>(table) + n);
}

inline Address advanced(Address start, u32 count, u32 bytes) { return start + u64{count} * bytes; }

/// Into L2. It cannot fault.
inline void prefetch(Address address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

inline u64 place_at(const Operands& step, i64 n) {
  return step.place_width == 4   ? read<u32>(step.places, n)
         : step.place_width == 2 ? read<u16>(step.places, n)
         : step.place_width == 8 ? read<u64>(step.places, n)
                                 : read<u8>(step.places, n);
}

/// The job that this block belongs to. Jobs of one size, which are the rule, need no search. It starts with its first
/// block.
template <class Job>
const Job& find_job(const Job* __restrict__ jobs, u32 count, float jobs_per_block) {
  u32 guess = min(static_cast<u32>((blockIdx.x + 0.5F) * jobs_per_block), count - 1);
  for (u32 low = 0, high = count;; guess = (low + high) / 2) {
    const Job& job = jobs[guess];
    // The other lanes bring the operands into L1, for which the steps would else wait one after the other. A prefetch
    // would go to L2 every time, where all blocks queue for the same lines.
    const u32 word = min(threadIdx.x % 32 * 8, static_cast<u32>(sizeof(Job) / 4 - 1));
    const u32 first_block = __shfl_sync(all_lanes, read<u32>(reinterpret_cast<Address>(&job), word), 0);
    if (blockIdx.x - first_block < job.blocks) return job;
    if (blockIdx.x < first_block) {
      high = guess;
    } else {
      low = guess + 1;
    }
  }
}
