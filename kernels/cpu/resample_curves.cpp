// The general path of resample. The queries are placed among the rows once, and that serves every track.

#include <algorithm>
#include <vector>

#include "kernels/base/bytes.h"
#include "kernels/cpu/moments.h"
#include "kernels/cpu/places.h"
#include "kernels/cpu/resample.h"
#include "kernels/cpu/share_with_stats.h"

namespace sig::cpu {
namespace {

// Memory that is not cleared first.
template <class T>
class Array {
 public:
  explicit Array(int64_t count) : bytes_(allocate_bytes(count * sizeof(T))) {}
  [[nodiscard]] T* data() const { return bytes_.as<T>().data(); }

 private:
  Bytes bytes_;
};

// The common case: a line or a spline in interval k, away from ends and gaps. Returns false in other cases.
template <int kParts, bool kIsSpline>
inline bool answer_inside(const Curve<int64_t>& curve, int64_t k, Position<int64_t> at, Answer& answer) {
  constexpr int64_t kMargin = kIsSpline ? 2 : 0;
  if (k < kMargin || k + kMargin + 1 >= curve.count) return false;
  const int64_t* x = curve.knots + k;
  const double past = at.past(x[0]);
  for (int64_t i = -kMargin; curve.longest_step < INT64_MAX && i <= kMargin; ++i) {
    if (x[i + 1] - x[i] > curve.longest_step) return false;
  }
  answer.step = static_cast<double>(x[1] - x[0]);
  const double t = past / answer.step;
  const Bend bend = kMargin > 0 ? inner_bend(static_cast<double>(x[0] - x[-1]), answer.step,
                                             static_cast<double>(x[2] - x[1]), t)
                                : Bend{};
  bool is_finite = true;
  for (int64_t p = 0, i = k * kParts; p < kParts; ++p, ++i) {
    double value = curve.values[i] + t * (curve.values[i + kParts] - curve.values[i]);
    if (kMargin > 0) value += bend.first * curve.moments[i] + bend.second * curve.moments[i + kParts];
    answer.value.part[p] = value;
    is_finite = is_finite && std::isfinite(static_cast<float>(value));
  }
  return is_finite && past != 0;
}

// Tries answer_inside(). An angle qualifies if it moves under a quarter turn and is far from wrapping.
template <int kParts>
inline bool takes_shortcut(const Track& track, const Curve<int64_t>& curve, int64_t k, Position<int64_t> at,
                           Answer& answer) {
  if (track.method == Method::spline) return answer_inside<kParts, true>(curve, k, at, answer);
  const bool is_line = track.method == Method::linear;
  if (!(is_line || is_angle(track.method)) || !answer_inside<kParts, false>(curve, k, at, answer))
    return false;
  if (is_line) return true;
  const Method unit = track.angle.unit_at(curve.knots[k + 1]);
  if (!is_angle(unit)) return true;
  const double turn = full_turn(unit);
  const double above_least =
      answer.value.part[0] + (curve.knots[k + 1] >= track.angle.signed_from ? turn / 2 : 0);
  return 4 * std::abs(curve.values[k + 1] - curve.values[k]) < turn &&
         std::abs(above_least - turn / 2) < 0.499 * turn;
}

template <class T>
class TrackWorker {
 public:
  // The window's positions must be a list. `rows` has the last row at or before each position.
  TrackWorker(const SplitWindow<T>& window, const int64_t* rows)
      : window_(window),
        view_(window.view),
        rows_(rows),
        ranks_(view_.knots),
        knots_(view_.knots),
        values_(view_.knots * view_.most_parts()),
        moments_(view_.has_spline() ? view_.knots * view_.most_parts() : 0) {}

  // Gathers the samples of track `index`, and solves its spline if it has one.
  void prepare(int64_t index, JobStats& job_stats) {
    const Track track = view_.rules.tracks[index];
    const int64_t count = track.parts == 1
                              ? gather<1>(track)
                              : (track.parts == 2 ? gather<2>(track) : gather<kMostParts>(track));
    index_ = index;
    curve_ = {knots_.data(),    values_.data(), moments_.data(), count, view_.longest_step(index),
              view_.rule(index)};
    if (track.method == Method::spline) solve_moments(curve_, view_.kStages, moments_.data(), job_stats);
  }

  void answer(int64_t first, int64_t end, JobStats& job_stats) const {
    if (curve_.rule.parts == 1) return answer<1>(first, end, job_stats);
    curve_.rule.parts == 2 ? answer<2>(first, end, job_stats) : answer<kMostParts>(first, end, job_stats);
  }

