#include "vortex/read/chunks.hpp"

#include <unordered_map>

#include "core/shape.hpp"
#include "runtime/parallel.hpp"
#include "runtime/pinned.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/decode/host.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

using Form = Layout::Form;
using runtime::gpu::PinnedBlock;

/// Segments keep the alignment that they have in a file.
constexpr std::int64_t segment_alignment = 256;
/// Long enough for the bus's full speed, and short enough for it to start soon.
constexpr std::int64_t usual_copy_bytes = 2 << 20;
constexpr int most_readers = 16;

Node fetch_into(std::vector<HeldBytes>& held, const Contents& contents, const Layout& layout) {
  if (layout.form == Form::flat) {
    held.push_back(contents.input.fetch(layout.segment));
    return parse_segment(contents, layout, held.back().bytes);
  }
  if (layout.form == Form::zoned) return fetch_into(held, contents, layout.children[0]);
  Node node{Encoding::unsupported, layout.id, layout.type, layout.rows};
  if (layout.form == Form::unknown) return node;
  for (const Layout& child : layout.children) node.children.push_back(fetch_into(held, contents, child));
  node.encoding = layout.form == Form::chunked     ? Encoding::chunked
                  : layout.form == Form::structure ? Encoding::structure
                                                   : Encoding::dictionary;
  if (layout.form == Form::dictionary) std::swap(node.children[0], node.children[1]);
  if (layout.form == Form::structure && layout.has_validity()) {
    node.validity = std::make_shared<Node>(std::move(node.children.front()));
    node.children.erase(node.children.begin());
  }
  return node;
}

/// Follows a path for as long as the encodings keep the parts apart, and leaves the rest of it.
const Node& follow(const Node& node, std::span<const std::size_t>& path) {
  if (node.encoding == Encoding::extension) return follow(node.children[0], path);
  if (path.empty() || (node.encoding != Encoding::structure && node.encoding != Encoding::fixed_list)) return node;
  const Node& child = node.children[path.front()];
  path = path.subspan(1);
  return follow(child, path);
}

Dictionary dictionary_of(const Chunk& chunk, Budget& budget) {
  const Data values = slice(*chunk.dictionaries, chunk.piece->dictionary->begin, chunk.piece->dictionary->end);
  Dictionary dictionary{values.rows, {}, values.valid ? side_of(values.valid) : nullptr};
  for (Step& word : cascade_of(values).words) dictionary.words.push_back(stored(std::move(word), budget));
  return dictionary;
}

/// `shift` leads from the node's buffers to their copies on the device, if there are any.
void lower_chunk(Chunk& chunk, const Node& root, Device device, std::optional<std::intptr_t> shift, Budget& budget,
                 DecodedNodes& known) {
  at_chunk(chunk, [&] {
    std::span<const std::size_t> path = chunk.piece->path;
    const Node& node = follow(root, path);
    const bool is_direct = shift && path.empty() && !(device.is_gpu() && needs_host(node));
    Cascade own =
        is_direct ? lower(node, budget, *shift) : cascade_of(moved(decode_chunk(chunk, root, budget, &known), device));
    if (chunk.piece->dictionary) own = look_up(std::move(own), node.type->dtype, dictionary_of(chunk, budget));
    if (chunk.piece->is_validity) {
      Step& valid = own.words[0];
      const bool is_all_true = valid.op == Op::sequence && valid.first == 1;
      own = {{}, is_all_true ? std::nullopt : std::optional(std::move(valid))};
    }
    chunk.cascade = std::move(own);
  });
}

void lower_chunks(const Fetch& fetch, const Node& root, Device device, std::optional<std::intptr_t> shift,
                  Budget& budget) {
  DecodedNodes known;
  for (Chunk* chunk : fetch) lower_chunk(*chunk, root, device, shift, budget, known);
}

const Layout& layout_of(const Fetch& fetch) { return *fetch.front()->piece->layout; }

std::intptr_t distance(const std::byte* from, const std::byte* to) {
  return reinterpret_cast<std::intptr_t>(to) - reinterpret_cast<std::intptr_t>(from);
}

class Upload {
 public:
  Upload(const Contents& contents, std::span<const Fetch> fetches, const Stream& stream, Budget& budget)
      : contents_(contents), fetches_(fetches), stream_(stream), budget_(budget) {
    for (std::size_t n = 0; n < fetches.size(); ++n) {
      const std::int64_t start = starts_.back();
      starts_.push_back(start + core::round_up(layout_of(fetches[n]).segment.length, segment_alignment));
      if (is_special(n) || n == 0 || is_special(n - 1) || starts_.back() - starts_[tasks_.back()] > usual_copy_bytes)
        tasks_.push_back(n);
    }
    tasks_.push_back(fetches.size());
  }

  Buffer run(std::function<void()> meanwhile) {
    {
      const StreamScope scope(stream_);
      bytes_ = Buffer::allocate(starts_.back(), 1, stream_.device());
    }
    runtime::in_parallel(
        std::ssize(tasks_) - 1,
        [&](std::int64_t task) {
          const StreamScope scope(stream_);
          is_special(tasks_[task]) ? send_special(tasks_[task]) : send_together(tasks_[task], tasks_[task + 1]);
        },
        most_readers, std::move(meanwhile));
    return bytes_;
  }

