#pragma once

#include <gst/gst.h>

#include <optional>

#include "elements/core/handles.h"
#include "kernels/base/rational.h"

// What the caps on one side of a Transform mean for its other side.
namespace sig {

struct ResamplerCaps {
  bool frees_format;   // Whether audio may change its format, as well as its rate.
  bool prefers_same;   // Whether the unchanged rate of audio is listed first.
  bool keeps_columns;  // Whether rows keep their number of columns. Their other fields are left open.
};
Owned<GstCaps> across_resampler(const GstCaps* caps, const ResamplerCaps& rules);

// Returns the input, of any media type, that gives `downstream` with one row for each row. It has the same
// rates and, with `keeps_columns`, as many columns. Input that needs no change of format comes first.
Owned<GstCaps> input_for(const GstCaps* downstream, bool keeps_columns);

// Returns the rate that caps of rows allow nearest to `wanted`. With no `wanted`, returns the first rate that
// they ask for, or the lowest of a range that does not reach down to 1 Hz.
std::optional<Rational> nearest_row_rate(const GstCaps* caps, const std::optional<Rational>& wanted);

}  // namespace sig
