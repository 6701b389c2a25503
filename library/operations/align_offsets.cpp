#include "library/operations/align_offsets.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "formats/load.h"
#include "kernels/align/offset/match.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "library/operations/align.h"
#include "library/options/column_choices.h"

namespace sig {
namespace {

// The signal to match, as one column of f64: the value of one real column, or else the length of the vector.
Rows motion_of(const Schema& schema, const Rows& rows, std::span<const int64_t> columns) {
  Rows motion;
  motion.count = rows.count;
  motion.offset = rows.offset;
  motion.times = rows.times;
  motion.lines = rows.lines;
  motion.values = allocate_bytes(rows.count * sizeof(double));
  const int parts = schema.type.parts;
  with_scalar(schema.type.scalar, [&]<class T>(T) {
    const T* row = rows.values.as<const T>().data();
    for (double& value : motion.values.as<double>()) {
      value = static_cast<double>(row[columns.front() * parts]);
      for (size_t i = 1; i < columns.size() * parts; ++i)
        value = std::hypot(value, static_cast<double>(row[columns[i / parts] * parts + i % parts]));
      if (std::isinf(value)) value = NAN;
      row += schema.columns * parts;
    }
  });
  return motion;
}

// The first samples of a signal, which show its step and its range.
class FirstSamples {
 public:
  void add(const Schema& schema, const Rows& rows) {
    for (int64_t row = 0; row < rows.count && !is_full(); ++row) {
      if (std::isnan(rows.values.as<const double>()[row])) continue;
      values_.push_back(rows.values.as<const double>()[row]);
      if (!first_) first_ = time_of(schema, rows, row);
      seconds_.push_back(((time_of(schema, rows, row) - *first_) * schema.time.tick()).to_double());
    }
  }
  [[nodiscard]] bool is_empty() const { return values_.empty(); }
  [[nodiscard]] bool is_full() const { return values_.size() == 4096; }

  // The median of the mean steps of eight parts, which neither bursts nor a gap mislead. 0 if it is unknown.
  [[nodiscard]] double step() const {
    constexpr size_t kParts = 8;
    if (seconds_.size() <= kParts) return 0;
    const size_t length = (seconds_.size() - 1) / kParts;
    std::vector<double> steps(kParts);
    for (size_t i = 0; i < kParts; ++i)
      steps[i] = std::abs(seconds_[(i + 1) * length] - seconds_[i * length]) / static_cast<double>(length);
    return median_of(std::move(steps));
  }
  // A bias and a scale that bring the values near 1, where floats hold them well.
  [[nodiscard]] std::pair<double, double> level() const {
    const double bias = median_of(values_);
    const auto [least, most] = std::ranges::minmax(values_);
    return {bias, most > least ? most - least : 1};
  }

 private:
  static double median_of(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  }

  std::optional<Rational> first_;
  std::vector<double> seconds_;
  std::vector<double> values_;
};

// Writes regular rows to a trace.
class TraceSink final : public RowSink {
 public:
  TraceSink(Trace& trace, Rational& start, std::pair<double, double> level)
      : trace_(trace), start_(start), level_(std::move(level)) {}

  void set_schema(const Schema& schema) override { time_ = schema.time; }
  void push(Rows rows) override {
    if (!first_row_) start_ = time_.origin * time_.tick() + rows.offset / time_.rate;
    first_row_ = first_row_.value_or(rows.offset);
    std::vector<double> values(rows.count);
    std::ranges::transform(rows.values.as<const double>(), values.begin(),
                           [&](double value) { return (value - level_.first) / level_.second; });
    trace_.add(rows.offset - *first_row_, values);
  }

