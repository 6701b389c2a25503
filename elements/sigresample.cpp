// sigresample gives the columns at a new rate.
//
//   gst-launch-1.0 filesrc location=imu.csv ! sigcsvparse ! sigresample rate=100 method=spline ! sigcsvenc !
//   fdsink

#include "elements/column_choices.h"
#include "elements/core/transform.h"
#include "elements/formats/csv/time_bound.h"
#include "elements/formats/load.h"
#include "elements/kinds.h"
#include "elements/method_properties.h"
#include "kernels/base/error.h"
#include "kernels/stream/resampler.h"

namespace sig {
namespace {

// After "auto", in the order of Duplicates.
const std::vector<std::string> kDuplicates = {"auto", "mean", "first", "last", "error", "keep"};

Method method_of(const Settings& settings, Timing timing) {
  if (settings.text("method") != "auto") return method_named(settings.text("method"));
  return timing != Timing::stamped && settings.text("like").empty() ? Method::sinc : Method::linear;
}

Target parse_target(const Settings& settings) {
  const std::string& rate = settings.text("rate");
  const std::string& every = settings.text("every");
  const std::string& ratio = settings.text("ratio");
  if (std::ranges::count(std::array{rate, every, ratio, settings.text("like")}, "") < 3) {
    throw UsageError("resample takes only one of --rate, --every, --like and --ratio");
  }
  Target target;
  target.counts_from_first = settings.text("origin") == "first";
  if (!rate.empty()) target.rate = parse_rate(rate, "rate");
  if (!every.empty()) target.rate = 1 / parse_duration(every, "every");
  if (!ratio.empty()) {
    target.ratio = parse_rational(ratio);
    if (!target.ratio || *target.ratio <= 0)
      throw UsageError("--ratio takes P/Q above zero, such as 2/5, not '{}'", ratio);
  }
  return target;
}

ResampleOptions parse_options(const Settings& settings, Timing timing) {
  ResampleOptions options;
  options.target = parse_target(settings);
  options.method = method_of(settings, timing);
  const std::string& quality = settings.text("quality");
  options.quality = quality == "high" ? Quality::high : (quality == "fast" ? Quality::fast : Quality::best);
  options.ends = ends_named(settings.text("ends"));
  options.labels_end = settings.text("label") == "end";
  if (settings.integer("reorder") >= 0) options.reorder = settings.integer("reorder");
  if (const auto rule = std::ranges::find(kDuplicates, settings.text("duplicates"));
      rule != kDuplicates.begin()) {
    options.duplicates = static_cast<Duplicates>(rule - kDuplicates.begin() - 1);
  }
  if (!settings.text("max-gap").empty())
    options.max_gap = parse_duration(settings.text("max-gap"), "max-gap");
  options.drops_missing = settings.text("gaps") == "drop";
  options.max_fill = settings.integer("max-fill");

  check_column_choices(settings.text("column-method"));
  if (options.duplicates == Duplicates::keep && !is_bin(options.method) &&
      settings.text("column-method").empty()) {
    throw UsageError("--duplicates keep is for --method mean, sum, min and max");
  }
  if ((is_bin(options.method) || options.method == Method::sinc) && !settings.text("like").empty()) {
    throw UsageError("--method {} needs an even output rate; give --rate or --every, not --like",
                     name_of(options.method));
  }
  return options;
}

// The times of a file, sorted, in the ticks of `input`.
Bytes load_times(const std::string& path, const Format& input, Reporter& reporter) {
  auto times = std::make_shared<std::vector<int64_t>>();
  scan_times(path, input, reporter, [&](const Format& format, const Rows& rows) {
    if (format.timing == Timing::none) throw Error("--like needs a table with a time column");
    const Rational scale = format.tick() / input.tick();
    for (int64_t row = 0; row < rows.count; ++row)
      times->push_back(to_int64((time_of(format, rows, row) * scale).round()));
  });
  if (!std::ranges::is_sorted(*times)) {
    reporter.warn(fmt::format("{}: the times of --like are out of order, and were sorted", path));
    std::ranges::sort(*times);
  }
  return {times, reinterpret_cast<std::byte*>(times->data()), times->size() * sizeof(int64_t)};
}

void set_bounds(const Settings& settings, const Format& input, Target& target) {
  if (!settings.text("start").empty()) target.start = parse_time_bound(settings.text("start"), input);
  if (!settings.text("end").empty()) target.end = parse_time_bound(settings.text("end"), input);
  if (target.start && target.end && *target.end <= *target.start) {
    throw UsageError("--end {} is not after --start {}", settings.text("end"), settings.text("start"));
  }
}

class Resample : public Transform {
 public:
  using Transform::Transform;

 private:
  void check_settings(const Settings& settings) override { parse_options(settings, Timing::stamped); }

  std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                      const StreamContext& context) override {
    ResampleOptions options = parse_options(settings, input.timing);
    options.output_type = output_type(settings, input);
    Target& target = options.target;
    options.column_methods = parse_column_choices(settings.text("column-method"), input);
    set_bounds(settings, input, target);
    if (!settings.text("like").empty()) {
      target.times = load_times(settings.text("like"), input, *this);
    } else if (!target.rate && !target.ratio) {
      target.rate = downstream_rate(input);
      if (!target.rate)
        throw UsageError(
            "resample needs a target: --rate, --every, --like, --ratio, or a rate in the caps downstream");
    }
    return std::make_unique<Resampler>(context, input, options);
  }

  [[nodiscard]] std::optional<Method> method(const Settings& settings, const Format& input) const override {
    return method_of(settings, input.timing);
  }
  [[nodiscard]] std::optional<Purpose> purpose() const override { return Purpose::resample; }
  [[nodiscard]] bool may_pass_through(const Settings& settings) const override {
    return settings.text("start").empty() && settings.text("end").empty();
  }
};

}  // namespace

ElementKind sigresample_kind() {
  ElementKind kind;
  kind.name = "sigresample";
  kind.title = "Signal resampler";
  kind.klass = "Filter/Converter";
  kind.description = "Gives the columns at a new rate";
  kind.properties = {
      Property::text("rate", "The new rate in Hz, such as 100, 0.1, 48k or 30000/1001"),
      Property::text("every", "The new step, such as 10ms, 15min or 1d"),
      Property::text("like", "Take the times of this table as the new ones"),
      Property::text("ratio", "P/Q: P rows out for Q in, for rows without stamps"),
      Property::choice("origin",
                       "Output times are multiples of the step, counted from zero or from the first row",
                       {"zero", "first"}),
      Property::text("start",
                     "Keep the output rows from this time on: a date, or a number in the input's unit"),
      Property::text("end", "Keep the output rows before this time"),
      method_property("sinc for regular rows and audio, otherwise linear", method_names(Use::resample)),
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
      Property::text("max-gap", "Times inside a longer gap than this, such as 100ms, are missing"),
      Property::choice("gaps", "Whether rows that are wholly missing are kept", {"keep", "drop"}),
      Property::integer("max-fill", "The most output rows between two neighbouring input rows", 10'000'000, 1,
                        G_MAXINT64),
  };
  kind.sink_caps = kind.source_caps = rows_or_plain_audio();
  kind.make = make_transform<Resample>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
