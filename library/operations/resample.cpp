#include "library/operations/resample.h"

#include <algorithm>

#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/resample/resampler.h"
#include "library/options/resample_settings.h"

namespace sig {
namespace {

Method method_of(const Settings& settings, Timing timing) {
  if (settings.text("method") != "auto") return method_named(settings.text("method"));
  return timing != Timing::stamped && settings.text("like").empty() ? Method::sinc : Method::linear;
}

ResampleOptions parse_options(const Settings& settings, Timing timing) {
  const std::string& ratio = settings.text("ratio");
  if (std::ranges::count(
          std::array{settings.text("rate"), settings.text("every"), ratio, settings.text("like")}, "") < 3) {
    throw UsageError("resample takes only one of `rate`, `every`, `like` and `ratio`");
  }
  ResampleOptions options = parse_resample_options(settings, method_of(settings, timing));
  if (!ratio.empty()) {
    options.target.ratio = parse_rational(ratio);
    if (options.target.ratio.value_or(0) <= 0)
      throw UsageError("`ratio` takes P/Q above zero, such as 2/5, not '{}'", ratio);
  }
  if ((is_bin(options.method) || options.method == Method::sinc) && !settings.text("like").empty()) {
    throw UsageError("`method={}` needs an even output rate; give `rate` or `every`, not `like`",
                     name_of(options.method));
  }
  return options;
}

// The times of a file, sorted, in the ticks of `input`.
std::shared_ptr<const TimeList> load_times(const std::string& path, const Schema& input, Reporter& reporter) {
  auto times = std::make_shared<std::vector<int64_t>>();
  scan_times(path, input, reporter, [&](const Schema& schema, const Rows& rows) {
    if (schema.time.timing == Timing::none) throw Error("`like` needs a table with a time column");
    const Rational scale = schema.time.tick() / input.time.tick();
    for (int64_t row = 0; row < rows.count; ++row)
      times->push_back(to_int64((time_of(schema, rows, row) * scale).round()));
  });
  if (!std::ranges::is_sorted(*times)) {
    reporter.warn(Code::repaired, in_source(path), "the times of `like` are out of order, and were sorted");
    std::ranges::sort(*times);
  }
  return std::make_shared<TimeList>(
      Bytes{times, reinterpret_cast<std::byte*>(times->data()), times->size() * sizeof(int64_t)});
}

}  // namespace

std::vector<Property> ResampleOperation::properties() {
  std::vector<Property> all = {
      Property::text("like", "Take the times of this table as the new ones"),
      Property::text("ratio", "P/Q: P rows out for Q in, for rows without stamps"),
  };
  std::ranges::move(resample_properties("sinc for regular rows and audio, otherwise linear"),
                    std::back_inserter(all));
  return all;
}

void ResampleOperation::check(const Settings& settings) const { parse_options(settings, Timing::stamped); }

std::optional<RowCost> ResampleOperation::prepare(const Settings& settings, const Schema& input,
                                                  Reporter& /*reporter*/) {
  return row_cost(Use::resample, method_of(settings, input.time.timing), input.type, input.columns);
}

std::unique_ptr<Stream> ResampleOperation::make_stream(const Settings& settings, const Schema& input,
                                                       const StreamContext& context) {
  ResampleOptions options = parse_options(settings, input.time.timing);
  options.output_type = caller().output_type(input.type);
  Target& target = options.target;
  fit_resample_options(settings, input, options);
  if (!settings.text("like").empty()) {
    target.times = load_times(settings.text("like"), input, context.reporter);
  } else if (!target.rate && !target.ratio) {
    target.rate = caller().preferred_rate(input);
    if (!target.rate)
      throw UsageError(
          "resample needs a target: `rate`, `every`, `like`, `ratio`, or a rate in the caps downstream");
  }
  return std::make_unique<Resampler>(context, input, options);
}

}  // namespace sig
