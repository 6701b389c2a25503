#include "pipelines/command/plot/figure.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>

#include "pipelines/command/plot/canvas.h"
#include "pipelines/command/plot/scale.h"

namespace sig::command {
namespace {

constexpr int kWidth = 1200;
constexpr double kLeft = 110;
constexpr double kRight = kWidth - 30;
constexpr double kLine = 20;  // Of text.
constexpr double kRug = 4;    // The height of a gap's mark.
constexpr Canvas::Colour kInk = {0x222222};
constexpr Canvas::Colour kGrid = {0xdddddd};

// Okabe and Ito's colours, which stay apart for the colour-blind.
uint32_t colour_of(size_t trace_set) {
  constexpr std::array<uint32_t, 6> kColours = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9};
  return kColours[trace_set % kColours.size()];
}

// The title, origin and unit of the horizontal axis.
struct Labels {
  std::string title;
  long double zero = 0;
  long double unit = 1;
  bool are_dates = false;
};

Labels labels_of(const TraceSet& first, const Scale& x) {
  if (first.axis() != TraceSet::Axis::time) return {first.axis() == TraceSet::Axis::row ? "row" : "knot"};
  constexpr std::array<std::pair<const char*, long double>, 7> kUnits = {
      {{"ns", 1e-9L}, {"µs", 1e-6L}, {"ms", 1e-3L}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}}};
  auto [name, unit] = kUnits[0];
  for (const auto& larger : kUnits) {
    if (x.length() >= larger.second * (larger.second > 1 ? 5 : 0.5L)) std::tie(name, unit) = larger;
  }
  const TimeAxis& time = first.schema().time;
  const bool has_dates = time.unit == "date" && !time.is_elapsed;
  if (!has_dates && std::abs(x.least()) < 100 * x.length()) return {fmt::format("time in {}", name), 0, unit};

  // Start the labels at a whole unit in the file's own UTC offset.
  const long double offset = time.utc_offset;
  const long double whole = std::max(unit, 1.0L);
  const long double local = std::floor((x.least() + offset) / whole + 0.01L) * whole;
  if (!has_dates || std::abs(local) > 2e11)
    return {fmt::format("time in {} after {:.0f} s", name, static_cast<double>(local - offset)),
            local - offset, unit};
  const std::tm date = fmt::gmtime(static_cast<std::time_t>(local));
  const bool has_day = time.has_day;
  if (has_day && x.length() >= 12 * 86400 && x.length() < 1e11) return {"date", local - offset, unit, true};
  return {fmt::format("time in {} after {}{:%H:%M:%S}", name,
                      has_day ? fmt::format("{:%Y-%m-%d} ", date) : "", date),
          local - offset, unit};
}

// The lines of a trace, and the spans where it has a gap or misses cells.
struct Strokes {
  Strokes(const TraceSet& trace_set, const Envelope& envelope, const Scale& x, const Scale& y) {
    const auto across = [&](const Envelope::Point& point) { return x(trace_set.place(point.knot)); };
    const Envelope::Point* before = nullptr;
    for (const auto& [key, bin] : envelope.bins()) {
      const double left = across(bin.first);
      const double right = across(bin.last);
      if (before == nullptr || std::isunordered(before->value, bin.first.value) ||
          trace_set.is_gap(Envelope::step(*before, bin.first))) {
        if (before != nullptr) mark(across(*before), left);
        lines.emplace_back();
      }
      if (bin.has_missing || trace_set.is_gap(bin.longest_step)) mark(left, right);
      const double middle = (left + right) / 2;
      for (const auto& [at, value] : {std::pair(left, bin.first.value),
                                      {middle, bin.least},
                                      {middle, bin.most},
                                      {right, bin.last.value}}) {
        if (std::isfinite(value)) go_to({at, y(value)});
      }
      before = &bin.last;
    }
  }

  void go_to(Canvas::Spot spot) {
    std::vector<Canvas::Spot>& line = lines.back();
    if (line.empty() || line.back().x != spot.x || line.back().y != spot.y) line.push_back(spot);
  }

  // A gap is two pixels wide at least, however long the recording is.
  void mark(double from, double to) {
    const double width = std::max(std::abs(to - from), 2.0);
    gaps.push_back({(from + to - width) / 2, 0, width, 0});
  }

  [[nodiscard]] std::vector<Canvas::Box> gaps_between(double top, double bottom) const {
    std::vector<Canvas::Box> boxes = gaps;
    for (Canvas::Box& box : boxes) box = {box.left, top, box.width, bottom - top};
    return boxes;
  }

  std::vector<std::vector<Canvas::Spot>> lines;
  std::vector<Canvas::Box> gaps;
};

Scale horizontal_scale(const std::deque<TraceSet>& trace_sets) {
  long double least = INFINITY;
  long double most = -INFINITY;
  for (const TraceSet& trace_set : trace_sets) {
    for (const auto& [key, bin] : trace_set.traces().front().envelope.bins()) {
      for (const int64_t knot : {bin.first.knot, bin.last.knot}) {
        least = std::min(least, trace_set.place(knot));
        most = std::max(most, trace_set.place(knot));
      }
    }
  }
  return {least, most, kLeft, kRight};
}

