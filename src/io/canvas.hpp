#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace squall::io {

using Colour = std::array<std::uint8_t, 3>;

/// A white picture to draw on. Its origin is the top left corner, and what falls outside is clipped.
class Canvas {
 public:
  static constexpr int text_height = 16;

  Canvas(int width, int height);

  void fill(int left, int top, int width, int height, Colour colour);
  /// `anchor` is the part of the text's width that lies left of `x`.
  void write(const std::string& text, int x, int top, double anchor);
  static int width_of(const std::string& text);

  void save(const std::filesystem::path& path) const;

 private:
  int width_, height_;
  std::vector<Colour> pixels_;
};

}  // namespace squall::io
