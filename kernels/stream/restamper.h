#pragma once

#include <optional>
#include <vector>

#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"
#include "kernels/base/stats.h"

namespace sig {

// The first stage for stamped rows, in the order in which they came: mends what their clock did to them.
class Restamper {
 public:
  // Rows of one run of the clock.
  struct Stretch {
    Rows rows;
    bool starts_anew = false;  // The clock was set, so the signal before them has ended.
  };

  struct Options {
    bool dejitters = false;
    bool is_live = false;
    // In ticks. A live stream starts anew after a longer jump, which would be past --max-fill.
    int64_t longest_jump = INT64_MAX;
  };

  // `format` must outlive this.
  Restamper(const Format& /*format*/, const Options& /*options*/) {}

  // Both return no empty stretch. After flush(), the next rows are a new signal.
  std::vector<Stretch> feed(const Rows& rows) { return {{rows}}; }
  std::vector<Stretch> flush() { return {}; }

  // Gives the warnings that are due, and with `is_end` the summary too.
  void report(Reporter& /*reporter*/, bool /*is_end*/) {}
  // Adds what it has skipped.
  void count(Stats& /*stats*/) const {}
};

}  // namespace sig
