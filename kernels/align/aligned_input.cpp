#include "kernels/align/aligned_input.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig {
namespace {

constexpr size_t kMostResultBytes = 4 << 20;

// The resampler's memory for few rows is a whole block.
size_t result_bytes(const AlignedInput::Result& result) {
  return result.rows.values.size + result.text_bytes + 512;
}

}  // namespace

AlignedInput::AlignedInput(const StreamContext& context, InputDescription input, int tick_exp, double now)
    : context_(context),
      input_(std::move(input)),
      format_(input_.format),
      scale_(Rational::power_of_ten(format_.tick_exp - tick_exp)),
      born_(now),
      arrival_(now) {
  named([&] {
    if (format_.timing == Timing::none) {
      throw Error(
          "the rows have no times; give their rate with --input-rate, or a table's time column with --time");
    }
    format_.tick_exp = tick_exp;
    offset_ticks_ = to_int64((input_.time_offset / format_.tick()).round());
    if (format_.timing == Timing::regular)
      format_.origin = to_int64((format_.origin * scale_).round() + offset_ticks_);
  });
}

void AlignedInput::named(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    pending_ = {};
    if (std::exchange(is_ending_, true) || !resampler_) abandon();
    if (dynamic_cast<const UsageError*>(&error) != nullptr) throw;
    // With --strict a warning is thrown, which has the name already.
    if (std::string_view(error.what()).starts_with(input_.name + ": ")) throw;
    throw Error("{}: {}", input_.name, error.what());
  }
}

void AlignedInput::start(ResampleOptions options, const std::optional<Rational>& zero) {
  dejitters_ = options.dejitters && format_.timing == Timing::stamped;
  options.role = Role::aligned;
  Target& target = options.target;
  list_ = target.times;
  zero_ = zero;
  target.counts_from_first = !zero;
  if (zero)
    target.zero = format_.timing == Timing::regular ? (*zero - format_.origin) / format_.step() : *zero;
  if (target.rate) step_ = 1 / (*target.rate * format_.tick());
  options.on_ordered = [this, next = std::move(options.on_ordered)](const Rows& rows) {
    if (!zero_) zero_ = time_of(format_, rows, 0);
    if (next) next(rows);
  };
  named([&] {
    resampler_ =
        std::make_unique<Resampler>(StreamContext{*this, *this, input_.is_live}, format_, std::move(options));
  });
}

bool AlignedInput::is_full() const { return held_bytes_ >= kMostResultBytes && !is_unbounded_; }

bool AlignedInput::awaits_times() const {
  if (!list_ || !list_->is_open() || runs_ahead_) return false;
  // Before --start the list is empty, and only its horizon moves.
  return is_held_back() || (settled_ >= list_->end() && resampler_->is_past_horizon());
}

bool AlignedInput::wants_input() const {
  return !is_ending_ && (is_done_ || (resampler_ && pending_.count == 0 && !is_full() && !awaits_times()));
}

Rows AlignedInput::retimed(Rows rows) const {
  if (format_.timing != Timing::stamped || (scale_ == 1 && offset_ticks_ == 0)) return rows;
  const Bytes given = std::exchange(rows.times, allocate_bytes(rows.times.size));
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = given.as<const int64_t>()[row];
    const Int128 moved = (scale_.den() == 1 ? time * scale_.num() : (time * scale_).round()) + offset_ticks_;
    if (moved != static_cast<int64_t>(moved)) {
      throw Error(
          "{}: the time does not fit 64 bits in ticks of {}; --time-offset can bring it nearer to zero",
          rows.describe(row), describe_seconds(format_.tick().to_double()));
    }
    rows.times.as<int64_t>()[row] = static_cast<int64_t>(moved);
  }
  return rows;
}

