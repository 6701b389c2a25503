#pragma once

#include <span>

#include "formats/io/reader.h"

namespace sig {

// The values of `time` that ask for arrival stamps, and for the source's capture times.
constexpr std::string_view kArrival = "arrival";
constexpr std::string_view kPts = "pts";

constexpr bool stamps_pieces(std::string_view time) { return time == kArrival || time == kPts; }

// Returns monotonic nanoseconds since 1970. All the parsers of a process share this clock.
int64_t arrival_time();

// Timestamps rows by the piece that they came in. The timestamps rise strictly, so that no row is a
// duplicate, unless the source's own times step back.
class ArrivalStamper {
 public:
  // `time` is kArrival or kPts. Throws UsageError unless the source is live.
  ArrivalStamper(const ReadContext& context, std::string_view time);

  // Stamps the rows that `piece` completed. By arrival, the last gets the piece's time and the rest are
  // spread before it. By PTS, the first gets the piece's PTS and the rest are spread after it.
  void stamp(std::span<int64_t> times, const LivePiece& piece);

 private:
  double first_step(int64_t count, const LivePiece& piece);
  double next_step(int64_t count, const LivePiece& piece);
  void stamp_by_pts(std::span<int64_t> times, const LivePiece& piece);
  double step_after_pts(int64_t count, const LivePiece& piece);

  ByteSource& source_;
  bool by_pts_;
  bool spreads_;
  std::optional<int64_t> last_;
  double usual_step_ = 0;  // In nanoseconds; 0 until it is known.
  LivePiece last_piece_;
  int64_t rows_of_last_piece_ = 0;
};

// For the summary: "time of arrival".
const char* describe_stamps(std::string_view time);

}  // namespace sig
