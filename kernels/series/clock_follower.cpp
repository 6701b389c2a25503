#include "kernels/series/clock_follower.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/base/incidents.h"
#include "kernels/series/table_resampler.h"
#include "kernels/series/variable_resampler.h"
#include "kernels/times/drift_loop.h"

namespace sig {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;

// Returns the options as they will be decided, if sinc serves every column, also at twice the input's rate.
std::optional<ResampleOptions> options_of_sinc(const Schema& input, const ResampleOptions& asked,
                                               bool is_live) {
  if (input.carried_columns() > 0 || !asked.key.empty() || (input.sample_rows > 0 && !is_live))
    return std::nullopt;
  ResampleOptions doubled = asked;
  doubled.target = {.rate = {}, .ratio = 2};
  const std::vector<ColumnKind> kinds = find_kinds(input, {}, false);
  const ResampleOptions options = decide(input, {}, kinds, asked, is_live).options;
  const bool is_sinc = options.method == Method::sinc && options.column_methods.empty() && kinds.empty() &&
                       decide(input, {}, {}, doubled, is_live).options.method == Method::sinc;
  return is_sinc ? std::optional(options) : std::nullopt;
}

// A DriftLoop gives each input row a position, in rows of the stated rate, that keeps to the PTS. For sinc, a
// VariableResampler then makes regular rows at the whole positions. Other methods get each position as a
// stamp.
class ClockFollower final : public Stream {
 public:
  ClockFollower(const StreamContext& context, Schema input, ResampleOptions options)
      : context_(context), input_(std::move(input)), loop_(1 / input_.time.rate.to_double()) {
    Schema stretched = input_;
    options.output_type = options.output_type.value_or(input_.type);
    if (const auto decided = options_of_sinc(input_, options, context.is_live)) {
      filter_.emplace(context, input_, *decided, [this](const Rows& rows) { stream_->feed(rows); });
      stretched.type = filter_->type();
      options.source_type = input_.type;
    } else {
      stretched.time.timing = Timing::stamped;
      stretched.time.rate = stretched.time.origin = 0;
      stretched.time.may_wrap = stretched.time.is_unit_in_doubt = false;
      options.reorder = 0;
      options.dejitters = false;
    }
    options.target = by_rate(std::move(options.target));
    rate_ = options.target.rate;
    stream_ = make_resampler(context, std::move(stretched), std::move(options));
  }

  [[nodiscard]] bool follows_pts() const override { return true; }

  // Rows whose PTS is far from the line wait for later ones, which show whether it has jumped.
  void feed(const Rows& rows) override {
    if (rows.count == 0) return;
    if (!signal_) {
      start_signal(rows);
    } else if (rows.offset <
               (doubted_.empty() ? signal_->end : doubted_.back().offset + doubted_.back().count)) {
      throw Error(at(rows.describe(0)), "the buffer's offset steps back without the DISCONT flag");
    } else if (rows.pts && !loop_.expects(time_at(rows), lag_at(rows))) {
      doubted_.push_back(rows);
      if (has_jumped()) start_anew(jumps_);
      return;
    }
    release_doubted();
    if (!loop_.is_lost()) return pass(rows);
    doubted_.push_back(rows);
    start_anew(losses_);
  }

  bool retarget(const Target& target, SampleType output_type) override {
    const Target own = by_rate(target);
    if (!stream_->retarget(own, output_type)) return false;
    rate_ = own.rate;
    return true;
  }

  void flush() override {
    end_signal();
    stream_->flush();
  }
  void finish() override {
    end_signal();
    stream_->finish();
  }
  void reset() override {
    doubted_.clear();
    signal_.reset();
    last_signal_.reset();
    if (filter_) filter_->reset();
    stream_->reset();
  }

  void report() override {
    warn(true);
    if (filter_) filter_->doubler().report();
    stream_->report();
    if (has_pts_) {
      context_.reporter.summarize(
          fmt::format("the rows' clock is {:+.1f} ppm off the PTS", (1 / (1 + loop_.drift()) - 1) * 1e6));
    } else if (last_signal_) {
      context_.reporter.warn(Code::inaccurate, "`follow-clock` had no effect, since no buffer had a PTS");
    }
  }
  void warn_so_far() override {
    warn(false);
    if (filter_) filter_->doubler().warn_so_far();
    stream_->warn_so_far();
  }
  void count(Stats& stats) const override {
    filter_ ? filter_->doubler().count(stats) : stream_->count(stats);
  }
  [[nodiscard]] std::optional<double> stall_timeout() const override {
    const auto own = filter_ ? filter_->doubler().stall_timeout() : std::nullopt;
    return own ? own : stream_->stall_timeout();
  }
  void give_up() override {
    if (filter_) filter_->doubler().give_up();
    stream_->give_up();
  }
  [[nodiscard]] double look_ahead() const override {
    return stream_->look_ahead() + (filter_ ? filter_->look_ahead() : 0);
  }
  [[nodiscard]] std::optional<Rational> ratio() const override {
    return rate_ ? std::optional(*rate_ / input_.time.rate) : std::nullopt;
  }

 private:
  struct Signal {
    int64_t first;  // The offset, PTS and position of its first row.
    int64_t first_pts;
    int64_t first_position;
    int64_t end;  // The offset after its last row so far, and the position of that offset.
    Position<int64_t> end_position;
  };

  // Stamped rows take no ratio.
  [[nodiscard]] Target by_rate(Target target) const {
    if (const auto ratio = std::exchange(target.ratio, std::nullopt)) {
      target.rate = *ratio * input_.time.rate;
      target.counts_from_first = true;
    }
    return target;
  }

