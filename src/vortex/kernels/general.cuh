/// Checks that the ends of runs or the indices of patches ascend and keep their bound, and counts those before each
/// `index_rows` rows. Thread n checks place n and searches for entry n.
extern "C" __global__ void __launch_bounds__(index_threads)
    index_places(const IndexJob* __restrict__ jobs, u32 count, float jobs_per_block, u32* indices, u32* fault) {
  const IndexJob& job = find_job(jobs, count, jobs_per_block);
  const Operands& step = job.step;
  const i64 n = static_cast<i64>(blockIdx.x - job.first_block) * index_threads + threadIdx.x;
  if (n < step.place_count) {
    const u64 place = place_at(step, n);
    if (n > 0 && place_at(step, n - 1) >= place) report(fault, job.origin, Fault::order);
    if (n == step.place_count - 1 && (place >= step.first) != job.is_runs)
      report(fault, job.origin, job.is_runs ? Fault::run : Fault::patch);
  }
  if (n >= job.entries) return;
  const u64 start = (job.first_entry + n) * index_rows + step.offset;
  i64 low = 0;
  for (i64 high = step.place_count; low < high;) {
    const i64 middle = (low + high) / 2;
    if (place_at(step, middle) < start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  indices[step.index + job.first_entry + n] = static_cast<u32>(low);
}

/// Lists the set bits. Thread n has word n, and is told how many bits are set before it.
extern "C" __global__ void __launch_bounds__(index_threads)
    list_rows(const u64* __restrict__ words, const i64* __restrict__ before, i64 count, i64* rows) {
  const i64 n = static_cast<i64>(blockIdx.x) * index_threads + threadIdx.x;
  if (n >= count) return;
  i64* next = rows + before[n];
  for (u64 word = words[n]; word != 0; word &= word - 1) *next++ = 64 * n + __ffsll(word) - 1;
}
