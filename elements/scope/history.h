#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elements/core/row_seconds.h"
#include "elements/plot/envelope.h"
#include "kernels/times/steps.h"

namespace sig {

// What sigscope remembers of its rows: the envelopes of some channels over the last window. Its size depends
// only on the number of channels. Times are in seconds.
class History {
 public:
  struct Trace {
    std::string name;
    int64_t channel = 0;
    Envelope envelope = {};
  };
  // Traces that share a vertical axis.
  using Group = std::vector<Trace>;

  // A group for each column that `select` names, or for the first columns if it is empty. The parts of a
  // complex column share a group, and so do columns such as gyro_x, gyro_y and gyro_z.
  History(const Schema& schema, const std::string& select, long double window);

  // Goes on with rows of the same columns at another rate or sample type.
  void set_schema(const Schema& schema);
  // Rows that lie well before `start` are skipped.
  void add(const Rows& rows, int64_t first, int64_t end, long double start);
  void forget_before(long double start);
  void clear();

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] int64_t columns_left_out() const { return columns_left_out_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const RowSeconds& seconds() const { return seconds_; }
  [[nodiscard]] long double window() const { return window_; }
  // The knots of the envelopes do not depend on the rate, so they outlast a change of it.
  [[nodiscard]] int64_t knot_at(long double time) const;
  static constexpr int64_t kKnotsInWindow = 1 << 21;

 private:
  void add_run(const Rows& rows, int64_t first, int64_t end);
  void note_steps(const Rows& rows, int64_t first, int64_t end);

  Schema schema_;
  RowSeconds seconds_;
  long double window_;
  std::vector<Group> groups_;
  int64_t columns_left_out_ = 0;
  std::optional<long double> zero_;  // The time of knot 0.
  std::optional<long double> latest_;
  Steps steps_;
  std::optional<int64_t> last_stamp_;
};

}  // namespace sig
