#include "kernels/align/aligned_input.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"

namespace sig {
AlignedInput::AlignedInput(const StreamContext& context, InputDescription input, int tick_exp, double now,
                           bool keeps_history)
    : output_(context.output),
      input_(std::move(input)),
      retimer_(with_source(input_.name, [&] { return Retimer(input_, tick_exp); })),
      arrivals_(now),
      report_(context.reporter, input_) {
  if (keeps_history) history_.emplace(input_.is_live);
}

void AlignedInput::guarded(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    pending_.clear();
    history_.reset();  // It holds the faulty row.
    if (std::exchange(is_ending_, true) || !resampler_) abandon();
    throw_error(error.diagnostic().from(input_.name));
  }
}

void AlignedInput::start(ResampleOptions options, const std::optional<Rational>& zero,
                         std::function<void(const Rows&)> on_ordered) {
  InputResampler::Callbacks callbacks{std::move(on_ordered), [this](const Rows& rows) { keep(rows); },
                                      [this] { return results_.is_full(); }};
  guarded([&] {
    resampler_ = std::make_unique<InputResampler>(StreamContext{output_, report_, input_.is_live}, schema(),
                                                  std::move(options), zero, std::move(callbacks));
  });
}

bool AlignedInput::wants_input() const {
  if (is_ending_ || is_done_) return !is_ending_;
  return resampler_ && pending_.empty() && !results_.is_full() &&
         (runs_ahead_ || !resampler_->awaits_times(settled_));
}

void AlignedInput::feed(const Rows& rows, double arrival) {
  if (rows.count == 0) return;
  guarded([&] {
    Rows converted = retimer_.convert(rows);
    arrivals_.note(schema(), converted, arrival);
    if (history_) history_->add(input_.schema, rows);
    if (!is_done_) pending_.push_back(std::move(converted));
  });
}

void AlignedInput::flush() {
  if (history_) history_->add_break();
  if (is_done_) return;
  guarded([&] {
    feed_held_rows();
    is_cut_short_ = true;
    resampler_->flush(false);
  });
  update();
}

void AlignedInput::feed_part() {
  Rows& rows = pending_.front();
  if (rows.count == 0) {
    // The rows that wait for the defaults come first.
    if (resampler_->is_deciding()) {
      resampler_->decide_now();
      return queue_first_rows();
    }
    pending_.pop_front();
    is_cut_short_ = true;
    return resampler_->flush(false);
  }
  const int64_t count = resampler_->rows_for_job(rows);
  const Rows part = slice(schema(), rows, 0, count);
  if (count < rows.count) {
    rows = slice(schema(), rows, count, rows.count - count);
  } else {
    pending_.pop_front();
  }
  is_cut_short_ = false;
  resampler_->feed(part);
  queue_first_rows();
}

void AlignedInput::queue_first_rows() {
  const std::vector<Rows> first_rows = resampler_->take_first_rows();
  pending_.insert(pending_.begin(), first_rows.begin(), first_rows.end());
}

// Before a signal ends early, the rows that wait for the defaults must have been resampled.
void AlignedInput::feed_held_rows() {
  if (!resampler_->is_deciding()) return;
  resampler_->decide_now();
  queue_first_rows();
  while (!pending_.empty()) feed_part();
}

bool AlignedInput::work() {
  if (!resampler_ || is_done_) return false;
  const auto state = [&] {
    return std::tuple(settled_, pending_.size(), pending_.empty() ? 0 : pending_.front().count, is_done_,
                      is_held_back());
  };
  const auto before = state();
  guarded([&] {
    resampler_->resume();
    update();
    while (!results_.is_full() && !is_done_) {
      if (pending_.empty() && is_ending_) {
        resampler_->decide_now();
        queue_first_rows();
      }
      if (pending_.empty()) break;
      feed_part();
      update();
    }
    if (is_ending_ && !results_.is_full() && !is_done_ && !std::exchange(is_finishing_, true)) {
      is_cut_short_ = true;
      resampler_->flush(true);
      update();
    }
  });
  return state() != before;
}

// While the input's first rows wait for the list of times, first_ follows the end of that list.
void AlignedInput::note_first() {
  const auto coverage = is_first_final_ ? std::nullopt : resampler_->coverage();
  if (!coverage) return;
  first_ = coverage->first;
  is_first_final_ = coverage->has_begun;
}

