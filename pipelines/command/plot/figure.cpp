#include "pipelines/command/plot/figure.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "elements/plot/panel.h"

namespace sig::command {
namespace {

constexpr int kWidth = 1200;
constexpr double kLeft = 110;
constexpr double kRight = kWidth - 30;
constexpr double kLine = 20;  // Of text.
constexpr double kRug = 4;    // The height of a gap's mark.
// A spectrum is drawn down to this many dB below its peak.
constexpr double kMostDecibels = 180;

bool is_spectrum(const TraceSet& trace_set) {
  return trace_set.axis() == TraceSet::Axis::frequency || trace_set.axis() == TraceSet::Axis::log_frequency;
}

// The title, origin and unit of the horizontal axis.
struct Labels {
  std::string title;
  long double zero = 0;
  long double unit = 1;
  bool are_dates = false;
};

Labels frequency_labels(const TraceSet& first, const Scale& x) {
  if (first.schema().time.timing == Timing::none) return {"cycles in a row; power spectral density in dB"};
  constexpr auto kUnits = std::to_array<AxisUnit>(
      {{"µHz", 1e-6L}, {"mHz", 1e-3L}, {"Hz", 1}, {"kHz", 1e3L}, {"MHz", 1e6L}, {"GHz", 1e9L}});
  AxisUnit unit = kUnits[2];
  for (const AxisUnit& larger : kUnits) {
    if (first.axis() == TraceSet::Axis::frequency && x.length() >= larger.size * (larger.size > 1 ? 2 : 0.1L))
      unit = larger;
  }
  return {fmt::format("frequency in {}; power spectral density in dB of unit² / Hz", unit.name), 0,
          unit.size};
}

// At 1, 2 and 5 times each power of ten, or only at the powers if there are many.
std::vector<Scale::Tick> logarithmic_ticks(const Scale& x) {
  std::vector<Scale::Tick> ticks;
  const long double most = x.least() + x.length();
  for (auto power = static_cast<int>(std::floor(x.least())); power <= most; ++power) {
    for (const double digit : {1, 2, 5}) {
      const double value = power + std::log10(digit);
      if (value >= x.least() && value <= most && (digit == 1 || x.length() < 6))
        ticks.push_back({value, x(value), fmt::format("{:g}", digit * std::pow(10.0, power))});
    }
  }
  return ticks;
}

Labels labels_of(const TraceSet& first, const Scale& x) {
  if (is_spectrum(first)) return frequency_labels(first, x);
  if (first.axis() != TraceSet::Axis::time) return {first.axis() == TraceSet::Axis::row ? "row" : "knot"};
  const auto [name, unit] = time_unit_for(x.length());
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
  if (trace_sets.front().axis() == TraceSet::Axis::frequency) least = std::min(least, 0.0L);
  return {least, most, kLeft, kRight};
}

Scale vertical_scale(const Panel& panel, double depth, double top, double bottom) {
  double least = INFINITY;
  double most = -INFINITY;
  for (const Envelope* trace : panel.traces) {
    if (trace == nullptr) continue;
    for (const auto& [key, bin] : trace->bins()) {
      least = std::min(least, bin.least);
      most = std::max(most, bin.most);
    }
  }
  return {std::max(least, most - depth), most,
          bottom - kRug * static_cast<double>(std::min<size_t>(panel.traces.size(), 6) + 1), top + kRug};
}

void draw_panel(Canvas& canvas, const std::deque<TraceSet>& trace_sets, const Panel& panel, const Scale& x,
                double top, double bottom) {
  const bool has_spectra = is_spectrum(trace_sets.front());
  const Scale y = vertical_scale(panel, has_spectra ? kMostDecibels : INFINITY, top, bottom);
  const Canvas::Box area = {kLeft - 1, top, kRight - kLeft + 1, bottom - top};
  canvas.text(panel.title + draw_value_axis(canvas, area, y, has_spectra ? 7 : 5, 6), {kLeft, top - 5}, 0,
              kInk);
  canvas.clip(Canvas::Box{kLeft - 3, std::floor(top), area.width + 6, area.height});
  for (size_t i = 0; i < trace_sets.size(); ++i) {
    if (panel.traces[i] == nullptr) continue;
    const auto across = [&](int64_t knot) { return x(trace_sets[i].place(knot)); };
    const Strokes strokes(panel.traces[i]->merged(0), across, y, trace_sets[i].longest_step());
    const double rug = bottom - kRug * static_cast<double>(i % 6);
    canvas.boxes(strokes.gaps_between(top, bottom), {colour_of(i), 0.08});
    canvas.boxes(strokes.gaps_between(rug - kRug, rug), {colour_of(i)});
    // The first is wider, so that it shows beneath a result that follows it closely.
    strokes.draw(canvas, {colour_of(i)}, i == 0 && trace_sets.size() > 1 ? 2.2 : 1.2);
    if (!has_spectra) continue;
    // A dashed line at half the rate, about which higher frequencies fold.
    const double end = std::floor(across(panel.traces[i]->bins().rbegin()->second.last.knot));
    std::vector<Canvas::Box> dashes;
    for (int dash = 0; dash < area.height && end < kRight - 2; dash += 8)
      dashes.push_back({end, std::floor(top) + dash, 1, 4});
    canvas.boxes(dashes, {colour_of(i)});
  }
  canvas.clip(std::nullopt);
  draw_outline(canvas, area);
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
  auto ticks = trace_sets.front().axis() == TraceSet::Axis::log_frequency
                   ? logarithmic_ticks(x)
                   : x.ticks(12, labels.zero, labels.unit);
  for (Scale::Tick& tick : ticks) {
    const long double local = tick.value + trace_sets.front().schema().time.utc_offset;
    if (labels.are_dates)
      tick.text = fmt::format("{:%Y-%m-%d}", fmt::gmtime(static_cast<std::time_t>(local)));
  }
  double bottom = first_top;
  for (const Panel& panel : panels) {
    const double top = bottom + kLine + 2;
    bottom += pitch;
    for (const auto& [value, at, label] : ticks)
      canvas.boxes({{std::floor(at), top, 1, bottom - top}}, kGrid);
    draw_panel(canvas, trace_sets, panel, x, top, bottom);
  }
  for (const auto& [value, at, label] : ticks) canvas.text(label, {at, bottom + 16}, 0.5, kInk);
  canvas.text(labels.title, {(kLeft + kRight) / 2, bottom + 16 + kLine}, 0.5, kInk);
  return canvas.finish();
}

}  // namespace sig::command
