#include "vortex/read/leaves.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "vortex/decode/host.hpp"
#include "vortex/hooks.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

bool is_varying(const Type& type) { return is_text(type) || type.kind == Kind::list; }

void add_jobs(std::vector<Job>& jobs, Step step, const Piece& piece, std::int64_t word, std::int64_t words,
              int origin) {
  const auto add = [&](Step own, const Window& window) {
    jobs.push_back({std::move(own), window.begin, window.end, window.place * words + word, words, origin});
  };
  for (std::size_t n = 1; n < piece.windows.size(); ++n) add(step, piece.windows[n]);
  add(std::move(step), piece.windows[0]);
}

Data read_varying(const Contents& contents, const Leaf& leaf, const Data* dictionaries, Budget& budget) {
  std::vector<std::vector<Data>> of_pieces(leaf.pieces.size());
  runtime::in_parallel(std::ssize(leaf.pieces), [&](std::int64_t n) {
    const Piece& piece = leaf.pieces[n];
    const Chunk chunk{&leaf, &piece};
    at_chunk(chunk, [&] {
      const Data all = decode_chunk(chunk, fetch_node(contents, *piece.layout).node, budget);
      for (const Window& window : piece.windows) {
        Data part = slice(all, window.begin, window.end);
        if (piece.dictionary) {
          part = look_up(slice(*dictionaries, piece.dictionary->begin, piece.dictionary->end), part,
                         piece.layout->type->dtype, budget);
        }
        of_pieces[n].push_back(std::move(part));
      }
    });
  });
  std::vector<Data> parts;
  for (std::vector<Data>& own : of_pieces) std::move(own.begin(), own.end(), std::back_inserter(parts));
  return located([&] { return leaf.name; }, [&] { return concatenate(parts, *leaf.type, {}, budget); });
}

/// Decodes the leaves without offsets straight into their results.
class FixedRead {
 public:
  FixedRead(const Contents& contents, Device device, Budget& budget)
      : contents_(contents), device_(device), budget_(budget) {}

  void add(const Leaf& leaf, const Data* dictionaries, Data& result) {
    const Type& type = *leaf.type;
    result = {.rows = leaf.rows, .per_row = type.kind == Kind::fixed_list ? type.size : words_of(type)};
    if (is_fixed(type)) {
      result.values =
          located([&] { return leaf.name; },
                  [&] { return budget_.allocate(leaf.rows * result.per_row, size_of(type.dtype), device_); });
    }
    results_[&leaf] = &result;
    for (const Piece& piece : leaf.pieces) chunks_.push_back({&leaf, &piece, dictionaries});
  }

  void run() {
    if (chunks_.empty()) return;
    const std::vector<Fetch> fetches = group_by_layout(chunks_);
    const Faults faults(device_, [&](int origin) { return describe(*chunks_[origin].leaf, *chunks_[origin].piece); });
    if (device_.is_gpu()) {
      run_in_waves(fetches, faults);
    } else {
      runtime::in_parallel(std::ssize(fetches), [&](std::int64_t n) {
        const Fetched fetched = lower_on_host(contents_, fetches[n], budget_);
        decode({&fetches[n], 1}, faults);
      });
    }
    for (auto& [leaf, windows] : with_validity_) set_rest_valid(*results_.at(leaf), windows);
    faults.check();
  }

 private:
  /// A wave is decoded on the caller's stream while the next is read and copied.
  void run_in_waves(std::span<const Fetch> fetches, const Faults& faults) {
    const Stream uploads(device_);
    std::function<void()> decode_last;
    while (!fetches.empty()) {
      std::size_t count = 0;
      for (std::int64_t bytes = 0; count < fetches.size() && bytes < hooks().wave_bytes; ++count)
        bytes += fetches[count][0]->piece->layout->segment.length;
      const std::span<const Fetch> wave = fetches.first(count);
      const Buffer uploaded = lower_on_gpu(contents_, wave, uploads, budget_, std::exchange(decode_last, {}));
      decode_last = [&, wave, uploaded] { decode(wave, faults, uploaded); };
      fetches = fetches.subspan(count);
      core::check_interrupt();
    }
    decode_last();
  }

  /// Most columns may have nulls but have none, so validity gets its memory only when a chunk needs it.
  const Buffer& validity_of(const Chunk& chunk) {
    Data& result = *results_.at(chunk.leaf);
    const std::lock_guard lock(mutex_);
    if (!result.valid) at_chunk(chunk, [&] { result.valid = budget_.allocate(result.rows, 1, device_); });
    std::ranges::copy(chunk.piece->windows, std::back_inserter(with_validity_[chunk.leaf]));
    return result.valid;
  }

  static void set_rest_valid(const Data& result, std::vector<Window>& done) {
    done.push_back({0, 0, result.rows});
    std::ranges::sort(done, {}, &Window::place);
    std::vector<Job> jobs;
    for (std::int64_t next = 0; const auto [begin, end, place] : done) {
      if (next < place) jobs.push_back({steps::constant(1, 1, place), next, place, next});
      next = place + end - begin;
    }
    if (!jobs.empty()) run_jobs(std::move(jobs), result.valid);
  }

