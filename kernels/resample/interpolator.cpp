#include "kernels/resample/interpolator.h"

#include <algorithm>

#include "kernels/run/output_stage.h"
#include "kernels/times/uniform_times.h"

namespace sig {
namespace {

constexpr size_t kMostHeldBytes = 256 << 20;
// With rows this wide, a job has so few that its context rows cost as much as its own.
constexpr size_t kWideRowBytes = 16 << 10;

int64_t count_of(const Tracks& tracks, Method method) {
  if (tracks.list == nullptr) return tracks.method == method ? tracks.count : 0;
  return std::ranges::count(std::span(tracks.list, tracks.count), method, &Track::method);
}

int widest_reach(const Tracks& tracks, Scalar computed_in) {
  const int64_t count = tracks.list != nullptr ? tracks.count : std::min<int64_t>(tracks.count, 1);
  int widest = 1;
  for (int64_t i = 0; i < count; ++i) widest = std::max(widest, reach_of(tracks[i].method, computed_in));
  return widest;
}

}  // namespace

ColumnRules rules_for(const Schema& input, Tracks tracks, Ends ends, bool may_fill) {
  const int64_t splines = count_of(tracks, Method::spline);
  const int64_t lines = count_of(tracks, Method::linear);
  const int most_parts = count_of(tracks, Method::slerp) > 0 ? 4 : input.type.parts;
  if (tracks.list != nullptr)
    tracks.method = splines > lines ? Method::spline : (lines > 0 ? Method::linear : Method::previous);
  return {tracks,
          ends,
          input.columns * input.type.parts,
          INT64_MAX,
          most_parts,
          splines > 0,
          may_fill && splines > 0 && tracks.list == nullptr};
}

Interpolator::Interpolator(const StreamContext& context, const Schema& input, Scalar computed_in,
                           const ColumnRules& rules, const OutputTimes& output_times,
                           std::optional<double> wait, Emit emit)
    : input_(input),
      output_(context.output),
      is_live_(context.is_live),
      is_asynchronous_(context.is_asynchronous),
      rules_(rules),
      output_times_(output_times),
      emit_(std::move(emit)),
      window_(
          input, [this](size_t size) { return output_.allocate(size); }, context.threads),
      reach_(input.type.scalar, rules_, widest_reach(rules.tracks, computed_in), context.threads),
      most_rows_(
          std::max<int64_t>(static_cast<int64_t>(kMostHeldBytes / (input.row_bytes() + sizeof(int64_t))),
                            int64_t{16} * reach_.samples())) {
  if (is_live_ && is_float(input.type.scalar) && rules.tracks.count > 0)
    late_columns_ = std::make_unique<LateColumnTracker>(input, rules, reach_.samples(), wait);
}

void Interpolator::set_limits(std::vector<int64_t> limits) {
  if (limits.empty()) return;
  const auto [least, most] = std::ranges::minmax(limits);
  limits_ = least < most ? std::move(limits) : std::vector<int64_t>();
  rules_.longest_step = least;
  rules_.longest_steps = limits_.empty() ? nullptr : limits_.data();
}

// The window's limit applies at exactly the row that reaches it, so buffer boundaries do not affect the
// result.
void Interpolator::feed(const Rows& rows, bool more_follows, int64_t boundary) {
  for (int64_t first = 0; first < rows.count;) {
    // Before a given-up track returns, emits the rows that lack it, so that buffer boundaries do not matter.
    if (late_columns_ && late_columns_->has_return(rows, first)) resume(boundary);
    int64_t count = std::min(rows.count - first, most_rows_ - window_.size());
    if (late_columns_) count = late_columns_->watch(rows, first, count);
    const Rows part = slice(input_, rows, first, count);
    window_.append(part);
    if (!is_asynchronous_ || input_.row_bytes() >= kWideRowBytes) reach_.note(part);
    first += count;
    unused_rows_ += count;
    const bool may_wait =
        more_follows && (window_.size() * input_.row_bytes() <= 1 << 20 || unused_rows_ == 1);
    if (window_.size() == most_rows_ || (!may_wait && is_worth_a_job())) {
      advance(boundary);
    } else {
      window_.keep_from(0);
    }
  }
}

// A job reads its whole window. Where that is large and few of its rows are new, the work would grow with the
// square of the window, so more rows are gathered first.
bool Interpolator::is_worth_a_job() const {
  const bool is_small = window_.size() * input_.row_bytes() <= 1 << 20;
  const bool is_method_alone = is_live_ && window_.size() <= int64_t{4} * reach_.samples();
  const bool is_released = late_columns_ && !late_columns_->holds_rows();
  return is_small || is_method_alone || is_released || 2 * unused_rows_ >= window_.size();
}

void Interpolator::resume(int64_t boundary) {
  if (window_.size() > 0) advance(boundary);
}

void Interpolator::advance(int64_t boundary) {
  unused_rows_ = 0;
  const auto given_up = late_columns_ ? std::span(late_columns_->given_up()) : std::span<const int64_t>();
  const Reach::Farthest waiting = reach_.farthest(window_, window_.size() - 1, -1, given_up);
  const int64_t limit = window_.knots()[waiting.row];
  // Except with a spline, an output that falls on a knot needs no later row.
  emit_until(rules_.has_spline ? output_times_.first_from(limit) : output_times_.first_after(limit),
             boundary);
  int64_t keep = reach_.farthest(window_, row_of(next_), -1, given_up).row;
  if (keep == 0 && window_.size() == most_rows_) {
    // The window is full. Tracks with recent samples continue unaffected; the others get a gap here.
    if (!overlong_) overlong_ = waiting.track;
    const int64_t seam = most_rows_ - most_rows_ / 8;
    emit_until(output_times_.first_from(window_.knots()[seam]), boundary);
    keep = std::max(reach_.farthest(window_, row_of(next_), -1, given_up).row, seam - most_rows_ / 8);
  }
  window_.keep_from(keep);
}

int64_t Interpolator::row_of(int64_t output_row) const {
  return window_.row_at(output_times_.position(output_row).whole);
}

void Interpolator::emit_until(int64_t end, int64_t boundary) {
  const size_t wide_row = rules_.channels * std::max(size_of(input_.type.scalar), sizeof(float));
  // A job is longer than the rows that it reads on either side. A long window, held for a column's missing
  // cells, takes few and large jobs: each may read all of it.
  const int64_t most = std::max(
      {rows_per_job(wide_row + sizeof(int64_t)), window_.size() / 8, int64_t{3} * (reach_.samples() - 1)});
  auto [first, last] = output_times_.wanted(next_, end);
  next_ = std::max(next_, end);
  while (first < last) {
    int64_t stop = first + std::min(last - first, most);
    if (const int64_t far_row = row_of(first) + most; far_row < window_.size()) {
      stop = std::min(stop, output_times_.first_after(window_.knots()[far_row]));
    }
    if (first < boundary) stop = std::min(stop, boundary);
    if (input_.carried_columns() > 0) stop = end_within_text_limit(first, stop);
    emit_(cut(first, stop));
    first = stop;
  }
}

// Each output row gets a copy of its text, so long cells make short jobs.
int64_t Interpolator::end_within_text_limit(int64_t first, int64_t end) const {
  int64_t count = end - first;
  while (count > 1 &&
         count * window_.longest_text(row_of(first), row_of(first + count - 1) + 1) > kMostTextBytes)
    count /= 2;
  return first + count;
}

Piece Interpolator::cut(int64_t first, int64_t end) const {
  Piece piece;
  piece.rows.count = end - first;
  piece.rows.offset = first;
  const int64_t low = reach_.farthest(window_, row_of(first), -1).row;
  const int64_t high = reach_.farthest(window_, std::min(row_of(end - 1) + 1, window_.size() - 1), 1).row + 1;
  const UniformTimes* uniform = output_times_.uniform();
  ResampleTask task{rules_,
                    high - low,
                    window_.knots()[low],
                    end - first,
                    uniform != nullptr ? uniform->progression(first) : Progression{},
                    {window_.times(low, high)}};

  if (uniform == nullptr) {
    Bytes& positions = task.tables[ResampleTask::query_table] =
        output_.allocate(task.queries * sizeof(Position<int64_t>));
    output_times_.list_positions(first, positions.as<Position<int64_t>>());
  }
  if (input_.carried_columns() > 0) {
    Queries at{task.progression, task.tables[ResampleTask::query_table].as<const Position<int64_t>>().data()};
    for (int64_t j = 0, row = low; j < task.queries; ++j, at.advance()) {
      row = last_not_above(window_.knots(), window_.size(), at.position().whole, row);
      window_.add_carried(row, piece.text);
    }
  }
  if (rules_.tracks.count == 0) return piece;
  if (rules_.tracks.list != nullptr) {
    // Copied, since watch_angles() may change the tracks while the job runs.
    Bytes& tracks = task.tables[ResampleTask::track_table] =
        output_.allocate(rules_.tracks.count * sizeof(Track));
    std::copy_n(rules_.tracks.list, rules_.tracks.count, tracks.as<Track>().begin());
  }
  if (!limits_.empty()) {
    Bytes& limits = task.tables[ResampleTask::limit_table] =
        output_.allocate(limits_.size() * sizeof(int64_t));
    std::ranges::copy(limits_, limits.as<int64_t>().begin());
  }
  piece.task = std::move(task);
  piece.input = window_.values(low, high);
  return piece;
}

void Interpolator::finish(int64_t end, int64_t boundary) {
  if (window_.size() > 0) emit_until(end, boundary);
  clear();
}

void Interpolator::clear() {
  window_.clear();
  if (late_columns_) late_columns_->clear();
  unused_rows_ = 0;
}

}  // namespace sig
