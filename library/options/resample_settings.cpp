#include "library/options/resample_settings.h"

#include <algorithm>

#include "formats/table/time_bound.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "library/options/column_choices.h"
#include "library/options/method_properties.h"

namespace sig {
namespace {

// After "auto", in the order of Duplicates.
const std::vector<std::string> kDuplicates = {"auto", "mean", "first", "last", "error", "keep"};

}  // namespace

std::vector<Property> resample_properties(const std::string& auto_method) {
  return {
      Property::text("rate", "The new rate in Hz, such as 100, 0.1, 48k or 30000/1001"),
      Property::text("every", "The new step, such as 10ms, 15min or 1d"),
      Property::choice("origin",
                       "Output times are multiples of the step, counted from zero or from the first row",
                       {"zero", "first"}),
      Property::text("start",
                     "Keep the output rows from this time on: a date, or a number in the input's unit"),
      Property::text("end", "Keep the output rows before this time"),
      method_property(auto_method, method_names(Use::resample)),
      Property::choice(
          "quality",
          "Of sinc: flat to 91, 80 or 95% of the lower Nyquist rate, and 120, 80 or 140 dB down from it",
          {"high", "fast", "best"}),
      Property::list(
          "column-method",
          "NAME[,NAME...]=METHOD: the method of these columns, or slerp for four, or degrees or radians"),
      ends_property(),
      Property::choice("label", "Whether a bin has the time of its start or of its end", {"start", "end"}),
      Property::choice(
          "duplicates",
          "How rows with equal times become one; keep is for bins; auto is mean, or first when live",
          kDuplicates),
      Property::integer("reorder", "Sort rows up to this many places out of order; -1 is 256, or 0 when live",
                        -1, -1, 100'000'000),
      Property::flag("dejitter",
                     "First replace the stamps by a straight line through them, for evenly sampled rows that "
                     "are stamped on arrival"),
      Property::text("wait",
                     "When live, the longest that a row waits for a late input or column; unset, three steps "
                     "of the slowest, and for an input its measured delay too"),
      Property::text("max-gap", "Times inside a longer gap than this, such as 100ms, are missing"),
      Property::choice("gaps", "Whether rows that are wholly missing are kept", {"keep", "drop"}),
      Property::integer("max-fill", "The most output rows between two neighbouring input rows", 10'000'000, 1,
                        INT64_MAX),
  };
}

ResampleOptions parse_resample_options(const Settings& settings, Method method) {
  ResampleOptions options;
  if (!settings.text("rate").empty()) options.target.rate = parse_rate(settings.text("rate"), "rate");
  if (!settings.text("every").empty())
    options.target.rate = 1 / parse_duration(settings.text("every"), "every");
  options.target.counts_from_first = settings.text("origin") == "first";
  options.method = method;
  const std::string& quality = settings.text("quality");
  options.quality = quality == "high" ? Quality::high : (quality == "fast" ? Quality::fast : Quality::best);
  options.ends = ends_named(settings.text("ends"));
  options.labels_end = settings.text("label") == "end";
  if (settings.integer("reorder") >= 0) options.reorder = settings.integer("reorder");
  if (const auto rule = std::ranges::find(kDuplicates, settings.text("duplicates"));
      rule != kDuplicates.begin()) {
    options.duplicates = static_cast<Duplicates>(rule - kDuplicates.begin() - 1);
  }
  options.dejitters = settings.flag("dejitter");
  if (const std::string& wait = settings.text("wait"); !wait.empty()) {
    options.wait = parse_signed_duration(wait, "wait");
    if (options.wait < 0) throw UsageError("`wait` takes a duration of zero or more, not '{}'", wait);
  }
  if (!settings.text("max-gap").empty())
    options.max_gap = parse_duration(settings.text("max-gap"), "max-gap");
  options.drops_missing = settings.text("gaps") == "drop";
  options.max_fill = settings.integer("max-fill");

  check_column_choices(settings.text("column-method"));
  if (options.duplicates == Duplicates::keep && !is_bin(options.method) &&
      settings.text("column-method").empty()) {
    throw UsageError("`duplicates=keep` is for `method=mean`, sum, min and max");
  }
  return options;
}

void fit_resample_options(const Settings& settings, const Schema& input, ResampleOptions& options) {
  options.column_methods = parse_column_choices(settings.text("column-method"), input);
  Target& target = options.target;
  if (!settings.text("start").empty()) target.start = parse_time_bound(settings.text("start"), input);
  if (!settings.text("end").empty()) target.end = parse_time_bound(settings.text("end"), input);
  if (target.start && target.end && *target.end <= *target.start) {
    throw UsageError("`end={}` is not after `start={}`", settings.text("end"), settings.text("start"));
  }
}

}  // namespace sig
