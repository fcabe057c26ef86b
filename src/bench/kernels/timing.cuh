/// Keeps the stream busy while the host queues the calls behind it, so that the host's pace is not timed. One thread.
extern "C" __global__ void squall_bench_hold(unsigned long long nanoseconds) {
  const auto now = [] {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const unsigned long long start = now(); now() - start < nanoseconds;) continue;
}

/// Fills L2 with written lines, as a kernel that streams leaves it. Else the timed stores could stay there unpaid.
extern "C" __global__ void squall_bench_flush(uint4* buffer) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  buffer[n] = make_uint4(n * 2654435761U, n, ~n, n * 40503U);
}