  [[nodiscard]] Rational nanos_of(int64_t rows) const {
    return Rational(rows) * kNanosPerSecond / input_.time.rate;
  }
  [[nodiscard]] Int128 nanos_at(const Rows& rows) const {
    return nanos_of(rows.offset - signal_.value().first).round();
  }
  [[nodiscard]] double time_at(const Rows& rows) const {
    return static_cast<double>(nanos_at(rows)) / kNanosPerSecond;
  }
  [[nodiscard]] double lag_at(const Rows& rows) const {
    return static_cast<double>(Int128{rows.pts.value_or(0)} - signal_.value().first_pts - nanos_at(rows)) /
           kNanosPerSecond;
  }

  // Buffers that were held up come in a burst and catch up, while the PTS stands almost still.
  [[nodiscard]] bool has_jumped() const {
    constexpr int64_t kLeastNanos = kNanosPerSecond / 10;
    constexpr double kMostSeconds = 10;
    const Rows& first = doubted_.front();
    const Rows& last = doubted_.back();
    return doubted_.size() >= 3 && (last.pts.value_or(0) - first.pts.value_or(0) >= kLeastNanos ||
                                    time_at(last) - time_at(first) >= kMostSeconds);
  }

  void start_anew(Incidents& cause) {
    const std::vector<Rows> rest = std::exchange(doubted_, {});
    cause.add(rest.front(), 0);
    flush();
    for (const Rows& rows : rest) feed(rows);
  }

  // Positions follow the PTS from one signal to the next, but never go back. Rows with no PTS keep their
  // times.
  void start_signal(const Rows& rows) {
    int64_t position = rows.offset;
    if (const auto& last = last_signal_; last && rows.pts) {
      const Rational elapsed = Rational(Int128{*rows.pts} - last->first_pts) / nanos_of(1);
      position =
          to_int64(std::max<Int128>(last->end_position.whole + 1, last->first_position + elapsed.round()));
    }
    signal_ = {rows.offset, rows.pts.value_or(0), position, rows.offset, {position}};
    if (!rows.pts) {
      loop_ = DriftLoop(1 / input_.time.rate.to_double());
      return;
    }
    loop_.restart();
    context_.output.start_signal((input_.time.origin + position * input_.time.step()) * input_.time.tick(),
                                 *rows.pts);
  }

  void end_signal() {
    release_doubted();
    if (filter_) filter_->flush();
    if (signal_) last_signal_ = std::exchange(signal_, std::nullopt);
  }

  void release_doubted() {
    for (Rows& rows : std::exchange(doubted_, {})) {
      loop_.note_outlier();
      rows.pts.reset();
      pass(std::move(rows));
    }
  }

  // Moves the signal's end on to the offset `end`, at the present trim.
  Position<int64_t> advance_to(int64_t end) {
    Signal& signal = signal_.value();
    const int64_t rows = end - std::exchange(signal.end, end);
    const double extra = signal.end_position.fraction + static_cast<double>(rows) * loop_.trim();
    const double whole = std::floor(extra);
    return signal.end_position = {signal.end_position.whole + rows + static_cast<int64_t>(whole),
                                  extra - whole};
  }

  void pass(Rows rows) {
    const Position<int64_t> start = advance_to(rows.offset);
    if (rows.pts) loop_.observe(time_at(rows), lag_at(rows));
    has_pts_ = has_pts_ || rows.pts;
    advance_to(rows.offset + rows.count);
    rows.pts = rows.duration = std::nullopt;
    if (filter_) return filter_->feed(rows, start, 1 + loop_.trim());
    stamp(rows, start);
    stream_->feed(rows);
  }

  void stamp(Rows& rows, Position<int64_t> start) const {
    const Rational exact = input_.time.origin + start.whole * input_.time.step();
    const int64_t base = to_int64(exact.floor());
    const double step = input_.time.step().to_double();
    const double first = (exact - base).to_double() + start.fraction * step;
    const double stretched = step * (1 + loop_.trim());
    rows.times = allocate_bytes(rows.count * sizeof(int64_t));
    for (int64_t row = 0; row < rows.count; ++row)
      rows.times.as<int64_t>()[row] = base + std::llround(first + static_cast<double>(row) * stretched);
  }

  void warn(bool is_end) {
    if (jumps_.should_warn(is_end)) {
      context_.reporter.warn(Code::repaired, at(jumps_.first_place),
                             "the PTS jumped, and the signal started anew ({})",
                             counted(jumps_.count, "time", "times"));
    }
    if (losses_.should_warn(is_end)) {
      context_.reporter.warn(
          Code::inaccurate, at(losses_.first_place),
          "the rows drift from their PTS by more than the {}% that `follow-clock` can trim, so "
          "the signal started anew ({}); is their rate right?",
          100 * DriftLoop::kMostTrim, counted(losses_.count, "time", "times"));
    }
  }

  StreamContext context_;
  Schema input_;
  DriftLoop loop_;
  std::optional<VariableResampler> filter_;
  std::unique_ptr<Stream> stream_;
  std::optional<Rational> rate_;  // Of the output, if it is regular.
  std::optional<Signal> signal_;
  std::optional<Signal> last_signal_;
  std::vector<Rows> doubted_;
  bool has_pts_ = false;
  Incidents jumps_;
  Incidents losses_;
};

}  // namespace

std::unique_ptr<Stream> make_clock_follower(const StreamContext& context, Schema input,
                                            ResampleOptions options) {
  if (input.time.timing != Timing::regular) {
    throw Error("`follow-clock` is for regular rows or audio; {}",
                input.time.timing == Timing::stamped ? Message("stamped rows keep to their own times")
                                                     : Message("give the rows' rate with `input-rate`"));
  }
  return std::make_unique<ClockFollower>(context, std::move(input), std::move(options));
}

}  // namespace sig
