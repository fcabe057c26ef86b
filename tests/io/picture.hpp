#pragma once

#include <png.h>

#include "runtime/files.hpp"
#include "squall/io/plot.hpp"
#include "support/support.hpp"

namespace squall::test {

using Pixel = std::array<std::uint8_t, 3>;

struct Picture {
  Picture(const Array& field, const io::Plot& plot)
      : Picture([&](const std::filesystem::path& path) { io::write_png(path, field, plot); }) {}
  explicit Picture(const std::function<void(const std::filesystem::path&)>& write) {
    const runtime::TemporaryFolder folder;
    write(folder.path() / "a.png");
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    EXPECT_TRUE(png_image_begin_read_from_file(&image, (folder.path() / "a.png").c_str()));
    width = image.width, height = image.height;
    pixels.resize(width * height);
    EXPECT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  }
  /// At a percentage of the width and height, from the top left.
  Pixel at(Int x, Int y) const { return pixels[height * y / 100 * width + width * x / 100]; }

  Int width = 0, height = 0;
  std::vector<Pixel> pixels;
};

inline int lightness(Pixel pixel) { return pixel[0] + pixel[1] + pixel[2]; }

}  // namespace squall::test
