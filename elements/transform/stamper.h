#pragma once

#include <gst/gst.h>

#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Gives each row a timestamp. A regular row gets its own time. Rows with no times are spread over the running
// time of their buffer, or all get that of its PTS if it has no duration. That brings a warning, unless they
// are the lines of one frame.
class Stamper {
 public:
  Stamper(const Schema& input, bool is_video);

  [[nodiscard]] const Schema& schema() const { return output_; }
  // Throws Error for rows that have neither times nor a PTS.
  void stamp(Rows& rows, const GstSegment& segment, Reporter& reporter);

 private:
  TimeAxis input_;
  Schema output_;
  bool warns_of_equal_stamps_;
};

}  // namespace sig