 private:
  Trace& trace_;
  Rational& start_;
  std::pair<double, double> level_;
  TimeAxis time_;
  std::optional<int64_t> first_row_;
};

// The rows are put in order as the job will do it, and interpolated to a rate of 2 to the power of `octave`.
AlignOptions trace_options(const Settings& job, int octave) {
  const ResampleOptions asked = parse_align_options(job).resample;
  AlignOptions options;
  ResampleOptions& own = options.resample;
  const Rational power = Int128{1} << std::abs(octave);
  own.target.rate = octave >= 0 ? power : 1 / power;
  own.reorder = asked.reorder;
  own.refuses_restarts = asked.refuses_restarts;
  own.dejitters = asked.dejitters;
  own.limits_gaps = own.drops_missing = true;
  return options;
}

// Rounds to a power of ten that is at most a thousandth of `step`, and writes that with no exponent.
std::string offset_text(const Rational& seconds, double step) {
  const int digits = std::clamp(3 - static_cast<int>(std::floor(std::log10(step))), 1, 18);
  const Int128 unit = Rational::power_of_ten(digits).num();
  const Int128 count = (seconds * unit).round();
  const Int128 size = std::max(count, -count);
  return fmt::format("{}{}.{:0{}}s", count < 0 ? "-" : "", size / unit, static_cast<int64_t>(size % unit),
                     digits);
}

// To a ten-thousandth of `step` or better.
Rational to_rational(double seconds, double step) {
  const Rational unit = Rational::power_of_ten(static_cast<int>(std::floor(std::log10(step))) - 4);
  return static_cast<Int128>(std::round(seconds / unit.to_double())) * unit;
}

// `base` is what a shift of 0 comes to as an offset.
Message why_unclear(const Match& match, const Rational& base, double step) {
  const auto offset = [&](double shift) { return offset_text(base + to_rational(shift, step), step * 100); };
  if (match.verdict == Match::Verdict::ambiguous) {
    return Message("offsets of {} and {} fit about equally well, as they do where a motion repeats",
                   offset(match.shift), offset(match.rival_shift));
  }
  if (match.verdict == Match::Verdict::flat) return Message("one of them covers too few steps of the other");
  return Message("the best fit, with a correlation of {:.2f}, may be chance", match.correlation);
}

}  // namespace

Property offset_from_property() {
  return Property::text(
      kOffsetFrom,
      "Find the time offsets from the column COL of input N, which saw the same motion as that of "
      "another input; the first such input keeps its times (may be repeated)");
}

OffsetFinder::OffsetFinder(Settings job, size_t inputs, std::function<void()> check_interrupt)
    : job_(std::move(job)), check_interrupt_(std::move(check_interrupt)) {
  if (inputs < 2)
    throw UsageError(
        "`offset-from` needs a column of two or more inputs, as in `offset-from=1=gyro` and "
        "`offset-from=2=turn`");
}

void OffsetFinder::read(const Input& input, const Schema& schema,
                        const std::function<std::optional<Rows>()>& next) {
  with_source(input.name, [&] {
    const std::vector<int64_t> columns = parse_numeric_columns(input.columns, schema, kOffsetFrom);
    if (schema.time.timing == Timing::none)
      throw Error(
          "the rows have no times; give their rate with `input-rate`, or a table's time column with `time`");
    Schema single;
    single.type = {Scalar::f64};
    single.time = schema.time;
    single.is_text = schema.is_text;
    const auto next_motion = [&]() -> std::optional<Rows> {
      check_interrupt_();
      const std::optional<Rows> rows = next();
      return rows ? std::optional(motion_of(schema, *rows, columns)) : std::nullopt;
    };
    FirstSamples first;
    std::deque<Rows> held;
    bool has_ended = false;
    while (!has_ended && !first.is_full() && held.size() < 64) {
      const std::optional<Rows> rows = next_motion();
      has_ended = !rows;
      if (rows) first.add(single, *rows);
      if (rows && !first.is_empty()) held.push_back(*rows);
    }
    if (!(first.step() > 0))
      throw Error("'{}' has too few values at different times to find an offset from", input.columns);

    // 1.5 to 3 samples for each step keep the interpolation from shifting the signal.
    const int octave = static_cast<int>(std::ceil(std::log2(1.5 / first.step())));
    Motion motion{input, Trace(std::ldexp(1, -octave)), 0};
    TraceSink sink(motion.trace, motion.start, first.level());
    const std::unique_ptr<Backend> backend = make_cpu_backend(1);
    DirectOutput output(*backend, sink);
    HeldWarnings unheard;  // The job gives them again.
    Aligner aligner({output, unheard}, {{single, input.name, "", 0}}, trace_options(job_, octave), 0);
    for (; !held.empty(); held.pop_front()) aligner.feed(0, held.front(), 0);
    while (const auto rows = has_ended ? std::nullopt : next_motion()) aligner.feed(0, *rows, 0);
    aligner.end(0);
    motions_.push_back(std::move(motion));
  });
}

void OffsetFinder::read_file(const Input& input, const FileFormat& format, Settings settings) {
  with_source(input.name, [&] {
    // The column need not be in the result.
    if (settings.has("select") && !settings.text("select").empty())
      settings.set("select", settings.text("select") + ";" + input.columns);
    HeldWarnings unheard;
    const auto reader = open_file(input.name, format, settings, {ReadHint::resample}, unheard);
    read(input, reader->open(), [&] { return reader->next(); });
  });
}

// An input that does not match the first may match another that does.
std::vector<OffsetFinder::Found> OffsetFinder::find(Reporter& reporter) const {
  const auto given = [](const Motion& motion) {
    return motion.input.time_offset.empty() ? 0
                                            : parse_signed_duration(motion.input.time_offset, "time-offset");
  };
  std::vector<std::pair<const Motion*, Rational>> placed = {{&motions_.front(), given(motions_.front())}};
  std::vector<const Motion*> open;
  for (size_t i = 1; i < motions_.size(); ++i) open.push_back(&motions_[i]);
  std::map<const Motion*, Message> reasons;
  std::vector<Found> found;
  for (size_t next = 0; next < placed.size(); ++next) {
    const Motion& known = *placed[next].first;
    const Rational known_start = known.start + placed[next].second;
    std::erase_if(open, [&](const Motion* motion) {
      check_interrupt_();
      const Match match = find_match(known.trace, motion->trace);
      const double step = std::min(known.trace.step(), motion->trace.step());
      if (match.verdict != Match::Verdict::clear) {
        reasons.emplace(motion, why_unclear(match, known_start - motion->start, step));
        return false;
      }
      const Rational offset = known_start - motion->start + to_rational(match.shift, step);
      const std::string text = offset_text(offset, step);
      placed.emplace_back(motion, offset);
      found.push_back({motion->input.place, text,
                       fmt::format("offset {}, at which '{}' fits '{}' of {} with a correlation of {:.3f}",
                                   text, motion->input.columns, known.input.columns, known.input.name,
                                   std::clamp(match.correlation, -1.0, 1.0))});
      if (!motion->input.time_offset.empty())
        reporter.warn(Code::left_out, in_source(motion->input.name),
                      "the offset that `offset-from` has found replaces its `time-offset`");
      return true;
    });
  }
  if (open.empty()) return found;
  const Motion& first = motions_.front();
  for (const Motion* motion : {&first, open.front()}) {
    if (has_motion(motion->trace)) continue;
    throw Error(in_source(motion->input.name),
                "'{}' has no motion to find an offset from: it is constant, a straight line or too short",
                motion->input.columns);
  }
  throw Error(in_source(open.front()->input.name),
              "'{}' has no clear match with '{}' of {}: {}; give `offset-from` columns of one quantity, or "
              "give `time-offset`",
              open.front()->input.columns, first.input.columns, first.input.name, reasons.at(open.front()));
}

}  // namespace sig
