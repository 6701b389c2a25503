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

// Whether a row came apart from the one before it, not in one burst with it.
inline bool is_arrival(int64_t previous, int64_t stamp, double step) {
  return ticks_between(previous, stamp) > step / 4;
}

// A line through the first stamps, made of medians so that a dropout or a delay among them does no harm.
// They cover about `span` ticks, not counting such breaks. There is none if they do not rise.
std::optional<Fit> first_fit(std::span<const int64_t> stamps, double span);

}  // namespace sig
