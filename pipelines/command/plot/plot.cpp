#include "pipelines/command/plot/plot.h"
#include "elements/core/row_seconds.h"

#include <algorithm>

#include "formats/file_format.h"
#include "formats/table/time_bound.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/base/reporter.h"
#include "pipelines/command/job.h"
#include "pipelines/command/notes.h"
#include "pipelines/command/output.h"
#include "pipelines/command/plan.h"
#include "pipelines/command/plot/figure.h"
#include "pipelines/command/scan.h"

namespace sig::command {
namespace {

constexpr size_t kMostInputs = 60;

bool wants_svg(const Request& request) {
  const std::string kind =
      request.output_format.empty() ? extension_of(request.output) : "." + request.output_format;
  if ((kind != ".png" && kind != ".svg") || !compression_extension_of(request.output).empty())
    throw UsageError(
        "plot writes PNG or SVG: give -o a name that ends in .png or .svg, or --output-format png or svg");
  return kind == ".svg";
}

long double time_offset_of(const Request& request, size_t input) {
  const auto own = request.own_flags.find(input);
  if (own == request.own_flags.end() || !own->second.contains(kTimeOffset)) return 0;
  const Rational seconds = parse_signed_duration(own->second.at(kTimeOffset), kTimeOffset);
  return to_long_double(seconds);
}

void check_axis(const std::deque<TraceSet>& trace_sets) {
  const TraceSet& first = trace_sets.front();
  const TraceSet& last = trace_sets.back();
  if (first.axis() == last.axis()) return;
  const bool is_first_timed = first.axis() == TraceSet::Axis::time;
  if (!is_first_timed && last.axis() != TraceSet::Axis::time)
    throw Error(
        "{}: it cannot share an axis with {}, since only one has more than {} knots in its header; if the "
        "other has fewer, name it last",
        last.name, first.name, kMostPanels);
  throw Error("{}: it has no times, and {} has; give its rate with --input-rate {}=R",
              (is_first_timed ? last : first).name, (is_first_timed ? first : last).name,
              is_first_timed ? trace_sets.size() : 1);
}

// On a linear axis, the spectrum of a far lower rate would be a sliver.
void show_spectra(std::deque<TraceSet>& trace_sets) {
  const auto [slowest, fastest] = std::ranges::minmax_element(trace_sets, {}, &TraceSet::rate);
  const bool is_logarithmic =
      fastest->rate() > 12 * slowest->rate() &&
      std::ranges::none_of(trace_sets, [](const TraceSet& set) { return set.schema().type.is_complex(); });
  for (TraceSet& trace_set : trace_sets) trace_set.show_spectra(is_logarithmic);
}

void warn(const Request& request, const std::string& text) {
  if (const auto strict = request.flags.find("strict");
      strict != request.flags.end() && strict->second == "true")
    throw Error("{}", text);
  print_note("warning", text);
}

}  // namespace

int plot_all(const Request& request) {
  const bool is_svg = wants_svg(request);
  if (request.inputs.size() > kMostInputs) throw UsageError("plot takes at most {} inputs", kMostInputs);
  const FileJob job = joint_job(request);
  std::deque<TraceSet> trace_sets;
  std::optional<double> resolution;  // All spectra take that of the first, so that equal tones look equal.
  Output output(job.output);
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    TraceSet& trace_set = trace_sets.emplace_back();
    trace_set.time_offset = time_offset_of(request, i);
    trace_set.wants_knots = i > 0 && trace_sets.front().axis() == TraceSet::Axis::knot;
    trace_set.wants_spectra = request.spectrum;
    trace_set.resolution = resolution;
    trace_set.name = scan_rows(request, job.inputs[i], job.plan.branches[i],
                               [&](const Schema& schema, const Rows& rows) { trace_set.add(schema, rows); });
    check_axis(trace_sets);
    if (request.spectrum) {
      const double own_resolution = with_source(trace_set.name, [&] { return trace_set.finish_spectra(); });
      if (i == 0) resolution = own_resolution;
    }
    if (trace_set.time_offset != 0 && trace_set.axis() != TraceSet::Axis::time)
      throw Error("{}: it has no times for --time-offset to move; give its rate with --input-rate",
                  trace_set.name);
    if (!request.spectrum && may_differ_in_zone(trace_sets.front().schema(), trace_set.schema()))
      warn(request, describe_zone_doubt(trace_sets.front().name, trace_set.name).text(OptionStyle::flag));
    if (trace_set.all_traces() == std::ssize(trace_set.traces())) continue;
    const bool are_rows = trace_set.axis() == TraceSet::Axis::knot;
    warn(request,
         fmt::format("{}: only {} of {} {} are drawn; in a table, {}", trace_set.name,
                     trace_set.traces().size(), trace_set.all_traces(), are_rows ? "rows" : "columns",
                     are_rows ? "--where chooses others"
                              : "--select chooses others, and --time none draws spectra by rows"));
  }
  if (request.spectrum) show_spectra(trace_sets);
  std::vector<Panel> panels = arrange(trace_sets);
  if (std::ssize(panels) > 2 * kMostPanels) {
    warn(request,
         fmt::format("only the first {} of {} different columns are drawn", 2 * kMostPanels, panels.size()));
    panels.resize(2 * kMostPanels);
  }
  output.write(draw(trace_sets, panels, is_svg));
  output.commit();
  for (const TraceSet& trace_set : trace_sets) {
    const bool has_rate = request.spectrum && trace_set.schema().time.timing != Timing::none;
    if (!request.quiet)
      print_note(trace_set.name, counted(trace_set.rows(), "row", "rows") +
                                     (has_rate ? ", " + describe_rate(trace_set.rate()) : ""));
  }
  return 0;
}

}  // namespace sig::command
