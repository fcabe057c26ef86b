// For kernels that read feeds. A thread works through its values a run at a time. They move along, rather than being
// indexed, so that they stay in registers whether or not the loop is unrolled.
template <class T, int N>
inline void drop_run(T (&values)[N]) {
#pragma unroll
  for (int n = feed_run; n < N; ++n) values[n - feed_run] = values[n];
}

template <class T, int N>
inline void append(T (&values)[N], T value) {
#pragma unroll
  for (int n = 1; n < N; ++n) values[n - 1] = values[n];
  values[N - 1] = value;
}

// The compiler would turn a filter such as where(x > 0, x, 0) into a maximum, which takes twice the instructions.
inline f64 choose(bool condition, f64 a, f64 b) {
  asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; selp.f64 %0, %0, %1, p; }" : "+d"(a) : "d"(b), "r"(u32{condition}));
  return a;
}

// All reductions with items of one size use the same.
template <int ItemBytes>
inline void* items_of_warp() {
  __shared__ __align__(16) byte items[feed_warps][32 * ItemBytes];
  return items[threadIdx.x / 32];
}

// The tree over a warp's runs, for all its threads. The lanes' runs take turns, so they go through shared
// memory, from which each lane takes N neighbours. The warp waits before it writes there, and before it reads.
template <class T, int N, class Combine>
inline T reduce_runs(const T (&runs)[N], Combine combine) {
  // The padding spreads the lanes' reads over all banks.
  struct alignas(16) Neighbours {
    T at[N * sizeof(T) > 16 ? N + 16 / sizeof(T) : N];
  };
  Neighbours* all = (Neighbours*)items_of_warp<sizeof(Neighbours)>();
  const int lane = threadIdx.x % 32;
  __syncwarp();
#pragma unroll
  for (int run = 0; run < N; ++run) all[run * (32 / N) + lane / N].at[lane % N] = runs[run];
  __syncwarp();
  Neighbours own = all[lane];
#pragma unroll
  for (int apart = 1; apart < N; apart *= 2) {
#pragma unroll
    for (int n = 0; n < N; n += 2 * apart) own.at[n] = combine(own.at[n], own.at[n + apart]);
  }
  return __shfl_sync(~0u, reduce_team(own.at[0], 32, combine), 0);
}
