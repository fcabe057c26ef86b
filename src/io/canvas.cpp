#include "io/canvas.hpp"

#include <png.h>
#include <stb_easy_font.h>

#include <algorithm>

#include "runtime/replace_file.hpp"
#include "squall/core/error.hpp"

namespace squall::io {
namespace {

constexpr int text_scale = 2;

/// The font has printable ASCII only, and indexes its table with whatever it is given.
std::string printable(const std::string& text) {
  constexpr std::size_t longest = 200;
  std::string kept;
  for (const unsigned char byte : text) {
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (!continues_character && kept.size() < longest)
      kept += byte < ' ' ? ' ' : byte > '~' ? '?' : static_cast<char>(byte);
  }
  return kept;
}

}  // namespace

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, {255, 255, 255}) {}

void Canvas::fill(int left, int top, int width, int height, Colour colour) {
  for (std::int64_t y = std::max(top, 0); y < std::min(top + height, height_); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, width_); ++x) pixels_[y * width_ + x] = colour;
  }
}

int Canvas::width_of(const std::string& text) { return text_scale * stb_easy_font_width(printable(text).data()); }

void Canvas::write(const std::string& text, int x, int top, double anchor) {
  struct Corner {
    float x, y, z;
    std::uint32_t colour;
  };
  using Rectangle = std::array<Corner, 4>;
  std::string letters = printable(text);
  std::vector<Rectangle> strokes(16 * letters.size());
  strokes.resize(stb_easy_font_print(0, 0, letters.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(Rectangle))));
  const int left = x - static_cast<int>(anchor * width_of(text));
  const auto scaled = [](float length) { return static_cast<int>(length) * text_scale; };
  for (const auto& [first, second, opposite, last] : strokes) {
    fill(left + scaled(first.x), top + scaled(first.y), scaled(opposite.x - first.x), scaled(opposite.y - first.y),
         {40, 40, 40});
  }
}

void Canvas::save(const std::filesystem::path& path) const {
  runtime::replace_file(path, [&](const std::filesystem::path& partial) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width_;
    image.height = height_;
    image.format = PNG_FORMAT_RGB;
    if (png_image_write_to_file(&image, partial.c_str(), 0, pixels_.data(), 0, nullptr) == 0)
      throw FileError(image.message);
  });
}

}  // namespace squall::io
