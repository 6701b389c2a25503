#include "kernels/order/stamps/tracker.h"

#include <numeric>
#include <utility>

namespace sig {
namespace {

// A longer memory removes more jitter, and lags more: a sudden change of 100 ppm costs up to 0.7 ms.
constexpr double kMemorySeconds = 20;
constexpr double kLeastMemoryRows = 100;
// How many arrivals confirm a shift that is far above the jitter band, just above it, or within it.
constexpr size_t kClearArrivals = 4;
constexpr size_t kHighArrivals = 8;
constexpr size_t kFaintArrivals = 48;
// When not live, a steady delay that ends within this is no shift.
constexpr double kLongestDelaySeconds = 2;

}  // namespace

void Tracker::add(int64_t stamp, Verdicts& out) {
  open_.push_back(stamp);
  scan(out);
}

void Tracker::flush(Verdicts& out) {
  while (!open_.empty()) {
    misses_ = 0;
    scan(out);
    if (open_.empty() || is_lost()) continue;
    const bool is_early = delay(0) < levels(0).early;
    if (is_early || run_.first_late == 0) {
      shift();
    } else {
      settle(run_.first_late, out);
    }
  }
}

std::vector<int64_t> Tracker::unjudged() const {
  return {open_.begin() + static_cast<ptrdiff_t>(given_), open_.end()};
}

Fit Tracker::in_hindsight() const {
  Line line = first_line_.value_or(fit_.line);
  if (!first_line_) line.skip(-static_cast<double>(rows_));
  line.take_rate(fit_.line);
  return {line, fit_.band};
}

Tracker::Levels Tracker::levels(size_t row) const {
  const DelayBand& band = fit_.band;
  const double step = fit_.line.step();
  const double doubt = fit_.line.doubt(static_cast<double>(row)) * band.rows_per_arrival();
  const double slack = band.width() * std::sqrt(doubt);
  const auto grain = static_cast<double>(grain_);
  // Among stamps without jitter, a step that is one too long is more likely a lost row than a slip.
  const double shift = band.least_shift(step, band.width() > grain / 8 ? grain : 0);
  return {.early = band.low() - std::max(band.least_shift(step, grain), band.width()) - slack,
          .raised = band.low() + shift + slack,
          .late = band.high() + std::max(shift, band.width()) + slack};
}

int64_t Tracker::stamp_before(size_t row) const {
  return row > 0 ? open_[row - 1] : last_stamp_.value_or(open_[0]);
}

bool Tracker::arrives(size_t row) const {
  return is_arrival(stamp_before(row), open_[row], fit_.line.step());
}

size_t Tracker::least_delayed(size_t first, size_t end) const {
  size_t least = first;
  for (size_t row = first + 1; row < end; ++row) {
    if (delay(row) < delay(least)) least = row;
  }
  return least;
}

void Tracker::scan(Verdicts& out) {
  while (run_.rows < open_.size() && !is_lost()) {
    const size_t row = run_.rows;
    const Levels level = levels(row);
    const double delayed = delay(row);
    const bool is_early = delayed < level.early;
    if (row > 0 && is_early != (delay(0) < levels(0).early)) {
      end_run(out);
    } else if (is_early) {
      look_at_early(row);
    } else if (delayed > level.raised) {
      look_at_raised(row, level, out);
    } else {
      settle(row + 1, out);
    }
  }
}

// Ends a run. A few early rows were out of order. Late rows that end in a step back were a dropout.
void Tracker::end_run(Verdicts& out) {
  const bool was_dropout = run_.first_late == 0 && run_.late_arrivals >= kClearArrivals && !is_catching_up();
  if (was_dropout) {
    shift();
  } else if (delay(0) < levels(0).early) {
    const size_t first = out.size();
    settle(run_.rows, out);
    for (Verdict& verdict : std::span(out).subspan(first)) {
      if (verdict.kind == Verdict::Kind::plain) verdict.kind = Verdict::Kind::early;
    }
  } else {
    settle(run_.first_late > 0 ? run_.first_late : run_.rows, out);
  }
}

void Tracker::look_at_early(size_t row) {
  ++run_.rows;
  run_.arrivals += arrives(row) ? 1 : 0;
  if (run_.arrivals >= kClearArrivals || run_.rows >= limits_.most_held) shift();
}

void Tracker::look_at_raised(size_t row, const Levels& level, Verdicts& out) {
  const size_t arrival = arrives(row) ? 1 : 0;
  ++run_.rows;
  run_.arrivals += arrival;
  run_.late_arrivals += arrival;
  run_.high_arrivals = delay(row) > fit_.band.high() ? run_.high_arrivals + arrival : 0;
  if (delay(row) <= level.late) {
    run_.first_late = run_.rows;
    run_.late_arrivals = 0;
    if (limits_.is_live) give(run_.rows, out);
  }
  const bool is_clear = limits_.is_live && run_.late_arrivals >= kClearArrivals * run_.patience;
  const bool is_full = run_.rows >= limits_.most_held;
  const bool is_lasting = run_.arrivals >= kFaintArrivals * run_.patience ||
                          (limits_.is_live && run_.high_arrivals >= kHighArrivals * run_.patience);
  if (!is_clear && !is_full && !is_lasting) return;
  if (const size_t before = is_clear ? run_.first_late : find_break(); before > 0) {
    settle(before, out);
  } else if (!is_full && (may_wait() || is_catching_up())) {
    run_.patience *= 2;
  } else {
    shift();
  }
}

// Whether the later arrivals of the run are plainly less delayed than the earlier ones.
bool Tracker::is_catching_up() const {
  size_t half = 0;
  for (size_t arrivals = 0; half + 1 < run_.rows; ++half) {
    if (arrives(half) && ++arrivals > run_.arrivals / 2) break;
  }
  const double gain = delay(least_delayed(0, half)) - delay(least_delayed(half, run_.rows));
  return gain > std::max(fit_.band.width(), fit_.line.step() / 8);
}

// Whether to keep waiting for late rows to return to the band. Waiting no longer than the line has lasted
// keeps the work linear.
bool Tracker::may_wait() const {
  return !limits_.is_live && run_.first_late == 0 && static_cast<double>(run_.arrivals) < arrivals_on_line_ &&
         static_cast<double>(run_.rows) * fit_.line.step() < kLongestDelaySeconds * limits_.second;
}

// Returns the row where the shift began, which is at the longest step up to the first late row. Jitter may
// have raised some rows before it.
size_t Tracker::find_break() const {
  size_t end = 0;
  while (end < run_.rows && delay(end) <= levels(end).late) ++end;
  if (end == run_.rows) end = std::min(end - 1, static_cast<size_t>(4 * fit_.band.rows_per_arrival()));
  const auto step_to = [&](size_t row) { return ticks_between(stamp_before(row), open_[row]); };
  size_t longest = 0;
  for (size_t row = 1; row <= end; ++row) {
    if (step_to(row) > step_to(longest)) longest = row;
  }
  return longest;
}

// Moves the line so that the least delayed row of the run lies on the lower edge of the band.
void Tracker::shift() {
  Line& line = fit_.line;
  const DelayBand& band = fit_.band;
  if (!first_line_ && last_stamp_) {
    first_line_ = line;
    first_line_->skip(-static_cast<double>(rows_));
  }
  const size_t least = least_delayed(0, run_.rows);
  // The least of a few delays lies some way above the edge.
  const double edge = band.low() + band.width() / static_cast<double>(run_.rows + 1);
  const double shift = delay(least) - edge;
  // Where jitter and rate are known well enough to count the lost rows, the line goes on as it was.
  const double lost = std::round(shift / line.step());
  const double excess = shift - lost * line.step();
  const bool is_rough = run_.arrivals < kFaintArrivals;
  const double tolerance = band.width() * (is_rough ? (excess > 0 ? 1 : 0.5) : 0.25) + line.step() / 100;
  const bool is_counted = lost >= 1 && line.doubt(lost) < 2 * line.doubt(0) && band.width() < line.step() &&
                          std::abs(excess) < tolerance;
  if (is_counted) {
    line.skip(lost);
    line.loosen(256);
  } else {
    line.place(open_[least], static_cast<double>(least), edge);
    line.loosen(static_cast<double>(std::clamp<size_t>(run_.arrivals, 1, 16)) * band.rows_per_arrival());
  }
  if (shift < 0 && ticks_between(open_[0], stamp_before(0)) > line.step() / 2) is_set_back_ = true;
  misses_ = arrivals_on_line_ >= 2 * kFaintArrivals ? 0 : misses_ + (is_counted ? 0 : 1);
  arrivals_on_line_ = 0;
  if (is_set_back_) misses_ = 0;
  has_shifted_ = true;
  run_ = {};
}

// The fit's time constant in rows. It is shorter while the line clearly lags its stamps.
double Tracker::memory() const {
  const double step = fit_.line.step();
  const double rows = std::max(kMemorySeconds * limits_.second / step, kLeastMemoryRows);
  const double slip = fit_.band.least_shift(step, static_cast<double>(grain_));
  return std::abs(fit_.band.bias()) > std::max(slip / 2, fit_.band.width() / 4) ? rows / 8 : rows;
}

// Fits the first `count` open stamps, and sends on their rows.
void Tracker::settle(size_t count, Verdicts& out) {
  give(count, out);
  const Levels level = levels(0);
  DelayBand& band = fit_.band;
  const double step = fit_.line.step();
  const double remembered = memory();
  const double stray = std::max({step, band.width() / 4, 0.001 * limits_.second});
  for (size_t i = 0; i < count; ++i) {
    const double delayed = delay(0);
    const bool is_new = arrives(0);
    arrivals_on_line_ += is_new ? 1 : 0;
    band.add(std::clamp(delayed, level.early, level.late), is_new);
    if (std::abs(band.bias()) > stray) ++record_.astray;
    if (delayed >= level.early && delayed <= level.late) {
      fit_.line.fit(delayed, remembered);
      ++record_.rows;
      record_.steps += step;
      record_.squares += delayed * delayed;
    } else {
      fit_.line.skip(1);
      ++record_.delayed;
      record_.longest_delay = std::max(record_.longest_delay, std::abs(delayed));
    }
    if (last_stamp_ && open_[0] > *last_stamp_ && grain_ != 1) {
      grain_ = std::gcd(grain_, static_cast<uint64_t>(open_[0]) - static_cast<uint64_t>(*last_stamp_));
    }
    last_stamp_ = open_.front();
    open_.pop_front();
  }
  rows_ += count;
  given_ -= count;
  run_ = {};
}

// Outputs the verdicts for the first `count` open stamps, unless already output.
void Tracker::give(size_t count, Verdicts& out) {
  for (; given_ < count; ++given_) {
    Verdict verdict{fit_.line.time(static_cast<double>(given_))};
    const bool has_shifted = std::exchange(has_shifted_, false);
    const bool is_set_back = std::exchange(is_set_back_, false);
    if (last_time_) {
      const double step = ticks_between(*last_time_, verdict.time);
      const bool is_too_far = limits_.is_live && step > static_cast<double>(limits_.longest_jump);
      if (has_shifted && (is_too_far || (is_set_back && step <= 0))) {
        verdict.kind = Verdict::Kind::clock_set;
      } else {
        if (has_shifted) verdict.kind = Verdict::Kind::shifted;
        verdict.time = std::max(verdict.time, Line::plus(*last_time_, std::max(fit_.line.step() / 2, 1.0)));
      }
    }
    last_time_ = verdict.time;
    out.push_back(verdict);
  }
}

}  // namespace sig
