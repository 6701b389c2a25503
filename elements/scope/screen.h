#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "elements/plot/canvas.h"
#include "elements/scope/history.h"

namespace sig {

// Draws the frames of sigscope. It keeps each panel's range of values from one frame to the next.
class Screen {
 public:
  // Draws the window that ends at the time `now`. `pixels` are as for a Canvas.
  void draw(const History& history, long double now, std::byte* pixels, int width, int height);

 private:
  struct Range {
    long double least;
    long double most;
  };

  void draw_panel(Canvas& canvas, const History& history, size_t group, int64_t now, const Canvas::Box& area,
                  double title_line);
  Range range_for(size_t group, double least, double most);

  std::vector<std::optional<Range>> ranges_;
};

}  // namespace sig
