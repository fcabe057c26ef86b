// Puts segments, and then the footer, into a file.
#pragma once

#include "vortex/write/encoded.hpp"

namespace squall::vortex {

class Container {
 public:
  /// `append` is given the file's bytes in order.
  explicit Container(std::function<void(std::string_view)> append);

  /// Writes a segment, and gives the flat layout for it.
  Layout add(const Encoded& array, std::int64_t rows);
  void finish(const Type& type, const Layout& layout);

 private:
  Segment put(std::string_view bytes);
  void align();

  std::function<void(std::string_view)> append_;
  std::int64_t size_ = 0;
  std::vector<Segment> segments_;
  /// Readers may refuse a file that lists an encoding which they lack, so only those in use are.
  std::vector<Encoding> encodings_;
};

Layout parent_layout(Layout::Form form, std::int64_t rows, std::vector<Layout> children, std::string metadata = "");
/// A single chunk needs no parent.
Layout chunked_layout(std::vector<Layout> chunks);

}  // namespace squall::vortex
