#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/base/incidents.h"
#include "kernels/base/rows.h"
#include "kernels/plan/columns_view.h"

namespace sig {

// Finds the tracks of a live stream whose next sample is so late that rows must be output without it.
// Lateness is measured in the rows' own times, so buffer boundaries do not affect it.
class LateColumnTracker {
 public:
  // A query needs `reach` samples after it. `wait` is in knot units; unset, it is three steps of the slowest
  // track. `schema` and the list of the tracks must outlive this.
  LateColumnTracker(const Schema& schema, const ColumnRules& rules, int reach, std::optional<double> wait)
      : schema_(schema), tracks_(rules.tracks), reach_(reach), wait_(wait) {}

  // Whether a track that was given up has a sample in this row.
  [[nodiscard]] bool has_return(const Rows& rows, int64_t row) const;
  // Examines up to `count` rows from `first` on, and returns how many. Stops before any row but the first for
  // which has_return() is true.
  int64_t watch(const Rows& rows, int64_t first, int64_t count);
  // Stops waiting for the tracks that are holding rows back.
  void give_up();
  // Call at the end of a signal.
  void clear();

  // For each track, the knot of its last sample if it was given up, else INT64_MAX. May be empty.
  [[nodiscard]] const std::vector<int64_t>& given_up() const { return given_up_; }
  [[nodiscard]] bool holds_rows() const { return holding_ > 0; }
  // The results and `usual`, the input's usual step, are in knot units. The look-ahead includes the wait once
  // a cell has been missing, or with `expects_lapse`.
  [[nodiscard]] double look_ahead(double usual, bool expects_lapse) const;
  [[nodiscard]] double stall_timeout(double usual) const;

  Incidents& incidents() { return incidents_; }
  [[nodiscard]] uint64_t count() const { return incidents_.count; }
  [[nodiscard]] int64_t first_track() const { return first_track_; }

 private:
  // The state of a track with recent missing cells. Its steps are counted in rows.
  struct Lapse {
    bool is_watched = false;
    bool has_sample = false;
    int64_t missed = 0;  // Rows since its last sample.
    int64_t last_knot = 0;
    int64_t due_knot = 0;  // Where its next sample was due.
    std::array<int64_t, 8> steps{};
    int64_t step = 1;

    void learn(int64_t next_step);
  };

  template <class T>
  [[nodiscard]] const T* cells_of(const Rows& rows, int64_t row) const {
    return reinterpret_cast<const T*>(rows.values.data + row * schema_.row_bytes());
  }
  [[nodiscard]] bool is_missing(const Rows& rows, int64_t row, int64_t track) const;
  [[nodiscard]] bool is_holding(int64_t track) const;
  void note(const Rows& rows, int64_t row);
  void note_cell(int64_t track, bool is_missing, int64_t knot);
  void give_up(int64_t track);

  const Schema& schema_;
  Tracks tracks_;
  int reach_;
  std::optional<double> wait_;
  std::vector<Lapse> lapses_;  // Empty until a cell is missing.
  std::vector<int64_t> given_up_;
  int64_t watched_ = 0;
  int64_t holding_ = 0;
  int64_t slowest_ = 1;
  int64_t rows_ = 0;  // Of this signal.
  int64_t last_knot_ = 0;
  std::string last_place_;
  Incidents incidents_;
  int64_t first_track_ = 0;
};

}  // namespace sig
