#pragma once

#include <deque>
#include <span>
#include <vector>

#include "kernels/base/rows.h"
#include "kernels/plan/tracks.h"
#include "kernels/stream/timetable.h"

namespace sig {

// The results of some bins that hold rows. The others are missing.
struct Bins {
  std::vector<int64_t> numbers;  // Their output rows, rising.
  std::vector<double> values;    // A whole row for each.
};

// Gives the mean, sum, minimum or maximum of the rows in each output step. It keeps no rows, so a bin can be
// of any length; it adds them in their order, so the result does not depend on how they were cut.
class Binner {
 public:
  // A bin is [t, t + step), or with `labels_end`, (t − step, t].
  Binner(const Format& input, const Tracks& tracks, const Timetable& timetable, bool labels_end);

  [[nodiscard]] int64_t bin_of(int64_t knot) const;

  void feed(const Rows& rows);
  // Closes the last bin.
  void finish();
  void clear();

  // The bins before this one are complete.
  [[nodiscard]] int64_t first_open() const { return is_open_ ? open_ : INT64_MAX; }
  // The first complete bin that holds rows, from `first` on; INT64_MAX if there is none. Earlier ones are
  // dropped.
  int64_t first_filled(int64_t first);
  // Hands over those from `first` up to `end`.
  Bins take(int64_t first, int64_t end);

  // Writes the tracks' lanes of the rows from `first` on.
  void write(const Bins& bins, int64_t first, std::span<double> rows) const;

 private:
  // One lane of the open bin. The sum is compensated: a day of rows would otherwise lose the promised digits.
  struct Figures {
    double sum = 0;
    double error = 0;
    double least = INFINITY;
    double most = -INFINITY;
    int64_t count = 0;

    void add(double value);
    [[nodiscard]] double result(Method method) const;
  };

  template <class T>
  void add_rows(const Rows& rows);
  void open(int64_t knot);

  Scalar scalar_;
  int64_t lanes_;
  Tracks tracks_;
  const Timetable& timetable_;
  bool labels_end_;
  bool is_open_ = false;
  int64_t open_ = 0;
  Progression edge_;  // Where the open bin ends.
  int64_t last_knot_ = 0;
  std::vector<Figures> figures_;
  std::deque<int64_t> numbers_;
  std::deque<double> values_;
};

}  // namespace sig
