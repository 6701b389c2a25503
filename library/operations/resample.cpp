#include "library/operations/resample.h"

#include <algorithm>
#include <utility>

#include "formats/array/layout.h"
#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/series/clock_follower.h"
#include "kernels/series/table_resampler.h"
#include "library/operations/part_by_part.h"
#include "library/options/column_choices.h"
#include "library/options/resample_settings.h"

namespace sig {
namespace {

// The ways to give an even step, which may change while playing.
constexpr std::array<std::string_view, 3> kSteps = {"rate", "every", "ratio"};

constexpr const char* kPartsCannotChange =
    "an array that is resampled in parts keeps its rate and type to the end";

bool comes_in_parts(const Schema& input) {
  const auto layout = layout_of(input);
  return layout && layout->width < layout->signals();
}

// For the choice of backend, which comes before the rows that `auto` decides by.
Method likely_method(const Settings& settings, Timing timing) {
  if (settings.text("method") != "auto") return method_named(settings.text("method"));
  return timing != Timing::stamped && settings.text("like").empty() ? Method::sinc : Method::linear;
}

// Only the element has `axis`. Its parser arranges the array.
int64_t time_axis_of(const Settings& settings) {
  return settings.has("axis") ? parse_axis(settings.text("axis")).value_or(0) : 0;
}

ResampleOptions options_of(const Settings& settings) {
  const std::string& ratio = settings.text("ratio");
  if (std::ranges::count(
          std::array{settings.text("rate"), settings.text("every"), ratio, settings.text("like")}, "") < 3) {
    throw UsageError("resample takes only one of `rate`, `every`, `like` and `ratio`");
  }
  ResampleOptions options = parse_resample_options(settings);
  options.pivots = settings.flag("pivot");
  if (options.pivots && settings.text("by") == "none")
    throw UsageError("`pivot` needs a key, and `by=none` gives none");
  if (!ratio.empty()) {
    options.target.ratio = parse_rational(ratio);
    if (options.target.ratio.value_or(0) <= 0)
      throw UsageError("`ratio` takes P/Q above zero, such as 2/5, not '{}'", ratio);
  }
  if (options.method == Method::sinc && !settings.text("like").empty())
    throw UsageError("`method=sinc` needs an even output rate; give `rate` or `every`, or `method=smooth`");
  return options;
}

// The times of a file, sorted, in the ticks of `input`.
std::shared_ptr<const TimeList> load_times(const std::string& path, const ResampleOperation::ScanTimes& scan,
                                           const Schema& input, Reporter& reporter) {
  auto times = std::make_shared<std::vector<int64_t>>();
  const TakeRows take = [&](const Schema& schema, const Rows& rows) {
    if (schema.time.timing == Timing::none) throw Error("`like` needs a table with a time column");
    const Rational scale = schema.time.tick() / input.time.tick();
    for (int64_t row = 0; row < rows.count; ++row)
      times->push_back(to_int64((time_of(schema, rows, row) * scale).round()));
  };
  scan ? scan(input, reporter, take) : scan_times(path, input, reporter, take);
  if (!std::ranges::is_sorted(*times)) {
    reporter.warn(Code::repaired, in_source(path), "the times of `like` are out of order, and were sorted");
    std::ranges::sort(*times);
  }
  return std::make_shared<TimeList>(
      Bytes{times, reinterpret_cast<std::byte*>(times->data()), times->size() * sizeof(int64_t)});
}

// Leaves out the times that were `reached`. Where a step of another length would be heard, or would put a row
// in two bins or none, the new times pass through the old ones.
void resume(ResampleOptions& options, const Schema& input, const Reached& reached) {
  Target& target = options.target;
  const bool has_bins = is_bin(options.method);
  Rational start = reached.last.round() + 1;
  if (reached.next && (target.rate || target.ratio) &&
      (input.is_audio || target.ratio || target.counts_from_first || has_bins)) {
    const bool is_at_last = has_bins && options.labels_end;
    const Rational time = (is_at_last ? reached.last : *reached.next).round();
    const KnotAxis knots(input);
    // At the input's own rate, a grid through an input row needs no filter.
    const Rational row = knots.knot_at(time).round();
    target.zero = knots.time_at(row).round() == time ? row : knots.knot_at(time);
    target.origin = time;
    target.counts_from_first = false;
    if (!is_at_last) start = time;
  }
  target.start = std::max(start, target.start.value_or(start));
}

}  // namespace

std::vector<Property> ResampleOperation::properties() {
  std::vector<Property> all = {
      Property::text("like", "Take the times of this table as the new ones"),
      Property::text("ratio", "P/Q: P rows out for Q in, for rows without stamps"),
      Property::list("by",
                     "Resample each group of rows with equal values in these columns on its own; none; "
                     "unset, a table's key is found"),
      Property::flag("pivot", "Give one row for each time, with the columns KEY.NAME for each group"),
      scale_property(),
  };
  std::ranges::move(resample_properties(), std::back_inserter(all));
  for (Property& property : all)
    property.changes_while_playing = std::ranges::count(kSteps, property.name) > 0;
  return all;
}

Property ResampleOperation::follow_clock_property() {
  return Property::flag(
      "follow-clock",
      "Slowly trim the ratio, so that regular rows or audio from a drifting clock keep to their PTS");
}

void ResampleOperation::check(const Settings& settings) const {
  options_of(settings);
  time_axis_of(settings);
}

std::vector<std::string> ResampleOperation::alternatives() const { return {kSteps.begin(), kSteps.end()}; }

std::optional<RowCost> ResampleOperation::prepare(const Settings& settings, const Schema& input,
                                                  Reporter& /*reporter*/) {
  return row_cost(Use::resample, likely_method(settings, input.time.timing), input.type, input.columns);
}

std::unique_ptr<Stream> ResampleOperation::make_stream(const Settings& settings, const Schema& input,
                                                       const StreamContext& context) {
  if (const int64_t axis = time_axis_of(settings);
      !is_arranged_for(input, axis, false) && axis != 0 && axis != -2)
    throw UsageError("`axis={}` is for npy and HDF5 arrays; other rows are resampled along axis 0", axis);
  if (input.has_placeholder)
    throw Error("there is no column of numbers{}; `separator`, `decimal` or `skip` may help",
                input.carried_columns() > 0 ? ", only text" : " besides the time");
  ResampleOptions options = options_for(settings, input, context.reporter);
  options.output_type = output_type();
  target_ = options.target;
  is_resumed_ = resumes_at_.has_value();
  if (const auto reached = std::exchange(resumes_at_, std::nullopt)) {
    if (comes_in_parts(input)) throw Error("{}", kPartsCannotChange);
    resume(options, input, *reached);
  }
  if (comes_in_parts(input))
    return make_part_by_part(context, [input, options](const StreamContext& part) {
      return make_resampler(part, input, options);
    });
  if (settings.has("follow-clock") && settings.flag("follow-clock"))
    return make_clock_follower(context, input, std::move(options));
  return make_resampler(context, input, std::move(options));
}

bool ResampleOperation::change_stream(const Settings& settings, const Schema& input, SampleType output_type,
                                      Stream& stream, Reporter& reporter) {
  if (!settings.text("like").empty()) return false;
  const Target target = options_for(settings, input, reporter).target;
  caller().check_output(output_type, target.ratio ? *target.ratio * input.time.rate : target.rate);
  if (!target.calendar && target.rate == target_.rate && target.ratio == target_.ratio &&
      output_type == Operation::output_type())
    return true;
  if (comes_in_parts(input)) throw Error("{}", kPartsCannotChange);
  if (!stream.retarget(target, output_type)) return false;
  target_ = target;
  is_resumed_ = false;
  return true;
}

void ResampleOperation::end_signal(Stream& stream) {
  if (std::exchange(is_resumed_, false)) stream.retarget(target_, output_type());
}

ResampleOptions ResampleOperation::options_for(const Settings& settings, const Schema& input,
                                               Reporter& reporter) const {
  ResampleOptions options = options_of(settings);
  if (settings.text("by") != "none") options.key = parse_key(settings.text("by"), input);
  Target& target = options.target;
  options.is_array = is_array_;
  target.whole_start = whole_start_;
  fit_resample_options(settings, input, options);
  if (!settings.text("like").empty()) {
    target.times = load_times(settings.text("like"), scan_like_, input, reporter);
  } else if (!target.rate && !target.ratio && !target.calendar) {
    target.rate = caller().preferred_rate(input);
    if (!target.rate)
      throw UsageError(
          "resample needs a target: `rate`, `every`, `like`, `ratio`, or a rate in the caps downstream");
  }
  return options;
}

}  // namespace sig
