#pragma once

#include <gst/gst.h>

#include "kernels/base/rows.h"

namespace sig {

// Gives each row a timestamp. A regular row gets its own time. Rows with no times are spread over the running
// time of their buffer, or all get that of its PTS if it has no duration.
class Stamper {
 public:
  explicit Stamper(const Schema& input);

  [[nodiscard]] const Schema& schema() const { return output_; }
  // Throws Error for rows that have neither times nor a PTS.
  void stamp(Rows& rows, const GstSegment& segment) const;

 private:
  TimeAxis input_;
  Schema output_;
};

}  // namespace sig
