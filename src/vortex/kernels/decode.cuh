struct Job : JobHeader {
  Operands steps[Cascade::count];
};

/// A decoded tile. Once `v` is stored in `rows`, `finish` completes them there.
template <class Whole>
struct Decoded {
  Decoded(const Operands* steps, const Tile& tile) { Whole::decode(steps, tile, v); }
  void finish(Out* rows) {}
  Out v[per_thread];
};

/// Patches above all other steps go straight to the result, which spares the tile a trip through shared memory.
template <class A>
struct Decoded<Patch<Out, A>> {
  Decoded(const Operands* steps, const Tile& tile) : patches(steps, tile, Places(steps, tile)) {
    A::decode(steps + 1, tile, v);
  }
  void finish(Out* rows) { patches.write_over(rows); }
  Patches<Out> patches;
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
  Decoded<Cascade> decoded(job.steps, tile);

  const int begin = static_cast<int>(max(job.begin - first, i64{0}));
  const int end = static_cast<int>(min(job.end - first, i64{tile_rows}));
  const int stride = static_cast<int>(job.stride);
  const bool stores = out != nullptr;
  if (stores) out += job.place + (first - job.begin) * stride;
  if (stores && end - begin == tile_rows && stride == 1 && reinterpret_cast<Address>(out) % 16 == 0) {
    EACH_RUN(k) {
      Run<Out> run;
      IN_RUN(n) run.values[n] = decoded.v[k + n];
      uint4 bits;
      memcpy(&bits, &run, 16);
      *reinterpret_cast<uint4*>(out + tile.place(k)) = bits;
    }
    return decoded.finish(out);
  }
  Out* rows = SharedTile<Out>::rows();
  SharedTile<Out>::write(decoded.v);
  decoded.finish(rows);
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
