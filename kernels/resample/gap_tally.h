#pragma once

#include <map>

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"
#include "kernels/resample/gap_limits.h"

namespace sig {

// Counts the gaps that the default limits leave missing, and warns of them.
class GapTally {
 public:
  // The references, and the list of the tracks, must outlive this.
  GapTally(const Schema& schema, const Tracks& tracks, const GapLimits& limits)
      : schema_(schema), tracks_(tracks), limits_(limits) {}

  // Counts a gap between two rows, which ends at `row`.
  void add(const Rows& rows, int64_t row, int64_t length);
  // Counts the gaps that missing cells make. The rows must be on the host.
  void scan(const Rows& rows);
  // Call at the end of a signal.
  void restart();

  [[nodiscard]] bool has_warned() const { return gaps_.told > 0; }
  // `unit` is the seconds in a knot unit, or 0 for rows without times.
  void warn(Reporter& reporter, bool is_end, double unit);

 private:
  const Schema& schema_;
  Tracks tracks_;
  const GapLimits& limits_;
  std::optional<int64_t> last_knot_;
  // For each track whose latest cell is missing: the knot of its last sample, if it has had one.
  std::map<int64_t, std::optional<int64_t>> lapses_;
  Incidents gaps_;
  double length_ = 0;
  int64_t last_counted_ = INT64_MIN;  // Gaps that end at one row count once.
  std::string first_column_;          // Empty if the first gap was between two rows.
};

}  // namespace sig
