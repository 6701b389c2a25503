#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

struct _cairo;          // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct _cairo_surface;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace sig {

// A picture in PNG or SVG, or a frame of video. Coordinates are in pixels from the top left.
class Canvas {
 public:
  struct Colour {
    uint32_t rgb;
    double alpha = 1;
  };
  struct Spot {
    double x;
    double y;
  };
  struct Box {
    double left;
    double top;
    double width;
    double height;
  };

  // Both throw Error if cairo is not installed.
  Canvas(bool is_svg, int width, int height);
  // Draws into rows of 32-bit ARGB words, with everything `zoom` times as large.
  Canvas(std::byte* pixels, int width, int height, int zoom);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas();

  // Draws polylines. One with a single point is drawn as a dot.
  void lines(const std::vector<std::vector<Spot>>& lines, Colour colour, double width);
  // Where boxes overlap, the colour is laid on once.
  void boxes(const std::vector<Box>& boxes, Colour colour);
  // Fills the whole pixels that a line of `width` would cover within each box. It is quick for thousands.
  void bands(const std::vector<Box>& boxes, Colour colour, double width);
  // Draws text and returns its width. `anchor` aligns it to `spot`: 0 is left, 0.5 centred and 1 right.
  double text(const std::string& text, Spot spot, double anchor, Colour colour);
  double width_of(const std::string& text);
  // Confines the drawing to `area`, or frees it.
  void clip(const std::optional<Box>& area);
  [[nodiscard]] double zoom() const { return zoom_; }

  // Returns the bytes of the PNG or SVG file, or nothing for a frame.
  std::string finish();

 private:
  void prepare();
  void use(Colour colour);

  bool is_png_ = false;
  double zoom_ = 1;
  std::string bytes_;
  _cairo_surface* surface_;
  _cairo* context_;
};

}  // namespace sig
