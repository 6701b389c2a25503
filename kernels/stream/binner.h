#pragma once

#include <vector>

#include "kernels/base/rows.h"
#include "kernels/stream/overlay.h"
#include "kernels/stream/timetable.h"

namespace sig {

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

  Overlay& overlay() { return overlay_; }
  [[nodiscard]] int64_t first_open() const { return overlay_.first_open; }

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
  Overlay overlay_;
  std::vector<double> results_;
  bool is_open_ = false;
  int64_t open_ = 0;
  Progression edge_;  // Where the open bin ends.
  int64_t last_knot_ = 0;
  std::vector<Figures> figures_;
};

}  // namespace sig
