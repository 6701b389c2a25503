#include "elements/audio/even_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "elements/formats/binary/dropped.h"
#include "kernels/base/error.h"
#include "kernels/stream/converter.h"

namespace sig {
namespace {

// Stamps are within a quarter of a step, so this many tell whole rates apart up to 500 kHz.
constexpr size_t kRowsToSettle = 262'144;
constexpr size_t kLiveRowsToSettle = 64;
constexpr size_t kMostHeldBytes = size_t{32} << 20;
constexpr const char* kRemedy = "write a table";

// A whole rate, and how many ticks a stamp may lie from it because it was rounded.
struct Pace {
  Rational rate;
  Rational step;
  Rational slack;

  [[nodiscard]] bool fits(Int128 ticks, int64_t rows) const {
    const Rational slip = ticks - rows * step;
    return std::max(slip, 0 - slip) <= slack;
  }
};

[[noreturn]] void refuse_rate(const Rational& rate) {
  throw Error(
      "the rows come at {:.10g} Hz, but audio needs a whole rate; resample with a whole --rate, or ignore "
      "the times with --input-rate",
      rate.to_double());
}

// `stamps` are evenly spaced. Few rounded ones fit several rates, of which the roundest is taken.
Pace pace_of(const std::vector<int64_t>& stamps, const Rational& tick) {
  if (stamps.size() < 2) throw Error("one row has no rate, which audio needs; give --input-rate");
  const int64_t steps = std::ssize(stamps) - 1;
  const Int128 span = Int128{stamps.back()} - stamps.front();
  const Rational measured = steps / (span * tick);
  int64_t resolution = 1'000'000'000'000'000'000;
  bool is_rounded = false;
  for (size_t i = 1; i < stamps.size(); ++i) {
    const int64_t step = stamps[i] - stamps[i - 1];
    while (step % resolution != 0) resolution /= 10;
    is_rounded |= step != stamps[1] - stamps[0];
  }
  for (const int unit : {1000, 100, 25, 1}) {
    const Rational rate = (measured / unit).round() * unit;
    if (rate == 0) continue;
    const Rational step = 1 / (rate * tick);
    const Pace pace = {rate, step, std::clamp<Rational>(resolution, step / 1'000'000, step / 4)};
    // Equal steps show no rounding, unless it is too fine to have shown yet.
    const bool is_exact = !is_rounded && resolution * Rational(1000) > step;
    if (is_exact ? rate == measured : pace.fits(span, steps)) return pace;
  }
  refuse_rate(measured);
}

class EvenRows : public Stream {
 public:
  EvenRows(const StreamContext& context, const Format& input, SampleType type)
      : context_(context), input_(input), type_(type) {
    if (input.timing == Timing::none)
      throw Error("the rows have no times, and audio needs a rate; give --input-rate");
    warn_of_carried_columns(input, "audio", context.reporter);
    if (input.timing == Timing::regular) converter_.emplace(context, input, type);
  }

  void feed(const Rows& rows) override {
    if (std::exchange(has_ended_, false)) spacing_ = EvenSpacing(kRemedy);
    spacing_.check(input_, rows);
    if (converter_) {
      convert(rows);
      return;
    }
    held_.push_back(rows);
    std::ranges::copy(rows.times.as<const int64_t>(), std::back_inserter(stamps_));
    const bool is_full = stamps_.size() > 1 && stamps_.size() * input_.row_bytes() >= kMostHeldBytes;
    if (is_full || stamps_.size() >= (context_.is_live ? kLiveRowsToSettle : kRowsToSettle)) settle();
  }

  void flush() override {
    if (!held_.empty()) settle();
    reset();
  }

  void reset() override {
    held_.clear();
    stamps_.clear();
    count_ = 0;
    has_ended_ = true;
  }

  void report() override {
    if (converter_) converter_->report();
    spacing_.summarize(context_.reporter);
  }

 private:
  void settle() {
    pace_ = pace_of(stamps_, input_.tick());
    Format regular = input_;
    regular.timing = Timing::regular;
    regular.rate = pace_.rate;
    regular.origin = origin_ = stamps_.front();
    converter_.emplace(context_, regular, type_);
    stamps_ = {};
    for (const Rows& rows : std::exchange(held_, {})) convert(rows);
  }

  void convert(Rows rows) {
    if (input_.timing == Timing::stamped) {
      const auto stamps = rows.times.as<const int64_t>();
      if (count_ == 0) first_stamp_ = stamps.front();
      rows.offset = to_int64(((Int128{first_stamp_} - origin_) / pace_.step).round() + count_);
      count_ += rows.count;
      const Int128 span = Int128{stamps.back()} - first_stamp_;
      if (!pace_.fits(span, count_ - 1)) refuse_rate((count_ - 1) / (span * input_.tick()));
      rows.times = {};
    }
    rows.pts = rows.duration = std::nullopt;
    converter_->feed(rows);
  }

  StreamContext context_;
  Format input_;
  SampleType type_;
  EvenSpacing spacing_{kRemedy};
  bool has_ended_ = false;
  std::vector<Rows> held_;
  std::vector<int64_t> stamps_;  // Of the held rows.
  std::optional<Converter> converter_;
  Pace pace_;
  int64_t origin_ = 0;
  int64_t first_stamp_ = 0;  // Of this signal, as is the count.
  int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<Stream> make_even_rows(const StreamContext& context, const Format& input, SampleType type) {
  return std::make_unique<EvenRows>(context, input, type);
}

}  // namespace sig
