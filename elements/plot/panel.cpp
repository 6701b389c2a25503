#include "elements/plot/panel.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace sig {
namespace {

const char* part_ending(const Schema& schema, int64_t channel) {
  return schema.type.parts == 1 ? "" : (channel % 2 == 0 ? ".re" : ".im");
}

// Cairo's coordinates have 24 bits.
double within_reach(double pixel) { return std::clamp(pixel, -1e5, 1e5); }

}  // namespace

// Okabe and Ito's colours, which stay apart for the colour-blind.
uint32_t colour_of(size_t trace) {
  constexpr std::array<uint32_t, 6> kColours = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9};
  return kColours[trace % kColours.size()];
}

std::string channel_name(const Schema& schema, int64_t channel) {
  return schema.names.empty() ? "" : schema.names[channel / schema.type.parts] + part_ending(schema, channel);
}

std::string channel_number(const Schema& schema, int64_t channel) {
  return fmt::format("column {}{}", channel / schema.type.parts + 1, part_ending(schema, channel));
}

AxisUnit time_unit_for(long double seconds) {
  constexpr auto kUnits = std::to_array<AxisUnit>(
      {{"ns", 1e-9L}, {"µs", 1e-6L}, {"ms", 1e-3L}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}});
  AxisUnit unit = kUnits[0];
  for (const AxisUnit& larger : kUnits) {
    if (seconds >= larger.size * (larger.size > 1 ? 5 : 0.5L)) unit = larger;
  }
  return unit;
}

std::string draw_value_axis(Canvas& canvas, const Canvas::Box& area, const Scale& y, int count, int digits) {
  const bool is_long = std::abs(y.least()) > std::pow(10.0L, digits - 1) * y.length();
  const long double zero = is_long ? y.ticks(std::max(count, 3)).front().value : 0;
  std::vector<Canvas::Box> lines;
  for (const auto& [value, at, label] : y.ticks(count, zero)) {
    lines.push_back({area.left, std::floor(at), area.width, 1});
    canvas.text(label, {area.left - 6, std::floor(at) + 5}, 1, kInk);
  }
  canvas.boxes(lines, kGrid);
  return describe_zero(zero);
}

std::string describe_zero(long double zero) {
  return zero == 0 ? "" : fmt::format(", counted from {:.16g}", static_cast<double>(zero));
}

void draw_outline(Canvas& canvas, const Canvas::Box& area) {
  const double left = std::floor(area.left);
  const double top = std::floor(area.top);
  canvas.boxes({{left, top, area.width, 1},
                {left, top + area.height, area.width + 1, 1},
                {left, top, 1, area.height},
                {left + area.width, top, 1, area.height}},
               {0x888888});
}

Strokes::Strokes(std::span<const Envelope::Bin> bins, const std::function<double(int64_t)>& x, const Scale& y,
                 double longest_step) {
  const Envelope::Point* before = nullptr;
  for (const Envelope::Bin& bin : bins) {
    const double left = within_reach(x(bin.first.knot));
    const double right = within_reach(x(bin.last.knot));
    if (before == nullptr || std::isunordered(before->value, bin.first.value) ||
        Envelope::step(*before, bin.first) > longest_step) {
      if (before != nullptr) mark(within_reach(x(before->knot)), left);
      start_line();
    }
    if (bin.has_missing || bin.longest_step > longest_step) mark(left, right);
    if (bin.least <= bin.most) add(bin, left, right, y);
    before = &bin.last;
  }
  start_line();
}

// The point from which a line would have left a band is not drawn as a dot.
void Strokes::start_line() {
  if (std::exchange(ends_in_band_, false)) lines_.pop_back();
  lines_.emplace_back();
}

void Strokes::add(const Envelope::Bin& bin, double left, double right, const Scale& y) {
  const auto height_of = [&](double value) { return within_reach(y(value)); };
  double top = height_of(bin.most);
  double bottom = height_of(bin.least);
  const double first = std::isfinite(bin.first.value) ? height_of(bin.first.value) : top;
  const double last = std::isfinite(bin.last.value) ? height_of(bin.last.value) : bottom;
  const std::vector<Canvas::Spot>& line = lines_.back();
  const bool is_next = !line.empty() && std::abs(left - line.back().x) <= 1;
  const double from = is_next ? line.back().y : first;
  top = std::min(top, from);
  bottom = std::max(bottom, from);
  if (bottom - top <= (is_next && ends_in_band_ ? 2 : std::abs(last - from) + 1.5)) {
    ends_in_band_ = false;
    go_to({left, first});
    go_to({right, last});
    return;
  }
  if (!is_next && !line.empty()) {
    ends_in_band_ = false;
    go_to({left, first});
  }
  bands_.push_back({std::min(left, right), top, std::abs(right - left), bottom - top});
  start_line();
  go_to({right, last});
  ends_in_band_ = true;
}

void Strokes::go_to(Canvas::Spot spot) {
  std::vector<Canvas::Spot>& line = lines_.back();
  if (line.empty() || line.back().x != spot.x || line.back().y != spot.y) line.push_back(spot);
}

// A gap is two pixels wide at least, however long the recording is.
void Strokes::mark(double from, double to) {
  const double width = std::max(std::abs(to - from), 2.0);
  gaps_.push_back({(from + to - width) / 2, 0, width, 0});
}

void Strokes::draw(Canvas& canvas, Canvas::Colour colour, double width) const {
  canvas.bands(bands_, colour, width);
  canvas.lines(lines_, colour, width);
}

std::vector<Canvas::Box> Strokes::gaps_between(double top, double bottom) const {
  std::vector<Canvas::Box> boxes = gaps_;
  for (Canvas::Box& box : boxes) box = {box.left, top, box.width, bottom - top};
  return boxes;
}

}  // namespace sig