  void decode(std::span<const Fetch> fetches, const Faults& faults, const Buffer& uploaded = {}) {
    std::map<const Buffer*, std::vector<Job>> jobs;
    for (const Fetch& fetch : fetches) {
      for (Chunk* chunk : fetch) {
        const int origin = static_cast<int>(chunk - chunks_.data());
        if (!chunk->cascade.words.empty()) add_value_jobs(jobs[&results_.at(chunk->leaf)->values], *chunk, origin);
        if (chunk->cascade.valid) add_validity_jobs(jobs[&validity_of(*chunk)], *chunk, origin);
      }
    }
    Outputs outputs;
    for (auto& [out, own] : jobs) outputs.push_back(std::move(own));
    const std::unique_ptr<Decoder> decoder = Decoder::make(device_, std::move(outputs), &faults, uploaded);
    for (std::size_t output = 0; const auto& [out, own] : jobs) decoder->run(output++, out->data, &faults);
  }

  const Contents& contents_;
  Device device_;
  Budget& budget_;
  std::map<const Leaf*, Data*> results_;
  std::vector<Chunk> chunks_;
  std::mutex mutex_;
  std::map<const Leaf*, std::vector<Window>> with_validity_;
};

bool is_split(const Type& type) { return type.kind == Kind::structure || type.kind == Kind::fixed_list; }

void plan_leaves(std::vector<Leaf>& leaves, const Layout& root, const Part& part, std::span<const Rows> ranges) {
  const Type& type = *leaves.emplace_back(plan_leaf(root, part.path, part.name, ranges)).type;
  for (std::size_t n = 0; is_split(type) && n < type.children.size(); ++n) {
    Part inner{part.path, type.names.empty() ? part.name : fmt::format("{}, field '{}'", part.name, type.names[n])};
    inner.path.push_back(n);
    plan_leaves(leaves, root, inner, ranges);
  }
}

Data assemble(const Type& type, std::vector<Data>::iterator& next) {
  Data data = std::move(*next++);
  for (std::size_t n = 0; is_split(type) && n < type.children.size(); ++n)
    data.children.push_back(assemble(type.children[n], next));
  return data;
}

}  // namespace

void add_value_jobs(std::vector<Job>& jobs, Chunk& chunk, int origin) {
  std::vector<Step> words = std::exchange(chunk.cascade.words, {});
  for (std::int64_t word = 0; word < std::ssize(words); ++word)
    add_jobs(jobs, std::move(words[word]), *chunk.piece, word, std::ssize(words), origin);
}

void add_validity_jobs(std::vector<Job>& jobs, Chunk& chunk, int origin) {
  Step valid = std::exchange(chunk.cascade.valid, {}).value_or(steps::constant(1, 1, chunk.piece->windows.back().end));
  add_jobs(jobs, std::move(valid), *chunk.piece, 0, 1, origin);
}

std::vector<Data> read_leaves(const Contents& contents, std::span<const Leaf> leaves, Device device, Budget& budget) {
  std::vector<Leaf> of_dictionaries;
  for (const Leaf& leaf : leaves)
    of_dictionaries.insert(of_dictionaries.end(), leaf.dictionaries.begin(), leaf.dictionaries.end());
  const std::vector<Data> dictionaries =
      of_dictionaries.empty() ? std::vector<Data>() : read_leaves(contents, of_dictionaries, device, budget);

  std::vector<Data> results(leaves.size());
  FixedRead fixed(contents, device, budget);
  for (std::size_t n = 0, next = 0; n < leaves.size(); ++n) {
    const Data* own = leaves[n].dictionaries.empty() ? nullptr : &dictionaries[next++];
    if (is_varying(*leaves[n].type)) {
      results[n] = read_varying(contents, leaves[n], own, budget);
    } else {
      fixed.add(leaves[n], own, results[n]);
    }
  }
  fixed.run();
  return results;
}

std::vector<Data> read_parts(const Contents& contents, const Layout& root, const std::vector<Part>& parts,
                             std::span<const Rows> ranges, Device device, Budget& budget) {
  std::vector<Leaf> on_host, on_device;
  const auto stays_on_host = [&](const Part& part) {
    return device.is_gpu() && has_offsets(type_at(*root.type, part.path));
  };
  for (const Part& part : parts) {
    located([&] { return part.name; }, [&] { require_supported(type_at(*root.type, part.path)); });
    plan_leaves(stays_on_host(part) ? on_host : on_device, root, part, ranges);
  }
  std::vector<Data> from_device = read_leaves(contents, on_device, device, budget);
  std::vector<Data> from_host = read_leaves(contents, on_host, {}, budget);
  auto next_from_device = from_device.begin(), next_from_host = from_host.begin();
  std::vector<Data> results;
  results.reserve(parts.size());
  for (const Part& part : parts)
    results.push_back(
        assemble(type_at(*root.type, part.path), stays_on_host(part) ? next_from_host : next_from_device));
  return results;
}

}  // namespace squall::vortex