void AlignedInput::note_arrival(const Rows& rows, double arrival) {
  const auto times = rows.times.as<const int64_t>();
  Rational earliest = time_of(format_, rows, 0);
  Rational latest = time_of(format_, rows, rows.count - 1);
  if (step_range(times).least < 0) {
    earliest = std::ranges::min(times);
    latest = std::ranges::max(times);
  }
  earliest = earliest * format_.tick();
  latest = latest * format_.tick();
  // Twice as fast as the clock is more than any drift or jitter.
  const double measured = (latest - (span_ ? span_->second : earliest)).to_double();
  lead_ = std::clamp(lead_ + measured / 2 - (span_ ? arrival - arrival_ : 0), 0.0, 1.0);
  arrival_ = arrival;
  span_ = span_ ? std::pair(std::min(earliest, span_->first), std::max(latest, span_->second))
                : std::pair(earliest, latest);
  rows_in_ += rows.count;
}

void AlignedInput::feed(const Rows& rows, double arrival) {
  if (rows.count == 0) return;
  named([&] {
    Rows moved = retimed(rows);
    note_arrival(moved, arrival);
    if (!is_done_) pending_ = std::move(moved);
  });
}

void AlignedInput::flush() {
  if (is_done_) return;
  is_cut_short_ = true;
  named([&] { resampler_->flush(); });
  update();
}

// A filter gives all its results at once, so it gets the rows for about one job.
void AlignedInput::feed_part() {
  int64_t count = pending_.count;
  if (!list_) {
    const auto outputs = static_cast<double>(rows_per_job(format_.columns * 2 * sizeof(double)));
    const double knots =
        outputs * (format_.timing == Timing::regular ? step_ / format_.step() : step_).to_double();
    const auto is_near = [&](int64_t row) {
      return static_cast<double>(pending_.knot(row)) - static_cast<double>(pending_.knot(0)) < knots;
    };
    if (!is_near(count - 1)) {
      for (count = 1; is_near(count);) ++count;
    }
  }
  const Rows part = slice(format_, pending_, 0, count);
  pending_ = count < pending_.count ? slice(format_, pending_, count, pending_.count - count) : Rows{};
  is_cut_short_ = false;
  resampler_->feed(part);
}

bool AlignedInput::work() {
  if (!resampler_ || is_done_) return false;
  const auto state = [&] { return std::tuple(settled_, pending_.count, is_done_, is_held_back()); };
  const auto before = state();
  named([&] {
    resampler_->resume();
    update();
    while (pending_.count > 0 && !is_full() && !is_done_) {
      feed_part();
      update();
    }
    if (is_ending_ && !is_full() && !is_done_ && !std::exchange(is_finishing_, true)) {
      is_cut_short_ = true;
      resampler_->finish();
      update();
    }
  });
  return state() != before;
}

// Until its rows have passed the watermark, their start moves on with the list.
void AlignedInput::note_first() {
  const auto coverage = has_begun_ ? std::nullopt : resampler_->coverage();
  if (!coverage) return;
  first_ = coverage->first + shift_;
  has_begun_ = coverage->has_begun;
}

void AlignedInput::update() {
  const auto coverage = resampler_->coverage();
  note_first();
  if (coverage) settled_ = std::max(settled_, coverage->end + shift_);
  if ((coverage && coverage->is_complete) || (is_finishing_ && !resampler_->holds_rows())) abandon();
}

void AlignedInput::abandon() {
  is_done_ = true;
  pending_ = {};
}

void AlignedInput::set_format(const Format& format) {
  if (!list_ && zero_) shift_ = to_int64(((format.origin - *zero_) / step_).round());
}

void AlignedInput::keep(std::vector<Rows> results) {
  for (Rows& rows : results) {
    rows.offset += shift_;
    const auto before = [&](int64_t row) {
      return std::clamp(row, rows.offset, rows.offset + rows.count) - rows.offset;
    };
    const int64_t late = before(passed());
    rows_late_ += late;
    if (!is_stalled_) repeated_.count += before(settled_);
    if (late == rows.count) continue;
    Rows kept = slice(format_, rows, late, rows.count - late);
    const size_t text = kept.carried ? text_bytes(*kept.carried, 0, kept.carried->size()) : 0;
    results_.push_back({std::move(kept), arrival_, is_cut_short_, text});
    held_bytes_ += result_bytes(results_.back());
    note_first();
    settled_ = results_.back().end();
    is_stalled_ = false;
  }
}