Scale vertical_scale(const Panel& panel, double top, double bottom) {
  double least = INFINITY;
  double most = -INFINITY;
  for (const Envelope* trace : panel.traces) {
    if (trace == nullptr) continue;
    for (const auto& [key, bin] : trace->bins()) {
      least = std::min(least, bin.least);
      most = std::max(most, bin.most);
    }
  }
  return {least, most, bottom - kRug * static_cast<double>(std::min<size_t>(panel.traces.size(), 6) + 1),
          top + kRug};
}

void draw_panel(Canvas& canvas, const std::deque<TraceSet>& trace_sets, const Panel& panel, const Scale& x,
                double top, double bottom) {
  const Scale y = vertical_scale(panel, top, bottom);
  // Labels of many digits would not fit, so they count from a round value.
  const long double zero = std::abs(y.least()) > 1e5 * y.length() ? y.ticks(10).front().value : 0;
  canvas.text(zero == 0 ? panel.title
                        : fmt::format("{}, counted from {:.16g}", panel.title, static_cast<double>(zero)),
              {kLeft, top - 5}, 0, kInk);
  for (const auto& [value, at, label] : y.ticks(5, zero)) {
    canvas.lines({{{kLeft, at}, {kRight, at}}}, kGrid, 1);
    canvas.text(label, {kLeft - 6, at + 4}, 1, kInk);
  }
  for (size_t i = 0; i < trace_sets.size(); ++i) {
    if (panel.traces[i] == nullptr) continue;
    const Strokes strokes(trace_sets[i], *panel.traces[i], x, y);
    const double rug = bottom - kRug * static_cast<double>(i % 6);
    canvas.boxes(strokes.gaps_between(top, bottom), {colour_of(i), 0.08});
    canvas.boxes(strokes.gaps_between(rug - kRug, rug), {colour_of(i)});
    // The first is wider, so that it shows beneath a result that follows it closely.
    canvas.lines(strokes.lines, {colour_of(i)}, i == 0 && trace_sets.size() > 1 ? 2.2 : 1.2);
  }
  canvas.lines({{{kLeft, top}, {kRight, top}, {kRight, bottom}, {kLeft, bottom}, {kLeft, top}}}, {0x888888},
               1);
}

}  // namespace

std::vector<Panel> arrange(const std::deque<TraceSet>& trace_sets) {
  std::vector<Panel> panels;
  // Named traces come first, so that the others find their panels.
  for (const bool is_named : {true, false}) {
    for (size_t i = 0; i < trace_sets.size(); ++i) {
      const std::vector<TraceSet::Trace>& traces = trace_sets[i].traces();
      for (size_t place = 0; place < traces.size(); ++place) {
        const TraceSet::Trace& trace = traces[place];
        if (trace.name.empty() == is_named) continue;
        auto panel = std::ranges::find_if(panels, [&](const Panel& other) {
          const bool fits = is_named ? other.title == trace.name : &other == panels.data() + place;
          return fits && other.traces[i] == nullptr;
        });
        if (panel == panels.end())
          panel = panels.insert(
              panel, {is_named ? trace.name : trace.number, std::vector<const Envelope*>(trace_sets.size())});
        panel->traces[i] = &trace.envelope;
      }
    }
  }
  return panels;
}

std::string draw(const std::deque<TraceSet>& trace_sets, const std::vector<Panel>& panels, bool is_svg) {
  constexpr size_t kNamesInLine = 3;
  const auto count = static_cast<double>(panels.size());
  const double pitch = std::clamp(std::floor(720 / count), 120.0, 360.0);
  const size_t legend_lines = (trace_sets.size() + kNamesInLine - 1) / kNamesInLine;
  const double first_top = kLine * static_cast<double>(legend_lines) + 8.5;
  const double last_bottom = first_top + count * pitch;
  Canvas canvas(is_svg, kWidth, static_cast<int>(last_bottom + 2.5 * kLine));

  Canvas::Spot spot{};
  for (size_t i = 0; i < trace_sets.size(); ++i) {
    if (i % kNamesInLine == 0) spot = {kLeft, spot.y + kLine};
    canvas.boxes({{spot.x, spot.y - 6, 18, 4}}, {colour_of(i)});
    spot.x += 50 + canvas.text(trace_sets[i].name, {spot.x + 24, spot.y}, 0, kInk);
  }

  const Scale x = horizontal_scale(trace_sets);
  const Labels labels = labels_of(trace_sets.front(), x);
  auto ticks = x.ticks(12, labels.zero, labels.unit);
  for (Scale::Tick& tick : ticks) {
    const long double local = tick.value + trace_sets.front().schema().time.utc_offset;
    if (labels.are_dates)
      tick.text = fmt::format("{:%Y-%m-%d}", fmt::gmtime(static_cast<std::time_t>(local)));
  }
  double bottom = first_top;
  for (const Panel& panel : panels) {
    const double top = bottom + kLine + 2;
    bottom += pitch;
    for (const auto& [value, at, label] : ticks) canvas.lines({{{at, top}, {at, bottom}}}, kGrid, 1);
    draw_panel(canvas, trace_sets, panel, x, top, bottom);
  }
  for (const auto& [value, at, label] : ticks) canvas.text(label, {at, bottom + 16}, 0.5, kInk);
  canvas.text(labels.title, {(kLeft + kRight) / 2, bottom + 16 + kLine}, 0.5, kInk);
  return canvas.finish();
}

}  // namespace sig::command
