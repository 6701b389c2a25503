#include "library/options/resample_settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/table/time_bound.h"
#include "formats/table/zone.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/times/calendar.h"
#include "library/options/column_choices.h"
#include "library/options/method_properties.h"

namespace sig {
namespace {

// After "auto", in the order of Duplicates.
const std::vector<Choice> kDuplicates = {{"auto", "Keep for bins, else mean, or first when live"},
                                         {"mean", "The mean of the rows"},
                                         {"first", "The first row"},
                                         {"last", "The last row"},
                                         {"error", "Stop with an error"},
                                         {"keep", "Keep every row"}};

// Parses a whole number of days, weeks, months or years. Returns nothing for any other step.
std::optional<Calendar::Step> calendar_step(std::string_view text) {
  constexpr int64_t kMostCount = 10'000;
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const Int128 given = parse_rational(text.substr(0, digits)).value_or(0).num();
  if (given < 1 || given > kMostCount) return std::nullopt;
  const auto count = static_cast<int64_t>(given);
  text.remove_prefix(digits);
  if (text.starts_with(' ')) text.remove_prefix(1);
  if (text == "d" || text == "w") return Calendar::Step{.days = count * (text == "w" ? 7 : 1)};
  if (text == "mo" || text == "y") return Calendar::Step{.months = count * (text == "y" ? 12 : 1)};
  return std::nullopt;
}

// Days stay an even step where the UTC offset cannot change.
void fit_step(const Settings& settings, const Schema& input, Target& target) {
  const std::string& origin = settings.text("origin");
  if (!origin.empty() && origin != "zero" && origin != "first")
    target.origin = parse_time_bound(origin, input);
  const auto step = calendar_step(settings.text("every"));
  if (!step) return;
  const TimeAxis& time = input.time;
  if (step->days > 0 && (!time.has_day || (time.zone.empty() && !time.has_offsets))) {
    if (step->days % 7 == 0 && !target.origin) target.origin = (kFirstMonday - time.utc_offset) / time.tick();
    return;
  }
  Calendar::Zone zone;
  if (!time.zone.empty())
    zone = [rules = csv::Zone(time.zone)](int64_t utc) mutable { return rules.offset_at(utc); };
  target.rate.reset();
  target.calendar = std::make_shared<Calendar>(*step, std::move(zone), time.utc_offset);
  if (target.origin) target.calendar->anchor_at(*target.origin * time.tick());
}

}  // namespace

std::vector<Property> resample_properties() {
  Property origin = Property::text(
      "origin",
      "Output times are multiples of the step, counted from zero, from the first row, or from this time");
  origin.initial = std::string("zero");
  return {
      Property::text("rate", "The new rate in Hz, such as 100, 0.1, 48k or 30000/1001"),
      Property::text("every", "The new step, such as 10ms or 15min; 1d, 1w, 1mo and 1y follow the calendar"),
      origin,
      Property::text("start",
                     "Keep the output rows from this time on: a date, or a number in the input's unit"),
      Property::text("end", "Keep the output rows before this time"),
      method_property("linear, or where the rate falls sinc, smooth or average; regular rows take sinc",
                      Use::resample),
      Property::choice(
          "quality",
          "Of sinc: flat to 91, 80 or 95% of the lower Nyquist rate, and 120, 80 or 140 dB down from it",
          {{"high", "Flat to 91%, and 120 dB down"},
           {"fast", "Flat to 80%, and 80 dB down"},
           {"best", "Flat to 95%, and 140 dB down"}}),
      Property::list(
          "column-method",
          "NAME[,NAME...]=METHOD: the method of these columns, or slerp for four, or degrees or radians"),
      ends_property(),
      Property::choice(
          "label", "Whether a bin has the time of its start or of its end",
          {{"start", "The time at which the bin starts"}, {"end", "The time at which the bin ends"}}),
      Property::choice(
          "duplicates",
          "How rows with equal times become one; auto is keep for bins, else mean, or first when live",
          kDuplicates),
      Property::integer("reorder", "Sort rows up to this many places out of order; -1 is 256, or 0 when live",
                        -1, -1, 100'000'000),
      Property::flag("dejitter",
                     "First replace the stamps by a straight line through them, for evenly sampled rows that "
                     "are stamped on arrival"),
      Property::text("wait",
                     "When live, the longest that a row waits for a late input or column; unset, three steps "
                     "of the slowest, and for an input its measured delay too"),
      Property::text("max-gap",
                     "Times inside a longer gap than this, such as 100ms, are missing; none bridges every "
                     "gap; unset, 10 usual steps"),
      Property::choice("gaps", "Whether rows that are wholly missing are kept",
                       {{"keep", "Give rows of missing cells in a gap"}, {"drop", "Give no rows in a gap"}}),
      Property::integer("max-fill", "The most output rows between two neighbouring input rows", 10'000'000, 1,
                        INT64_MAX),
  };
}

void set_method(const std::string& text, ResampleOptions& options) {
  options.is_method_auto = text == "auto";
  if (!options.is_method_auto && std::ranges::count(method_names(Use::resample), text) == 0)
    throw UsageError("`method` takes auto, {}, not '{}'", fmt::join(method_names(Use::resample), ", "), text);
  options.method = options.is_method_auto ? Method::linear : method_named(text);
}

void set_max_gap(const std::string& text, ResampleOptions& options) {
  options.limits_gaps = text.empty();
  options.max_gap =
      text.empty() || text == "none" ? std::nullopt : std::optional(parse_duration(text, "max-gap"));
}

ResampleOptions parse_resample_options(const Settings& settings) {
  ResampleOptions options;
  if (!settings.text("rate").empty()) options.target.rate = parse_rate(settings.text("rate"), "rate");
  if (const std::string& every = settings.text("every");
      !every.empty() && calendar_step(every).value_or(Calendar::Step()).months == 0)
    options.target.rate = 1 / parse_duration(every, "every");
  options.target.counts_from_first = settings.text("origin") == "first";
  set_method(settings.text("method"), options);
  options.finds_key = settings.text("by").empty();
  options.refuses_restarts = settings.integer("reorder") < 0;
  const std::string& quality = settings.text("quality");
  options.quality = quality == "high" ? Quality::high : (quality == "fast" ? Quality::fast : Quality::best);
  options.ends = ends_named(settings.text("ends"));
  options.labels_end = settings.text("label") == "end";
  if (settings.integer("reorder") >= 0) options.reorder = settings.integer("reorder");
  if (const auto rule = std::ranges::find(kDuplicates, settings.text("duplicates"), &Choice::name);
      rule != kDuplicates.begin()) {
    options.duplicates = static_cast<Duplicates>(rule - kDuplicates.begin() - 1);
  }
  options.dejitters = settings.flag("dejitter");
  if (const std::string& wait = settings.text("wait"); !wait.empty()) {
    options.wait = parse_signed_duration(wait, "wait");
    if (options.wait < 0) throw UsageError("`wait` takes a duration of zero or more, not '{}'", wait);
  }
  set_max_gap(settings.text("max-gap"), options);
  options.drops_missing = settings.text("gaps") == "drop";
  options.max_fill = settings.integer("max-fill");

  check_column_choices(settings.text("column-method"));
  if (options.duplicates == Duplicates::keep && !is_bin(options.method) &&
      settings.text("column-method").empty()) {
    throw UsageError("`duplicates=keep` is for bins, such as `method=mean`");
  }
  return options;
}

void fit_resample_options(const Settings& settings, const Schema& input, ResampleOptions& options) {
  options.column_methods = parse_column_choices(settings.text("column-method"), input);
  Target& target = options.target;
  fit_step(settings, input, target);
  if (!settings.text("start").empty()) target.start = parse_time_bound(settings.text("start"), input);
  if (!settings.text("end").empty()) target.end = parse_time_bound(settings.text("end"), input);
  if (target.start && target.end && *target.end <= *target.start) {
    throw UsageError("`end={}` is not after `start={}`", settings.text("end"), settings.text("start"));
  }
}

}  // namespace sig
