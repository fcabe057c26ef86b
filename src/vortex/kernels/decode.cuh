struct Job : JobHeader {
  Operands steps[Cascade::count];
};

/// A decoded tile. `put` calls `write`, which stores `v` in `rows`, and then finishes the rows there.
template <class Whole>
struct Decoded {
  Decoded(const Operands* steps, const Tile& tile) { Whole::decode(steps, tile, v); }
  template <class Write>
  void put(Out* rows, const Write& write) const {
    write();
  }
  Out v[per_thread];
};

/// Patches above all other steps go straight to the result, which spares the tile a trip through shared memory.
template <class A>
struct Decoded<Patch<Out, A>> {
  Decoded(const Operands* steps, const Tile& tile) : steps(steps), tile(tile), places(steps, tile) {
    A::decode(steps + 1, tile, v);
  }
  template <class Write>
  void put(Out* rows, const Write& write) const {
    Patch<Out, A>::write_over(steps, tile, places, rows, write);
  }
  const Operands* steps;
  Tile tile;
  Places places;
  Out v[per_thread];
};

/// Runs the jobs of one shape, a tile to a warp. With no `out` it only checks, and counts zeros if asked.
extern "C" __global__ void __launch_bounds__(32 * decode_warps)
    decode(const Job* __restrict__ jobs, u32 count, float jobs_per_block, const u32* __restrict__ indices, Out* out,
           u32* fault, u64* zeros) {
  const Job& job = find_job(jobs, count, jobs_per_block);
  const i64 first =
      (job.begin & -tile_rows) + ((blockIdx.x - job.first_block) * i64{decode_warps} + threadIdx.x / 32) * tile_rows;
  if (first >= job.end) return;
  const Tile tile{first, indices, fault, job.origin};
  const Decoded<Cascade> decoded(job.steps, tile);

  const int begin = static_cast<int>(max(job.begin - first, i64{0}));
  const int end = static_cast<int>(min(job.end - first, i64{tile_rows}));
  const int stride = static_cast<int>(job.stride);
  const bool stores = out != nullptr;
  if (stores) out += job.place + (first - job.begin) * stride;
  if (stores && end - begin == tile_rows && stride == 1 && reinterpret_cast<Address>(out) % 16 == 0) {
    return decoded.put(out, [&] {
      EACH_RUN(k) {
        Run<Out> run;
        IN_RUN(n) run.values[n] = decoded.v[k + n];
        uint4 bits;
        memcpy(&bits, &run, 16);
        *reinterpret_cast<uint4*>(out + tile.place(k)) = bits;
      }
    });
  }
  Out* rows = SharedTile<Out>::rows();
  decoded.put(rows, [&] { SharedTile<Out>::write(decoded.v); });
  __syncwarp();
  if (stores) {
    for (int row = begin + tile.lane(); row < end; row += 32) out[row * stride] = rows[row];
    return;
  }
  u32 found = 0;
  for (int row = begin + tile.lane(); row < end; row += 32) found += rows[row] == 0;
  for (int distance = 16; distance > 0; distance /= 2) found += __shfl_down_sync(all_lanes, found, distance);
  if (zeros != nullptr && tile.lane() == 0 && found > 0) atomicAdd(zeros, u64{found});
}