void AlignedInput::update() {
  const auto coverage = resampler_->coverage();
  note_first();
  if (coverage) settled_ = std::max(settled_, coverage->end);
  if ((coverage && coverage->is_complete) || (is_finishing_ && !resampler_->holds_rows())) abandon();
}

void AlignedInput::abandon() {
  is_done_ = true;
  pending_.clear();
}

// Queues a result, without those of its rows that come too late.
void AlignedInput::keep(const Rows& rows) {
  const int64_t end = rows.offset + rows.count;
  const auto count_before = [&](int64_t row) { return std::clamp(row, rows.offset, end) - rows.offset; };
  const int64_t late = count_before(passed());
  report_.add_late(late, is_stalled_ ? 0 : count_before(settled_));
  if (late == rows.count) return;
  results_.add(slice(schema(), rows, late, rows.count - late), arrivals_.last(), is_cut_short_);
  note_first();
  settled_ = end;
  is_stalled_ = false;
}

std::optional<double> AlignedInput::column_deadline() const {
  const auto patience = !is_done_ && wants_input() ? resampler_->stall_timeout() : std::nullopt;
  return patience ? std::optional(arrivals_.last() + *patience) : std::nullopt;
}

void AlignedInput::give_up_columns() {
  is_cut_short_ = true;
  guarded([&] { resampler_->give_up(); });
  update();
}

double AlignedInput::ready_at() const {
  const bool is_fitting = resampler_ && (resampler_->dejitters() || resampler_->is_deciding()) &&
                          arrivals_.span() && first_ == kNoRow;
  const double ready =
      is_fitting ? arrivals_.last() + arrivals_.mean_step() : arrivals_.joined() + look_ahead();
  return arrivals_.is_rushing() ? std::max(ready, arrivals_.last()) : ready;
}

// A stall is a gap: the rows before it need no look-ahead, and nothing bridges it.
bool AlignedInput::stall(bool is_trusted) {
  if (is_stalled_) return false;
  if (history_) history_->add_break();
  guarded([&] { feed_held_rows(); });
  is_cut_short_ = true;
  const bool releases_first_row = is_trusted && arrivals_.rows() == 1 && !resampler_->dejitters();
  guarded([&] { releases_first_row ? resampler_->flush(false) : resampler_->interrupt(); });
  update();
  report_.add_stall();
  is_stalled_ = true;
  return true;
}

void AlignedInput::give_up(int64_t first, int64_t end, bool is_trusted) {
  give_up_columns();
  if (passed() >= end) return;
  stall(is_trusted);
  if (passed() >= end || results_.is_full() || is_held_back()) return;
  if (first != kNoRow) report_.add_missed(std::max<int64_t>(end - std::max(first, passed()), 0));
  excused_ = end;
}

std::optional<double> AlignedInput::step_seconds() const {
  return resampler_ ? resampler_->usual_seconds() : std::nullopt;
}

void AlignedInput::rewind(const Rational& time_offset, std::optional<int64_t> hinge) {
  if (resampler_) {
    guarded([&] { resampler_->report(true); });
    resampler_->count(earlier_);
  }
  resampler_.reset();
  results_ = {};
  runs_ahead_ = is_finishing_ = is_done_ = is_cut_short_ = is_first_final_ = false;
  first_ = settled_ = excused_ = kNoRow;
  guarded([&] {
    if (std::exchange(input_.time_offset, time_offset) != time_offset) retimer_.move(input_, hinge);
    pending_ = history_.value().rows();
    for (Rows& rows : pending_) rows = retimer_.convert(std::move(rows));
  });
}

// A new filter may reach further back than the present one, and a larger offset needs earlier rows.
void AlignedInput::trim_history(double seam, bool is_awaited) {
  constexpr double kLeastSeconds = 5;
  constexpr double kLookAheads = 8;
  if (history_) history_->trim(own_time(seam) - kLeastSeconds - kLookAheads * look_ahead(), is_awaited);
}

void AlignedInput::count(Stats& stats) const {
  stats.add(earlier_);
  if (resampler_) resampler_->count(stats);
  stats.rows_in += arrivals_.rows();
  report_.count(stats);
}

void AlignedInput::report(bool is_end) {
  if (!resampler_) return;
  guarded([&] { resampler_->report(is_end); });
  report_.warn_of_lateness(is_end);
}

}  // namespace sig
