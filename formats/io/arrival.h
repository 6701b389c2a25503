#pragma once

#include <span>

#include "formats/io/reader.h"

namespace sig {

// The value of `time` that asks for arrival stamps.
constexpr std::string_view kArrival = "arrival";

// Returns monotonic nanoseconds since 1970. All the parsers of a process share this clock.
int64_t arrival_time();

// Timestamps rows with their time of arrival. The timestamps rise strictly, so that no row is a duplicate.
class ArrivalStamper {
 public:
  // Throws UsageError unless the source is live.
  explicit ArrivalStamper(const ReadContext& context);

  // Stamps the rows that `piece` completed. The last gets the piece's time; the rest are spread before it.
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