 private:
  template <int kParts>
  void answer(int64_t first, int64_t end, JobStats& job_stats) const {
    const int64_t index = index_;
    const Track track = view_.rules.tracks[index];
    const Curve<int64_t> curve = curve_;
    const bool has_results = window_.is_fast(track.method);
    const int64_t channels = view_.channels();
    double longest = 0;
    T* row = view_.output + first * channels;
    for (int64_t j = first; j < end; ++j, row += channels) {
      if (has_results && std::isfinite(row[track.channels[0]]) &&
          std::isfinite(row[track.channels[kParts - 1]]))
        continue;
      int64_t k = ranks_.data()[rows_[j]];
      Answer answer{};
      if (takes_shortcut<kParts>(track, curve, k, view_.positions.list[j], answer)) {
        for (int p = 0; p < kParts; ++p) row[track.channels[p]] = static_cast<T>(answer.value.part[p]);
      } else {
        answer = view_.evaluate(curve, index, j, k);
        job_stats.outside += answer.is_outside ? 1 : 0;
        job_stats.spoiled += answer.is_spoiled<T>(curve.rule) ? 1 : 0;
      }
      longest = std::max(longest, answer.step);
    }
    job_stats.bridge.word = std::max(job_stats.bridge.word, Bridge::of(longest, index).word);
  }

  // Lists the track's samples, and for each row the last of them up to it. Returns how many there are.
  template <int kParts>
  int64_t gather(const Track& track) {
    int64_t* __restrict ranks = ranks_.data();
    int64_t* __restrict knots = knots_.data();
    double* __restrict values = values_.data();
    const RowKnots x = view_.row_knots;
    const int64_t channels = view_.channels();
    int64_t count = 0;
    int64_t i = 0;
    for (const int64_t end : {window_.kept, view_.knots}) {
      for (const T* row = window_.row(i); i < end; ++i, row += channels) {
        bool is_sample = true;
        for (int p = 0; p < kParts; ++p) {
          values[count * kParts + p] = row[track.channels[p]];
          is_sample &= !std::isnan(row[track.channels[p]]);
        }
        knots[count] = x[i];
        count += is_sample ? 1 : 0;
        ranks[i] = count - 1;
      }
    }
    return count;
  }

  const SplitWindow<T>& window_;
  const ColumnsView<T>& view_;
  const int64_t* rows_;
  Array<int64_t> ranks_;
  Array<int64_t> knots_;
  Array<double> values_;
  Array<double> moments_;
  int64_t index_ = 0;
  Curve<int64_t> curve_{};
};

}  // namespace

template <class T>
void resample_curves(Threads& threads, const SplitWindow<T>& window, const uint8_t* flags,
                     JobStats& job_stats) {
  const ColumnsView<T>& view = window.view;
  std::vector<int64_t> wanted;
  for (int64_t index = 0; index < view.curves; ++index) {
    const Track track = view.rules.tracks[index];
    if (!window.is_fast(track.method) ||
        (flags[track.channels[0]] | flags[track.channels[track.parts - 1]]) != 0)
      wanted.push_back(index);
  }
  if (wanted.empty()) return;

  const Array<int64_t> rows(view.queries);
  place_queries(view.row_knots, view.knots, view.positions, {rows.data(), static_cast<size_t>(view.queries)},
                Array<double>(view.queries).data());
  const Array<Position<int64_t>> positions(view.queries);
  Queries at = view.positions;
  for (int64_t j = 0; j < view.queries; ++j, at.advance()) positions.data()[j] = at.position();
  SplitWindow<T> listed = window;
  listed.view.positions = {{}, positions.data()};

  // A few tracks cannot keep the threads busy, and write to the same cache lines. So they form one group, and
  // the threads divide its queries.
  constexpr int64_t kRun = 256;
  const int64_t track_bytes = 32 * (view.knots + view.queries);
  const bool are_few = wanted.size() <= 16 && std::ssize(wanted) * track_bytes <= 32 << 20;
  const int64_t group = are_few ? std::ssize(wanted) : 1;
  const auto work = [&](int64_t first, int64_t end, JobStats& of_groups) {
    const auto share_out = [&](int64_t items, size_t item_bytes, const auto& body) {
      share_with_stats(threads, items, item_bytes, of_groups, [&](int64_t item, int64_t stop, JobStats& own) {
        for (; item < stop; ++item) body(item, own);
      });
    };
    std::vector<TrackWorker<T>> workers;
    workers.reserve(group);
    for (int64_t i = 0; i < group; ++i) workers.emplace_back(listed, rows.data());
    for (int64_t start = first * group; start < end * group; start += group) {
      share_out(group, track_bytes,
                [&](int64_t i, JobStats& own) { workers[i].prepare(wanted[start + i], own); });
      share_out((view.queries + kRun - 1) / kRun, 32 * kRun * group, [&](int64_t run, JobStats& own) {
        for (int64_t i = 0; i < group; ++i)
          workers[i].answer(run * kRun, std::min((run + 1) * kRun, view.queries), own);
      });
    }
  };
  share_with_stats(threads, std::ssize(wanted) / group, group * track_bytes, job_stats, work);
}

template void resample_curves(Threads&, const SplitWindow<float>&, const uint8_t*, JobStats&);
template void resample_curves(Threads&, const SplitWindow<double>&, const uint8_t*, JobStats&);

}  // namespace sig::cpu
