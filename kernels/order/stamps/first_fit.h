#pragma once

#include <optional>
#include <span>

#include "kernels/order/stamps/delay_band.h"
#include "kernels/order/stamps/line.h"

namespace sig {

struct Fit {
  Line line;
  DelayBand band;
};

// Whether a row arrived separately from the previous row, and not in the same burst.
inline bool is_arrival(int64_t previous, int64_t stamp, double step) {
  return ticks_between(previous, stamp) > step / 4;
}

// Fits a line to the first stamps, using medians so that a dropout or a delay does no harm. `span` is about
// how many ticks the stamps cover, excluding such breaks. Returns nothing if the stamps do not rise.
std::optional<Fit> first_fit(std::span<const int64_t> stamps, double span);

}  // namespace sig
