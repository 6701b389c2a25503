#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct _cairo;          // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct _cairo_surface;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace sig::command {

// A picture in PNG or SVG. Coordinates are in pixels from the top left.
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

  // Throws Error if cairo is not installed.
  Canvas(bool is_svg, int width, int height);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas();

  // Draws polylines. One with a single point is drawn as a dot.
  void lines(const std::vector<std::vector<Spot>>& lines, Colour colour, double width);
  // Where boxes overlap, the colour is laid on once.
  void boxes(const std::vector<Box>& boxes, Colour colour);
  // Draws text and returns its width. `anchor` aligns it to `spot`: 0 is left, 0.5 centred and 1 right.
  double text(const std::string& text, Spot spot, double anchor, Colour colour);

  // Returns the bytes of the PNG or SVG file.
  std::string finish();

 private:
  void use(Colour colour);

  bool is_svg_;
  std::string bytes_;
  _cairo_surface* surface_;
  _cairo* context_;
};

}  // namespace sig::command