std::optional<double> AlignedInput::column_deadline() const {
  const auto patience = !is_done_ && wants_input() ? resampler_->patience() : std::nullopt;
  return patience ? std::optional(arrival_ + *patience) : std::nullopt;
}

void AlignedInput::give_up_columns() {
  is_cut_short_ = true;
  named([&] { resampler_->give_up(); });
  update();
}

double AlignedInput::ready_at() const {
  if (!dejitters_ || !span_ || first_ != kNoRow) return born_ + look_ahead();
  const auto steps = static_cast<double>(std::max<uint64_t>(rows_in_ - 1, 1));
  return arrival_ + (span_->second - span_->first).to_double() / steps;
}

// Jitter brings some rows of any sensor close together, so a small lead counts only at the start.
std::optional<double> AlignedInput::rushed() const {
  constexpr double kLeastLead = 0.1;
  const double least = std::clamp((arrival_ - born_) / 8, 0.0, kLeastLead);
  return lead_ > least ? std::optional(arrival_) : std::nullopt;
}

// The stall is a gap: the rows before it need no look-ahead, and nothing bridges it.
bool AlignedInput::stall(bool is_trusted) {
  if (is_stalled_) return false;
  is_cut_short_ = true;
  const bool releases_first_row = is_trusted && rows_in_ == 1 && !dejitters_;
  named([&] { releases_first_row ? resampler_->flush() : resampler_->interrupt(); });
  update();
  ++stalls_.count;
  is_stalled_ = true;
  return true;
}

void AlignedInput::give_up(int64_t first, int64_t end, bool is_trusted) {
  give_up_columns();
  if (passed() >= end) return;
  stall(is_trusted);
  if (passed() >= end || is_full() || is_held_back()) return;
  if (first != kNoRow) rows_missed_ += std::max<int64_t>(end - std::max(first, passed()), 0);
  excused_ = end;
}

std::deque<AlignedInput::Result>::const_iterator AlignedInput::result_after(int64_t row) const {
  return std::ranges::upper_bound(results_, row, {}, &Result::end);
}

void AlignedInput::drop_before(int64_t row) {
  for (; !results_.empty() && results_.front().end() <= row; results_.pop_front())
    held_bytes_ -= result_bytes(results_.front());
}

std::optional<double> AlignedInput::step_seconds() const {
  return resampler_ ? resampler_->usual_seconds() : std::nullopt;
}

void AlignedInput::count(Stats& stats) const {
  if (resampler_) resampler_->count(stats);
  stats.rows_in += rows_in_;
  stats.late += rows_late_;
  stats.stalls += stalls_.count;
}

void AlignedInput::report(bool is_end) {
  if (!resampler_) return;
  named([&] { is_end ? resampler_->report() : resampler_->warn_so_far(); });
  if (stalls_.tell(is_end) || (is_end && rows_missed_ > rows_told_)) {
    rows_told_ = rows_missed_;
    const std::string extent = is_end ? counted(rows_missed_, "row", "rows") : "rows";
    warn(
        fmt::format("it was late {}, and {} went out with its cells missing; --wait sets how long rows wait, "
                    "and --live no "
                    "waits for every input",
                    counted(stalls_.count, "time", "times"), extent));
  }
  if (is_end && stalls_.count == 0 && rows_late_ > repeated_.count) {
    warn(fmt::format("{} for times that had gone out before it joined, and left out",
                     counted(rows_late_ - repeated_.count, "result was", "results were")));
  }
  if (repeated_.tell(is_end)) {
    warn(fmt::format("its time stepped back, so {} for times that had passed, and left out",
                     counted(repeated_.count, "result was", "results were")));
  }
  if (is_end) context_.reporter.summarize(fmt::format("{} ({})", input_.name, std::exchange(summary_, {})));
}

}  // namespace sig
