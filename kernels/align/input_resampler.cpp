#include "kernels/align/input_resampler.h"

namespace sig {

namespace {

ResampleOptions on_grid(const Schema& input, ResampleOptions options, const std::optional<Rational>& zero) {
  options.pads = false;
  options.target.counts_from_first = !zero;
  if (zero) options.target.zero = KnotAxis(input).knot_at(*zero);
  return options;
}

}  // namespace

InputResampler::InputResampler(const StreamContext& context, const Schema& input, ResampleOptions options,
                               const std::optional<Rational>& zero, Callbacks callbacks)
    : InlineOutput(context.output),
      context_{*this, context.reporter, context.is_live},
      decider_(context_, input, on_grid(input, std::move(options), zero)),
      callbacks_(std::move(callbacks)),
      zero_(zero) {
  if (const auto& rate = decider_.options().target.rate) step_ = 1 / (*rate * input.time.tick());
  build();
}

ResampleCore& InputResampler::build() {
  core_ = std::make_unique<ResampleCore>(context_, schema(), decider_.options());
  if (list() != nullptr) watermark_ = std::make_unique<WatermarkBuffer>(schema(), *core_);
  OrderedSink& self = *this;
  orderer_ = std::make_unique<RowOrderer>(context_, schema(), core_->order_options(), self);
  return *core_;
}

void InputResampler::decide_now() {
  if (is_deciding()) first_rows_ = decider_.settle([this]() -> ResampleCore& { return build(); });
}

OrderedSink& InputResampler::sink() const {
  if (watermark_) return *watermark_;
  return *core_;
}

int64_t InputResampler::rows_for_job(const Rows& rows) const {
  if (!step_ || !decider_.is_settled()) return rows.count;
  const auto outputs = static_cast<double>(rows_per_job(schema().columns * 2 * sizeof(double)));
  const double knots = outputs * (*step_ / core_->output_times().knots().ticks).to_double();
  const auto is_near = [&](int64_t row) {
    return static_cast<double>(rows.knot(row)) - static_cast<double>(rows.knot(0)) < knots;
  };
  if (is_near(rows.count - 1)) return rows.count;
  int64_t count = 1;
  while (is_near(count)) ++count;
  return count;
}

void InputResampler::feed(const Rows& rows) {
  if (decider_.is_settled()) {
    decider_.check(rows);
    orderer_->feed(rows);
  } else if (decider_.hold(rows)) {
    decide_now();
  }
}

void InputResampler::feed(const Rows& rows, bool more_follows) {
  if (!zero_) zero_ = time_of(schema(), rows, 0);
  callbacks_.on_ordered(rows);
  sink().feed(rows, more_follows);
}

void InputResampler::set_schema(const Schema& output) {
  if (step_ && zero_) shift_ = to_int64(((output.time.origin - *zero_) / *step_).round());
}

void InputResampler::take(Rows rows) {
  rows.offset += shift_;
  callbacks_.on_result(std::move(rows));
}

std::optional<InputResampler::Coverage> InputResampler::coverage() const {
  const std::optional<int64_t> first_row = core_->first_row();
  const bool awaits_start = is_held_back() && !core_->last_knot() && !core_->holds_rows();
  if (!first_row && !awaits_start) return std::nullopt;
  const OutputTimes& output_times = core_->output_times();
  const int64_t settled = awaits_start ? list()->end() : core_->settled();
  const auto [first, end] = output_times.wanted(first_row.value_or(settled), settled);
  return Coverage{first + shift_, end + shift_, first_row.has_value(), output_times.is_over_at(settled)};
}

bool InputResampler::awaits_times(int64_t settled) const {
  if (list() == nullptr || !list()->is_open()) return false;
  // Before `start` the list is empty, and only its horizon moves.
  const auto knot = core_->last_knot();
  return is_held_back() || (settled >= list()->end() && knot && !core_->output_times().is_known_to(*knot));
}

void InputResampler::count(Stats& stats) const {
  orderer_->count(stats);
  if (watermark_) stats.gaps += watermark_->gaps();
  core_->count(stats);
}

void InputResampler::report(bool is_end) {
  decider_.warn();
  orderer_->report(is_end);
  core_->warn(is_end);
  if (is_end) core_->summarize(orderer_->fitted_step());
}

}  // namespace sig
