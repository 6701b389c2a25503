#pragma once

#include <cstdint>
#include <vector>

#include "kernels/base/rational.h"

namespace sig {

// The decision on one row's timestamp. Verdicts come in row order.
struct Verdict {
  enum class Kind : uint8_t {
    plain,
    garbled,    // Its stamp has nothing to do with its neighbours'.
    early,      // Its stamp is too early for its place among the rows.
    shifted,    // The first row on a new line, after a dropout or a change of rate.
    clock_set,  // The first row of a new signal.
    unfitted,   // There was no line to put it on.
  };
  int64_t time = 0;
  Kind kind = Kind::plain;
};

using Verdicts = std::vector<Verdict>;

// Returns to − from without overflow. Exact up to 2^53 ticks.
inline double ticks_between(int64_t from, int64_t to) {
  int64_t ticks = 0;
  return __builtin_sub_overflow(to, from, &ticks) ? static_cast<double>(Int128{to} - from)
                                                  : static_cast<double>(ticks);
}

}  // namespace sig
