// sigresample gives the columns at a new rate.
//
//   gst-launch-1.0 filesrc location=imu.csv ! sigcsvparse ! sigresample rate=100 method=spline ! sigcsvenc !
//   fdsink

#include "elements/core/caps.h"
#include "elements/core/transform.h"
#include "elements/kinds.h"
#include "elements/method_properties.h"
#include "kernels/base/error.h"
#include "kernels/stream/resampler.h"

namespace sig {
namespace {

Method method_of(const Settings& settings) {
  return settings.text("method") == "auto" ? Method::linear : method_named(settings.text("method"));
}

Target parse_target(const Settings& settings) {
  const std::string& rate = settings.text("rate");
  const std::string& every = settings.text("every");
  const std::string& ratio = settings.text("ratio");
  if (static_cast<int>(!rate.empty()) + static_cast<int>(!every.empty()) + static_cast<int>(!ratio.empty()) >
      1) {
    throw UsageError("resample takes only one of --rate, --every and --ratio");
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

ResampleOptions parse_options(const Settings& settings) {
  ResampleOptions options;
  options.target = parse_target(settings);
  options.method = method_of(settings);
  options.ends = ends_named(settings.text("ends"));
  options.max_fill = settings.integer("max-fill");
  return options;
}

class Resample : public Transform {
 public:
  using Transform::Transform;

 private:
  void check_settings(const Settings& settings) override { parse_options(settings); }

  std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                      const StreamContext& context) override {
    ResampleOptions options = parse_options(settings);
    options.output_type = output_type(settings, input);
    Target& target = options.target;
    if (!target.rate && !target.ratio) {
      const auto own_rate = input.timing == Timing::regular ? std::optional(input.rate) : std::nullopt;
      target.rate = rate_for(downstream_caps().get(), own_rate);
      if (!target.rate)
        throw UsageError(
            "resample needs a target: --rate, --every, --ratio, or a rate in the caps downstream");
    }
    return std::make_unique<Resampler>(context, input, options);
  }

  [[nodiscard]] std::optional<Method> method(const Settings& settings,
                                             const Format& /*input*/) const override {
    return method_of(settings);
  }
  [[nodiscard]] std::optional<Purpose> purpose() const override { return Purpose::resample; }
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
      Property::text("ratio", "P/Q: P rows out for Q in, for rows without stamps"),
      Property::choice("origin",
                       "Output times are multiples of the step, counted from zero or from the first row",
                       {"zero", "first"}),
      method_property("linear", method_names()),
      ends_property(),
      Property::integer("max-fill", "The most output rows between two neighbouring input rows", 10'000'000, 1,
                        G_MAXINT64),
  };
  kind.make = make_transform<Resample>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
