#pragma once

#include "kernels/align/offset/trace.h"

namespace sig {

// How one trace fits another that saw the same motion, with any scale, sign and bias.
struct Match {
  enum class Verdict : uint8_t {
    flat,       // There is nothing to compare: a trace is too short, or constant, or a straight line.
    weak,       // The best fit may be chance.
    ambiguous,  // Another shift fits about as well.
    clear,
  };

  Verdict verdict = Verdict::flat;
  double shift = 0;        // Sample 0 of the second trace lies this many seconds after that of the first.
  double correlation = 0;  // In the band of frequencies where the fit is most significant.
  double rival_shift = 0;  // The next best.
};

// Tries every shift at which the traces overlap, in O(n log n) time and bounded memory.
Match find_match(const Trace& first, const Trace& second);

// Whether the trace has anything to match.
bool has_motion(const Trace& trace);

}  // namespace sig
