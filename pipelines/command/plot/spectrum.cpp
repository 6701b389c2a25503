#include "pipelines/command/plot/spectrum.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/run/runner.h"
#include "kernels/series/resampler.h"
#include "kernels/times/steps.h"

namespace sig::command {

// Resamples stamped rows of f64, and leaves their gaps out.
class Spectra::EvenSteps : private RowSink {
 public:
  EvenSteps(const Schema& schema, const Rational& rate, std::function<void(const Rows&)> take)
      : take_(std::move(take)),
        runner_(make_cpu_backend(1), jobs_, *this, unheard_, schema, {}, [&](const StreamContext& context) {
          ResampleOptions options;
          options.target = {.rate = rate, .ratio = {}, .counts_from_first = true};
          options.method = Method::spline;
          options.limits_gaps = options.drops_missing = true;
          return std::make_unique<Resampler>(context, schema, options);
        }) {}

  Runner& runner() { return runner_; }

 private:
  void set_schema(const Schema& /*schema*/) override {}
  void push(Rows rows) override { take_(rows); }

  std::function<void(const Rows&)> take_;
  HeldWarnings unheard_;
  JobQueue jobs_;
  Runner runner_;
};

Spectra::Spectra(const Schema& schema, std::vector<int64_t> columns, std::optional<double> resolution)
    : input_(schema), columns_(std::move(columns)), resolution_(resolution) {
  if (schema.time.timing == Timing::regular) rate_ = schema.time.rate.to_double();
}

Spectra::~Spectra() = default;

void Spectra::add(const Rows& rows) {
  constexpr int64_t kRowsForRate = 4096;
  const int parts = input_.type.parts;
  Rows chosen;
  chosen.count = rows.count;
  chosen.offset = rows.offset;
  chosen.times = rows.times;
  chosen.lines = rows.lines;
  chosen.values = allocate_bytes(rows.count * columns_.size() * parts * sizeof(double));
  with_scalar(input_.type.scalar, [&]<class T>(T) {
    double* to = chosen.values.as<double>().data();
    for (int64_t row = 0; row < rows.count; ++row) {
      for (const int64_t column : columns_)
        to = std::copy_n(&rows.values.as<const T>()[(row * input_.columns + column) * parts], parts, to);
    }
  });
  if (input_.time.timing != Timing::stamped) return take_even(chosen);
  if (even_steps_) return even_steps_->runner().feed(chosen);
  held_.push_back(std::move(chosen));
  held_count_ += rows.count;
  if (held_count_ >= kRowsForRate) choose_rate();
}

// The step is the mean of all but the gaps, so the new times meet even stamps. In an evenly sampled stream,
// one lost row is a gap.
void Spectra::choose_rate() {
  std::vector<int64_t> steps;
  std::optional<int64_t> latest;
  for (const Rows& rows : held_) {
    for (const int64_t stamp : rows.times.as<const int64_t>()) {
      const Int128 step = Int128{stamp} - latest.value_or(stamp);
      if (step > 0 && step < INT64_MAX) steps.push_back(static_cast<int64_t>(step));
      latest = stamp;
    }
  }
  if (steps.empty()) throw Error("a spectrum needs rows at different times");
  const StepPattern pattern(steps);
  Int128 sum = 0;
  int64_t count = 0;
  for (const int64_t step : steps) {
    if (static_cast<double>(step) > (pattern.is_even ? 1.9 : 10) * pattern.usual) continue;
    sum += step;
    ++count;
  }
  const Rational ticks(sum, count);
  const Rational rate = 1 / (ticks * input_.time.tick());
  rate_ = rate.to_double();
  Schema stamped;
  stamped.type.parts = input_.type.parts;
  stamped.columns = std::ssize(columns_);
  stamped.time = {.timing = Timing::stamped, .tick_exp = input_.time.tick_exp};
  even_steps_ = std::make_unique<EvenSteps>(stamped, rate, [this](const Rows& rows) { take_even(rows); });
  knots_in_step_ = ticks.to_double();
  for (const Rows& rows : std::exchange(held_, {})) even_steps_->runner().feed(rows);
}

void Spectra::take_even(const Rows& rows) {
  const int parts = input_.type.parts;
  while (estimates_.size() < columns_.size())
    estimates_.emplace_back(parts, resolution_ ? std::optional(rate_ / *resolution_) : std::nullopt);
  const double knots_in_step = rows.times.size > 0 ? knots_in_step_ : 1;
  const double* values = rows.values.as<const double>().data();
  for (int64_t row = 0; row < rows.count; ++row) {
    const Int128 step =
        Int128{rows.knot(row)} - std::exchange(last_knot_, rows.knot(row)).value_or(rows.knot(row));
    const double lost = static_cast<double>(step) / knots_in_step - 1;
    for (Welch& estimate : estimates_) {
      if (lost >= 0.5) estimate.skip(std::round(lost));
      estimate.add({values[0], parts == 2 ? values[1] : 0});
      values += parts;
    }
  }
}

void Spectra::finish() {
  if (!held_.empty()) choose_rate();
  if (even_steps_) even_steps_->runner().finish();
  if (estimates_.empty()) throw Error("the rows have no values to take a spectrum of");
  for (Welch& estimate : estimates_) estimate.finish();
}

}  // namespace sig::command
