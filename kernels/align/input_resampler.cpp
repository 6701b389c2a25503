#include "kernels/align/input_resampler.h"

namespace sig {

InputResampler::InputResampler(const StreamContext& context, const Schema& input, ResampleOptions options,
                               const std::optional<Rational>& zero, Callbacks callbacks)
    : InlineOutput(context.output),
      context_{*this, context.reporter, context.is_live},
      input_(working_schema(input, options)),
      options_(std::move(options)),
      callbacks_(std::move(callbacks)),
      zero_(zero) {
  options_.pads = false;
  Target& target = options_.target;
  target.counts_from_first = !zero;
  if (zero) target.zero = KnotAxis(input).knot_at(*zero);
  if (target.rate) step_ = 1 / (*target.rate * input.time.tick());
  build(nullptr);
}

void InputResampler::build(const Rows* first_rows) {
  core_ = std::make_unique<ResampleCore>(context_, input_, options_, first_rows);
  if (options_.target.times) watermark_ = std::make_unique<WatermarkBuffer>(input_, *core_);
  OrderedSink& self = *this;
  orderer_ = std::make_unique<RowOrderer>(context_, input_, core_->order_options(), self);
}

OrderedSink& InputResampler::sink() const {
  if (watermark_) return *watermark_;
  return *core_;
}

int64_t InputResampler::rows_for_job(const Rows& rows) const {
  if (!step_) return rows.count;
  const auto outputs = static_cast<double>(rows_per_job(input_.columns * 2 * sizeof(double)));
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
  // The first row may show a quaternion, which changes the columns' methods.
  if (!std::exchange(has_rows_, true)) build(&rows);
  orderer_->feed(rows);
}

void InputResampler::feed(const Rows& rows, bool more_follows) {
  if (!zero_) zero_ = time_of(input_, rows, 0);
  callbacks_.on_ordered(rows);
  sink().feed(rows, more_follows);
}

void InputResampler::set_schema(const Schema& schema) {
  if (step_ && zero_) shift_ = to_int64(((schema.time.origin - *zero_) / *step_).round());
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
  const int64_t settled = awaits_start ? options_.target.times->end() : core_->settled();
  const auto [first, end] = output_times.wanted(first_row.value_or(settled), settled);
  return Coverage{first + shift_, end + shift_, first_row.has_value(), output_times.is_over_at(settled)};
}

bool InputResampler::awaits_times(int64_t settled) const {
  const TimeList* list = options_.target.times.get();
  if (list == nullptr || !list->is_open()) return false;
  // Before `start` the list is empty, and only its horizon moves.
  const auto knot = core_->last_knot();
  return is_held_back() || (settled >= list->end() && knot && !core_->output_times().is_known_to(*knot));
}

void InputResampler::count(Stats& stats) const {
  orderer_->count(stats);
  if (watermark_) stats.gaps += watermark_->gaps();
  core_->count(stats);
}

void InputResampler::report(bool is_end) {
  core_->warn_of_methods();
  orderer_->report(is_end);
  core_->warn(is_end);
  if (is_end) core_->summarize(orderer_->fitted_step());
}

}  // namespace sig
