#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "elements/plot/canvas.h"
#include "elements/plot/envelope.h"
#include "elements/plot/scale.h"
#include "kernels/base/schema.h"

// The parts of a panel of traces, for sigscope and for the command's plots.
namespace sig {

constexpr Canvas::Colour kInk = {0x222222};
constexpr Canvas::Colour kGrid = {0xdddddd};
constexpr int64_t kMostPanels = 16;

uint32_t colour_of(size_t trace);

// A channel is a column, or one part of a complex column. Its name is empty if the columns have none, and its
// number is "column 3" or "column 3.re".
std::string channel_name(const Schema& schema, int64_t channel);
std::string channel_number(const Schema& schema, int64_t channel);

struct AxisUnit {
  const char* name;
  long double size;
};
// The unit of time that suits an axis of this length.
AxisUnit time_unit_for(long double seconds);

// Draws the horizontal grid lines of `area` and about `count` labels to its left. Labels that would need more
// than `digits` digits count from a round value. Returns the words that say so, to follow the title, or "".
std::string draw_value_axis(Canvas& canvas, const Canvas::Box& area, const Scale& y, int count, int digits);
std::string describe_zero(long double zero);
void draw_outline(Canvas& canvas, const Canvas::Box& area);

// The shape of a trace, and the spans where it has a gap or misses cells.
class Strokes {
 public:
  // `x` gives a knot's pixel. A step between knots of more than `longest_step` is a gap.
  Strokes(std::span<const Envelope::Bin> bins, const std::function<double(int64_t)>& x, const Scale& y,
          double longest_step);

  void draw(Canvas& canvas, Canvas::Colour colour, double width) const;
  [[nodiscard]] std::vector<Canvas::Box> gaps_between(double top, double bottom) const;

 private:
  void add(const Envelope::Bin& bin, double left, double right, const Scale& y);
  void start_line();
  void go_to(Canvas::Spot spot);
  void mark(double from, double to);

  std::vector<std::vector<Canvas::Spot>> lines_;
  // Where the trace turns within a pixel, it is a band. A line there would take ten times as long to draw.
  std::vector<Canvas::Box> bands_;
  bool ends_in_band_ = false;
  std::vector<Canvas::Box> gaps_;
};

}  // namespace sig
