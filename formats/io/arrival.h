#pragma once

#include <span>

#include "formats/io/reader.h"

namespace sig {

// The value of `time` that asks for arrival stamps.
constexpr std::string_view kArrival = "arrival";

// Nanoseconds since 1970 that never step back. All the parsers of a process share this clock.
int64_t arrival_time();

// Gives rows the time at which their bytes came. The stamps rise strictly, so that no row is a duplicate.
class ArrivalStamper {
 public:
  // Throws UsageError unless the source is live.
  explicit ArrivalStamper(const ReadContext& context);

  // For the rows that `piece` completed. The last gets its time, and the others are spread before it.
  void stamp(std::span<int64_t> times, const LivePiece& piece);

 private:
  double first_step(int64_t count, const LivePiece& piece);
  double next_step(int64_t count, const LivePiece& piece);

  ByteSource& source_;
  bool spreads_;
  std::optional<int64_t> last_;
  double usual_step_ = 0;  // In nanoseconds; 0 until it is known.
};

}  // namespace sig
