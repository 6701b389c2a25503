#pragma once

#include "kernels/methods/interpolate.h"
#include "kernels/plan/tracks.h"

namespace sig {

// The knot of each row in a window: its timestamp or, for regular rows with none dropped, its row number.
struct RowKnots {
  const int64_t* times;
  int64_t first;

  SIG_PORTABLE int64_t operator[](int64_t i) const { return times != nullptr ? times[i] : first + i; }
};

// A cursor over the positions of output rows. It follows `list`, or `progression` if `list` is null.
struct Queries {
  Progression progression;
  const Position<int64_t>* list = nullptr;

  [[nodiscard]] SIG_PORTABLE Position<int64_t> position() const {
    return list != nullptr ? *list : progression.position();
  }
  SIG_PORTABLE void advance() {
    if (list != nullptr) ++list;
    progression.advance();
  }
  [[nodiscard]] SIG_PORTABLE Queries after(int64_t steps) const {
    return list != nullptr ? Queries{{}, list + steps} : Queries{progression.after(steps)};
  }
};

// How the columns of a stream are interpolated.
struct ColumnRules {
  Tracks tracks;
  Ends ends = Ends::natural;
  int64_t channels = 1;              // Real numbers in a row.
  int64_t longest_step = INT64_MAX;  // A longer step is a gap. A job's complete rows are never so far apart.
  int most_parts = 1;                // The largest Track::parts of any track.
  bool has_spline = false;
  // Whether jobs include the extra rows that a backend needs to fill in missing cells (see cuda/holes.h).
  bool may_fill_holes = false;
  // If not null, each track's own longest step. `longest_step` is then the least of them.
  const int64_t* longest_steps = nullptr;

  [[nodiscard]] SIG_PORTABLE int64_t longest_step_of(int64_t track) const {
    return longest_steps != nullptr ? longest_steps[track] : longest_step;
  }
};

// A resample job in the memory of its backend. For the general path (curve.h), each track is one curve. The
// window's first and last rows count as the signal's ends, so the stream adds enough rows on either side that
// a false end affects no result.
template <class T>
struct ColumnsView {
  using Knot = int64_t;
  using Sample = T;

  const T* input;
  T* output;
  int64_t curves;
  int64_t knots;
  int64_t queries;
  RowKnots row_knots;
  Queries positions;
  ColumnRules rules;

  [[nodiscard]] SIG_PORTABLE int64_t channels() const { return rules.channels; }

  // Returns the step from row k to row k + 1, or 0 outside the window: step(k) of spline.h.
  SIG_PORTABLE double operator()(int64_t k) const {
    return k < 0 || k + 1 >= knots ? 0 : static_cast<double>(row_knots[k + 1] - row_knots[k]);
  }

  // Clamps a position to the last row, so that queries after that row repeat its value.
  [[nodiscard]] SIG_PORTABLE Position<Knot> held(Position<Knot> at) const {
    const Knot last = row_knots[knots - 1];
    return at.whole >= last ? Position<Knot>{last} : at;
  }
  [[nodiscard]] SIG_PORTABLE Position<Knot> query(int64_t j) const {
    return held(positions.after(j).position());
  }

  // The fast path computes every channel with this method, if the method has fixed weights.
  [[nodiscard]] SIG_PORTABLE Method fast_method() const { return rules.tracks.method; }
  [[nodiscard]] SIG_PORTABLE bool is_fast(Method method) const {
    return method == fast_method() && has_fixed_weights(method);
  }

  [[nodiscard]] SIG_PORTABLE int most_parts() const { return rules.most_parts; }
  [[nodiscard]] bool has_spline() const { return rules.has_spline; }
  [[nodiscard]] SIG_PORTABLE Rule rule(int64_t index) const {
    return {rules.tracks[index].method, rules.ends, Outside::missing, rules.tracks[index].parts};
  }
  [[nodiscard]] SIG_PORTABLE Knot longest_step(int64_t index) const { return rules.longest_step_of(index); }
  static constexpr int kStages = kReductionStages<T>;

  // Whether the general path must compute track `index`. `flags` marks the channels in which the fast path
  // produced a NaN or an infinity.
  [[nodiscard]] SIG_PORTABLE bool is_wanted(int64_t index, const uint8_t* flags) const {
    const Track track = rules.tracks[index];
    return !is_fast(track.method) || (flags[track.channels[0]] | flags[track.channels[track.parts - 1]]) != 0;
  }

  [[nodiscard]] SIG_PORTABLE bool is_falling(int64_t /*index*/) const { return false; }

  // Reads row i of the track. Returns false if the track's value is missing there.
  SIG_PORTABLE bool read(int64_t index, int64_t i, Knot& at, Value& value) const {
    const Track track = rules.tracks[index];
    at = row_knots[i];
    for (int p = 0; p < track.parts; ++p) value.part[p] = input[i * channels() + track.channels[p]];
    return !track.is_missing(input + i * channels());
  }

  // Computes query j of the track, unless the fast path already wrote a finite result. `k` is a search hint,
  // and is updated. Which path computes a cell depends only on nearby rows, so results are bit-identical
  // however the stream is split into buffers.
  SIG_PORTABLE Answer evaluate(const Curve<Knot>& curve, int64_t index, int64_t j, int64_t& k) const {
    const Track track = rules.tracks[index];
    T* row = output + j * channels();
    if (is_fast(track.method) && std::isfinite(row[track.channels[0]]) &&
        std::isfinite(row[track.channels[track.parts - 1]]))
      return {};
    const Position<Knot> at = query(j);
    k = last_not_above(curve.knots, curve.count, at.whole, k);
    if (is_angle(track.method)) return evaluate_angle(curve, track, k, at, row[track.channels[0]]);
    const Answer answer = answer_at(curve, k, at);
    for (int p = 0; p < track.parts; ++p) row[track.channels[p]] = static_cast<T>(answer.value.part[p]);
    return answer;
  }

  static SIG_PORTABLE Answer evaluate_angle(Curve<Knot> curve, const Track& track, int64_t k,
                                            Position<Knot> at, T& result) {
    // The last knot that the result depends on decides the unit and the range.
    const bool is_between = curve(k) > 0 && at.past(curve.knots[k]) > 0;
    const Knot last = k < 0 ? INT64_MIN : curve.knots[is_between ? k + 1 : k];
    const Method unit = curve.rule.method = track.angle.unit_at(last);
    const bool is_signed = last >= track.angle.signed_from;
    const Answer answer = answer_at(curve, k, at);
    // Rounding to f32 may reach the end of the range again.
    const auto angle = static_cast<T>(wrapped_if_angle(answer.value.part[0], unit, is_signed));
    result = static_cast<T>(wrapped_if_angle(angle, unit, is_signed));
    return answer;
  }
};

}  // namespace sig