 private:
  bool is_special(std::size_t n) const {
    const Layout& layout = layout_of(fetches_[n]);
    return layout.form != Form::flat || layout.segment.length > PinnedBlock::bytes;
  }

  void send(const PinnedBlock& block, std::int64_t start, std::int64_t count) const {
    if (count > 0) block.send(bytes_.data + start, count, *runtime::gpu::current_queue(stream_.device()));
  }

  void send_together(std::size_t begin, std::size_t end) const {
    const PinnedBlock block(stream_.device());
    const auto place_of = [&](std::size_t n) {
      return std::span(block.data() + starts_[n] - starts_[begin], layout_of(fetches_[n]).segment.length);
    };
    for (std::size_t n = begin; n < end; ++n) {
      if (place_of(n).empty()) continue;
      at_chunk(*fetches_[n][0],
               [&] { contents_.input.source.read(layout_of(fetches_[n]).segment.offset, place_of(n)); });
    }
    send(block, starts_[begin], starts_[end] - starts_[begin]);
    for (std::size_t n = begin; n < end; ++n) {
      Node node;
      at_chunk(*fetches_[n][0], [&] { node = parse_segment(contents_, layout_of(fetches_[n]), place_of(n)); });
      lower_chunks(fetches_[n], node, stream_.device(), distance(block.data(), bytes_.data + starts_[begin]), budget_);
    }
  }

  /// A segment that is longer than a pinned block, or several that only the host can put together.
  void send_special(std::size_t n) const {
    const Layout& layout = layout_of(fetches_[n]);
    Fetched fetched;
    at_chunk(*fetches_[n][0], [&] { fetched = fetch_node(contents_, layout); });
    std::optional<std::intptr_t> shift;
    if (layout.form == Form::flat) {
      const Bytes all = fetched.held[0].bytes;
      shift = distance(all.data(), bytes_.data + starts_[n]);
      const auto send_part = [&](std::int64_t part) {
        const StreamScope scope(stream_);
        const PinnedBlock block(stream_.device());
        const std::int64_t start = part * PinnedBlock::bytes,
                           count = std::min(PinnedBlock::bytes, std::ssize(all) - start);
        std::memcpy(block.data(), all.data() + start, count);
        send(block, starts_[n] + start, count);
      };
      runtime::in_parallel(core::divide_up(std::ssize(all), PinnedBlock::bytes), send_part, most_readers);
    }
    lower_chunks(fetches_[n], fetched.node, stream_.device(), shift, budget_);
  }

  const Contents& contents_;
  std::span<const Fetch> fetches_;
  const Stream& stream_;
  Budget& budget_;
  /// Where each fetch starts on the device, and the first fetch of each task.
  std::vector<std::int64_t> starts_{0};
  std::vector<std::size_t> tasks_;
  Buffer bytes_;
};

}  // namespace

std::vector<Fetch> group_by_layout(std::vector<Chunk>& chunks) {
  std::vector<Fetch> fetches;
  std::unordered_map<const Layout*, std::size_t> positions;
  for (Chunk& chunk : chunks) {
    const auto [entry, is_new] = positions.try_emplace(chunk.piece->layout, fetches.size());
    if (is_new) fetches.emplace_back();
    fetches[entry->second].push_back(&chunk);
  }
  return fetches;
}

void check_sum_of_segments(const Contents& contents, std::int64_t bytes) {
  expect(bytes <= contents.input.source.size, "its segments overlap, for they have {} bytes and the file {}", bytes,
         contents.input.source.size);
}

Fetched fetch_node(const Contents& contents, const Layout& layout) {
  if (layout.form != Form::flat) check_sum_of_segments(contents, layout.stored_bytes());
  Fetched fetched;
  fetched.node = fetch_into(fetched.held, contents, layout);
  return fetched;
}

void at_chunk(const Chunk& chunk, const std::function<void()>& work) {
  located([&] { return describe(*chunk.leaf, *chunk.piece); }, work);
}

Data decode_chunk(const Chunk& chunk, const Node& node, Budget& budget, DecodedNodes* known) {
  std::span<const std::size_t> path = chunk.piece->path;
  const Node& own = follow(node, path);
  if (known != nullptr && !known->contains(&own)) known->emplace(&own, decode_on_host(own, budget));
  Data data = known != nullptr ? known->at(&own) : decode_on_host(own, budget);
  for (const std::size_t child : path) data = Data(data.children[child]);
  if (chunk.leaf->type->kind != Kind::list) data.children.clear();
  return data;
}

Fetched lower_on_host(const Contents& contents, const Fetch& fetch, Budget& budget) {
  Fetched fetched;
  at_chunk(*fetch[0], [&] { fetched = fetch_node(contents, layout_of(fetch)); });
  lower_chunks(fetch, fetched.node, {}, 0, budget);
  return fetched;
}

Buffer lower_on_gpu(const Contents& contents, std::span<const Fetch> fetches, const Stream& uploads, Budget& budget,
                    std::function<void()> meanwhile) {
  return Upload(contents, fetches, uploads, budget).run(std::move(meanwhile));
}

}  // namespace squall::vortex
