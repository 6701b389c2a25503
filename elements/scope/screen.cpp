#include "elements/scope/screen.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "elements/plot/panel.h"

namespace sig {
namespace {

constexpr double kTextLine = 18;
constexpr double kNameSpace = 14;
// A panel that is lower than these has its names inside, or no values beside it.
constexpr double kLeastTitledPitch = 64;
constexpr double kLeastLabelledHeight = 24;

// The time at the right edge, to about a hundredth of the window: "12.48 s" or "2025-06-15 15:06:43.20".
std::string describe_now(const History& history, long double now, bool has_room) {
  const TimeAxis& time = history.schema().time;
  const int digits = std::clamp(static_cast<int>(std::ceil(2 - std::log10(history.window()))), 0, 12);
  const long double scale = std::pow(10.0L, digits);
  const long double local = std::round((now + time.utc_offset) * scale) / scale;
  const bool has_dates = time.unit == "date" && !time.is_elapsed;
  const bool is_epoch = !has_dates && now > 7.9e8 && now < 2.2e9;  // From 1995 to 2039.
  if ((!has_dates && !is_epoch) || std::abs(local) > 2e11)
    return fmt::format("{:.{}f} s", static_cast<double>(now), digits);
  const std::tm date = fmt::gmtime(static_cast<std::time_t>(std::floor(local)));
  return fmt::format("{}{:%H:%M:%S}{}{}", time.has_day && has_room ? fmt::format("{:%Y-%m-%d} ", date) : "",
                     date,
                     fmt::format("{:.{}f}", static_cast<double>(local - std::floor(local)), digits).substr(1),
                     is_epoch && time.utc_offset == 0 ? " UTC" : "");
}

// Returns what draw_value_axis() does. A low panel, in which one label would give no scale, gets its limits.
std::string label_values(Canvas& canvas, const Canvas::Box& area, const Scale& y) {
  if (area.height < kLeastLabelledHeight) return "";
  const int count = std::clamp(static_cast<int>(area.height / 14), 2, 8);
  if (y.ticks(count).size() >= 2) return draw_value_axis(canvas, area, y, count, 4);
  const long double zero = std::abs(y.least()) > 100 * y.length() ? y.least() : 0;
  const auto label = [&](long double value, double baseline) {
    canvas.text(fmt::format("{:.5g}", static_cast<double>(value - zero)), {area.left - 6, baseline}, 1, kInk);
  };
  label(y.least() + y.length(), area.top + 12);
  label(y.least(), area.top + area.height - 2);
  return describe_zero(zero);
}

// If the names do not fit, those after the first are cut to the letter in which they differ from it.
std::vector<std::string> legend_of(Canvas& canvas, const History::Group& traces, double room) {
  std::vector<std::string> names;
  for (const History::Trace& trace : traces)
    room -= canvas.width_of(names.emplace_back(trace.name)) + kNameSpace;
  for (size_t i = 1; i < names.size() && room < -kNameSpace; ++i) {
    const auto differs = std::ranges::mismatch(names[i], names[0]).in1;
    if (differs != names[i].end()) names[i] = std::string(1, *differs);
  }
  return names;
}

}  // namespace

// The range changes only if the values leave it or fill under a third of it, so that the axis mostly stands.
Screen::Range Screen::range_for(size_t group, double least, double most) {
  std::optional<Range>& range = ranges_[group];
  if (least > most) return range.value_or(Range{-1, 1});
  const long double length = static_cast<long double>(most) - least;
  if (!range || least < range->least || most > range->most ||
      (length > 0 && 3 * length < range->most - range->least)) {
    const long double margin = length > 0 ? length / 6 : (most == 0 ? 1 : std::abs(most) / 10.0L);
    const long double step = std::pow(10.0L, std::floor(std::log10(margin)));
    range = {std::floor((least - margin) / step) * step, std::ceil((most + margin) / step) * step};
  }
  return *range;
}

void Screen::draw_panel(Canvas& canvas, const History& history, size_t group, int64_t now,
                        const Canvas::Box& area, double title_line) {
  const History::Group& traces = history.groups()[group];
  const int64_t start = now - History::kKnotsInWindow;
  // Bins of up to a pixel. They are tied to the time and not to the pixels, so a trace scrolls without
  // flicker.
  const auto shift = static_cast<int>(std::log2(History::kKnotsInWindow / (area.width * canvas.zoom())));
  std::vector<std::vector<Envelope::Bin>> envelopes;
  double least = INFINITY;
  double most = -INFINITY;
  for (const History::Trace& trace : traces) {
    for (const Envelope::Bin& bin : envelopes.emplace_back(trace.envelope.merged(shift))) {
      if (bin.last.knot < start || bin.first.knot > now) continue;
      least = std::min(least, bin.least);
      most = std::max(most, bin.most);
    }
  }
  const Range range = range_for(group, least, most);
  const double bottom = area.top + area.height;
  const Scale y(range.least, range.most, bottom, area.top + 1);
  const std::string note = area.left > 0 ? label_values(canvas, area, y) : "";

  const auto x = [&](int64_t knot) {
    return area.left + area.width * static_cast<double>(knot - start) / History::kKnotsInWindow;
  };
  canvas.clip(area);
  for (size_t i = 0; i < traces.size(); ++i) {
    const Strokes strokes(envelopes[i], x, y, INFINITY);
    if (i == 0) canvas.boxes(strokes.gaps_between(area.top, bottom), {0x000000, 0.06});
    strokes.draw(canvas, {colour_of(traces.size() > 1 ? i : group)}, 1.25);
  }
  canvas.clip(std::nullopt);
  draw_outline(canvas, area);
  if (area.left == 0 || area.height < 11) return;

  Canvas::Spot spot =
      title_line > 0 ? Canvas::Spot{area.left, area.top - 4} : Canvas::Spot{area.left + 4, area.top + 11};
  const auto write = [&](const std::string& text, Canvas::Colour colour) {
    if (title_line == 0)
      canvas.boxes({{spot.x - 2, spot.y - 10, canvas.width_of(text) + 4, std::min(13.0, area.height - 1)}},
                   {0xffffff, 0.8});
    spot.x += canvas.text(text, spot, 0, colour);
  };
  const std::vector<std::string> names = legend_of(canvas, traces, area.width);
  for (size_t i = 0; i < traces.size(); ++i) {
    if (i > 0) spot.x += kNameSpace;
    write(names[i], {colour_of(traces.size() > 1 ? i : group)});
  }
  if (!note.empty()) write(note, kInk);
}

void Screen::draw(const History& history, long double now, std::byte* pixels, int width, int height) {
  Canvas canvas(pixels, width, height, std::max(std::min(width / 800, height / 450), 1));
  const double right = std::floor(width / canvas.zoom());
  const double foot = std::floor(height / canvas.zoom());
  const bool has_labels = right >= 160 && foot >= 80;
  const double left = has_labels ? (right < 480 ? 48 : 62) : 0;
  const double top = has_labels ? 4 : 0;
  const double bottom = foot - (has_labels ? kTextLine + 3 : 1);
  const double across = std::max(right - left - (has_labels ? 10 : 1), 1.0);
  const size_t count = history.groups().size();
  const double pitch = (bottom - top) / static_cast<double>(count);
  const double title_line = has_labels && pitch >= kLeastTitledPitch ? kTextLine : 0;

  const Scale x(-history.window(), 0, left, left + across);
  const AxisUnit unit = time_unit_for(history.window());
  const auto ticks = x.ticks(std::clamp(static_cast<int>(across / 75), 2, 10), 0, unit.size);
  ranges_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const double from = std::floor(top + pitch * static_cast<double>(i) + title_line);
    const double to = std::floor(top + pitch * static_cast<double>(i + 1));
    const Canvas::Box area = {left, from, across, to - from};
    std::vector<Canvas::Box> lines(ticks.size());
    std::ranges::transform(ticks, lines.begin(), [&](const Scale::Tick& tick) {
      return Canvas::Box{std::floor(tick.pixel), from, 1, area.height};
    });
    canvas.boxes(lines, kGrid);
    draw_panel(canvas, history, i, history.knot_at(now), area, title_line);
  }
  if (has_labels) {
    const double baseline = bottom + kTextLine - 3;
    const double taken =
        canvas.text(describe_now(history, now, right >= 800), {left + across, baseline}, 1, kInk);
    for (const Scale::Tick& tick : ticks) {
      const std::string label = fmt::format("{} {}", tick.text, unit.name);
      if (tick.pixel + canvas.width_of(label) / 2 + 12 < left + across - taken)
        canvas.text(label, {tick.pixel, baseline}, 0.5, kInk);
    }
  }
  canvas.finish();
}

}  // namespace sig
