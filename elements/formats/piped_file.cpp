#include "elements/formats/piped_file.h"

#include <algorithm>
#include <limits>

#include "formats/io/arrival.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// A pipe counts as a file if it ends within kPauseSeconds, or if kSampleBytes arrive with no pause that long
// and their timestamps advance kLeastSpeed times as fast as the clock.
constexpr double kPauseSeconds = 0.25;
constexpr size_t kSampleBytes = 1 << 20;
constexpr double kLeastSpeed = 10;
// The most that is buffered while waiting for the pipe to end.
constexpr size_t kMostPeekedBytes = 32 << 20;
// Below this pace, waiting for the sample would hold a sensor's rows back for over 10 s.
constexpr double kLeastBytesPerSecond = 100'000;

// The peeked bytes. They count as live, so that a reader skips bad rows and a truncated last row.
class PeekedSource : public ByteSource {
 public:
  explicit PeekedSource(std::deque<Bytes> pieces) : pieces_(std::move(pieces)) {}

  size_t read(std::span<std::byte> into) override {
    size_t filled = 0;
    while (filled < into.size() && !pieces_.empty()) {
      Bytes& front = pieces_.front();
      const size_t count = std::min(front.size, into.size() - filled);
      std::copy_n(front.data, count, into.data() + filled);
      filled += count;
      front = front.slice(count, front.size - count);
      if (front.size == 0) pieces_.pop_front();
    }
    return filled;
  }
  [[nodiscard]] std::optional<int64_t> size() const override { return std::nullopt; }
  void seek(int64_t /*position*/) override {}
  [[nodiscard]] bool is_live() const override { return true; }
  [[nodiscard]] bool was_cut_off() const override { return true; }

 private:
  std::deque<Bytes> pieces_;
};

// Twice the range of the narrower half, so that one garbled stamp does not count.
double robust_range(std::span<const int64_t> stamps) {
  if (stamps.size() < 3) return 0;
  const auto range = [](std::span<const int64_t> part) {
    const auto [least, most] = std::ranges::minmax(part);
    return static_cast<double>(most) - static_cast<double>(least);
  };
  const size_t half = stamps.size() / 2;
  return 2 * std::min(range(stamps.first(half + 1)), range(stamps.subspan(half)));
}

// Returns the seconds that the rows in `pieces` span. Rows without times span 0, or infinity if a header
// gives their count, which a sensor cannot know.
double seconds_covered(std::deque<Bytes> pieces, const FileFormat& file_format, const Settings& settings,
                       ReadHint hint) {
  PeekedSource source(std::move(pieces));
  HeldWarnings unheard;
  const ReadContext context{source, unheard, hint, allocate_bytes};
  Schema schema;
  int64_t count = 0;
  std::vector<int64_t> stamps;
  try {
    const auto reader = file_format.make_reader(settings, context);
    schema = reader->open();
    if (schema.time.timing == Timing::none)
      return reader->length() ? std::numeric_limits<double>::infinity() : 0;
    while (const auto rows = reader->next()) {
      count += rows->count;
      const auto times = rows->times.as<const int64_t>();
      stamps.insert(stamps.end(), times.begin(), times.end());
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The rows so far are enough. The real reader will report any error other than the truncation.
  }
  return schema.time.timing == Timing::regular ? static_cast<double>(count) / schema.time.rate.to_double()
                                               : robust_range(stamps) * schema.time.tick().to_double();
}

}  // namespace

bool is_piped_file(PadSource& source, const FileFormat& format, const Settings& settings, ReadHint hint) {
  if (settings.text("time") == kArrival) return false;
  double deadline = kPauseSeconds;
  for (size_t wanted = kSampleBytes;;) {
    PadSource::Peek peek = source.peek(wanted, deadline);
    if (peek.was_interrupted || peek.longest_pause >= kPauseSeconds) return false;
    if (peek.has_ended) return true;
    if (static_cast<double>(peek.size) < kLeastBytesPerSecond * peek.seconds) return false;
    // A device that delivers large blocks seems fast during the first, so an early answer must hold for the
    // whole of kPauseSeconds.
    const bool is_early = peek.seconds < kPauseSeconds && peek.size < kMostPeekedBytes;
    const bool is_fast = seconds_covered(std::move(peek.pieces), format, settings, hint) >
                         kLeastSpeed * (is_early ? kPauseSeconds : peek.seconds);
    if (is_fast && peek.size >= kSampleBytes) return true;
    if (!is_fast && !is_early) return false;
    wanted = is_early ? kMostPeekedBytes : kSampleBytes;
    if (!is_early) deadline += kPauseSeconds;
  }
}

}  // namespace sig
