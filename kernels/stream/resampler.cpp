#include "kernels/stream/resampler.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig {

Resampler::Resampler(const StreamContext& context, const Format& input, const ResampleOptions& options)
    : reporter_(context.reporter),
      is_live_(context.is_live),
      input_(input),
      output_(input),
      options_(options),
      rules_{{options.method, options.ends, Outside::missing, input.type.parts}, input.columns},
      timetable_(input, options.target),
      delivery_(context, input.type, options.output_type.value_or(input.type), ""),
      window_(input, [&output = context.output](size_t size) { return output.allocate(size); }),
      reach_(input,
             reach_of(options.method,
                      compute_scalar(input.type.scalar, options.output_type.value_or(input.type).scalar)),
             rules_.longest_step) {
  output_.type = options.output_type.value_or(input.type);
  if (input.timing != Timing::stamped && (1 / timetable_.step()).floor() > options.max_fill) {
    throw Error("{} output rows between two input rows are past the limit of {}; --max-fill raises it",
                (1 / timetable_.step()).to_double(), options.max_fill);
  }
}

void Resampler::start(int64_t knot) {
  if (timetable_.start(knot) || !has_format_) {
    timetable_.describe(output_);
    delivery_.set_format(output_);
    has_format_ = true;
  }
  next_ = timetable_.clock().first_from(knot);
  steps_.restart();
  has_rows_in_ = true;
}

void Resampler::feed(const Rows& rows) {
  if (rows.count == 0) return;
  const auto times = rows.times.as<const int64_t>();
  if (window_.size() == 0) start(times.empty() ? rows.offset : times.front());
  check_steps(rows);
  steps_.add(times);
  window_.append(rows);
  unused_rows_ += rows.count;
  if (!is_worth_a_job()) {
    window_.keep_from(0);
    return;
  }
  unused_rows_ = 0;
  // On a knot, the other methods need nothing after it.
  const int64_t limit = window_.knots()[reach_.farthest(window_, window_.size() - 1, -1)];
  const Clock& clock = timetable_.clock();
  emit_until(options_.method == Method::spline ? clock.first_from(limit) : clock.first_after(limit));
  window_.keep_from(reach_.farthest(window_, row_of(next_), -1));
}

void Resampler::check_steps(const Rows& rows) const {
  const auto times = rows.times.as<const int64_t>();
  const Int128 longest = std::min<Int128>((timetable_.step() * options_.max_fill).floor(), INT64_MAX / 2);
  const auto check = [&](int64_t before, int64_t knot, int64_t row) {
    if (knot <= before)
      throw Error("{}: its time is not after that of the row before it", rows.describe(row));
    if (Int128{knot} - before <= longest) return;
    const Rational fill = (Int128{knot} - before) / timetable_.step();
    if (fill.ceil() - 1 <= options_.max_fill && Int128{knot} - before <= INT64_MAX / 2) return;
    throw Error(
        "{}: the jump in time before it takes {:.0f} output rows, past the limit of {}; mend the time, or "
        "raise --max-fill",
        rows.describe(row), fill.to_double(), options_.max_fill);
  };
  if (window_.size() > 0) check(window_.last_knot(), times.empty() ? rows.offset : times.front(), 0);
  for (int64_t row = 1; row < std::ssize(times); ++row) check(times[row - 1], times[row], row);
}

// A job reads its whole window. Where that is large and few of its rows are new, the work would grow with the
// square of the window, so more rows are gathered first.
bool Resampler::is_worth_a_job() const {
  const bool is_small = window_.size() * window_.row_bytes() <= 1 << 20;
  const bool is_method_alone = is_live_ && window_.size() <= int64_t{4} * reach_.samples();
  return is_small || is_method_alone || 2 * unused_rows_ >= window_.size();
}

int64_t Resampler::row_of(int64_t output_row) const {
  return window_.row_at(timetable_.clock().from(output_row).whole);
}

void Resampler::emit_until(int64_t end) {
  // A long window, held for a column's missing cells, takes few and large jobs: each may read all of it.
  const auto most = std::max<int64_t>(rows_per_job(output_.row_bytes()), window_.size() / 8);
  while (next_ < end) {
    const Progression queries = timetable_.clock().from(next_);
    const int64_t first_row = window_.row_at(queries.whole);
    const int64_t far_row = first_row + std::max(rows_per_job(input_.row_bytes()), window_.size() / 8);
    int64_t stop = std::min(end, next_ + most);
    if (far_row < window_.size())
      stop = std::min(stop, timetable_.clock().first_after(window_.knots()[far_row]));

    const int64_t low = reach_.farthest(window_, first_row, -1);
    const int64_t high = reach_.farthest(window_, std::min(row_of(stop - 1) + 1, window_.size() - 1), 1) + 1;
    Rows rows;
    rows.count = stop - next_;
    rows.offset = next_;
    if (input_.carried_columns() > 0) {
      auto cells = std::make_shared<TextCells>();
      Progression at = queries;
      for (int64_t j = 0; j < rows.count; ++j, at.advance())
        window_.copy_carried(window_.row_at(at.whole), *cells);
      rows.carried = cells;
    }
    delivery_.submit(
        ResampleTask{rules_, high - low, window_.times(low, high), window_.knots()[low], queries, rows.count},
        window_.values(low, high), rows);
    next_ = stop;
    has_rows_out_ = true;
  }
}

void Resampler::flush() {
  if (!std::exchange(has_format_, true)) {
    timetable_.describe(output_);
    delivery_.set_format(output_);
  }
  if (window_.size() == 0) return;
  // A regular row spans a step.
  const Int128 last = window_.last_knot();
  const Clock& clock = timetable_.clock();
  emit_until(input_.timing == Timing::stamped ? clock.first_after(last) : clock.first_from(last + 1));
  reset();
}

void Resampler::reset() {
  window_.clear();
  unused_rows_ = 0;
}

std::optional<double> Resampler::usual_seconds() const {
  const auto step = input_.timing == Timing::stamped ? steps_.usual() : 1.0;
  const auto& unit = timetable_.knot_seconds();
  return step && unit ? std::optional(*step * unit->to_double()) : std::nullopt;
}

double Resampler::look_ahead() const { return reach_.samples() * usual_seconds().value_or(0); }

std::optional<Rational> Resampler::ratio() const {
  return input_.timing == Timing::stamped ? std::nullopt : std::optional(1 / timetable_.step());
}

void Resampler::report() {
  if (has_rows_in_ && !has_rows_out_) {
    reporter_.warn("no output time lies within the rows' times; --origin first starts at the first row");
  }
  delivery_.report();
  if (const auto step = usual_seconds()) {
    reporter_.summarize(fmt::format("{:.6g} Hz to {:.6g} Hz", 1 / *step, output_.rate.to_double()));
  }
  reporter_.summarize(fmt::format("method {}", name_of(options_.method)));
}

}  // namespace sig
