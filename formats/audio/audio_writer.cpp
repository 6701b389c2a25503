#include "formats/audio/audio_writer.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "formats/audio/narrower.h"
#include "formats/audio/rate_fit.h"
#include "formats/binary/dropped.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

void check_sample_type(const AudioFileKind& kind, SampleType type) {
  if (type.is_complex()) throw Error("audio cannot hold complex samples ({}); write npy or raw", type.name());
  if (std::ranges::count(kind.scalars, type.scalar) > 0) return;
  std::string names;
  for (const Scalar scalar : kind.scalars) names += (names.empty() ? "" : ", ") + SampleType{scalar}.name();
  throw Error("{} cannot hold {}; give `output-type` one of {} (values are not rescaled)", kind.name,
              type.name(), names);
}

int sample_bits(const AudioFileKind& kind, const std::string& asked, const Schema& schema) {
  if (schema.type.scalar != Scalar::i32) {
    if (asked != "auto")
      throw Error("`bits` is for i32 rows, and these are {}; give `output-type=i32`", schema.type.name());
    return 8 * static_cast<int>(schema.type.size());
  }
  if (asked == "auto") return schema.is_24_bit ? 24 : kind.most_bits;
  const int bits = std::stoi(asked);
  if (bits > kind.most_bits)
    throw Error("this build writes {} of at most {} bits; WAV holds 32", kind.name, kind.most_bits);
  return bits;
}

uint32_t speakers_of(const Schema& schema) {
  const auto kept = schema.notes.find(kSpeakersNote);
  if (kept == schema.notes.end()) return 0;
  const auto speakers = static_cast<uint32_t>(std::strtoul(kept->second.c_str(), nullptr, 10));
  return std::popcount(speakers) == schema.columns ? speakers : 0;
}

AudioLayout audio_layout_of(const AudioFileKind& kind, const Settings& settings, const Schema& schema) {
  check_sample_type(kind, schema.type);
  if (schema.columns > kind.most_channels) {
    throw Error("there are {} columns, but {} holds at most {} channels; in a table, `select` chooses some",
                schema.columns, kind.name, kind.most_channels);
  }
  return {schema.type.scalar, sample_bits(kind, settings.text("bits"), schema),
          static_cast<int>(schema.columns), speakers_of(schema), load_audio_tags(schema)};
}

class AudioWriter : public Writer {
 public:
  AudioWriter(AudioFileKind kind, const Settings& settings, const Schema& schema, const WriteContext& context)
      : kind_(std::move(kind)), context_(context), seen_{RateFit(schema.time.tick())} {
    if (!context.sink.can_rewrite()) {
      throw Error("{} needs an output that can seek, as its header is written last; give -o FILE",
                  kind_.name);
    }
    check_has_times(schema);
    if (schema.time.timing == Timing::regular) rate_ = checked_rate(schema.time.rate);
    layout_ = audio_layout_of(kind_, settings, schema);
    warn_of_carried_columns(schema, "audio", context.reporter);
    encoder_ = kind_.make_encoder(layout_, context);
  }

  void write_rows(const Schema& schema, const Rows& rows) override {
    try {
      held_.push_back(accept(schema, rows));
    } catch (const Error&) {
      has_refused_ = true;
      if (rows.count == 1) throw;
      // Bisection finds the bad row, and writes all rows before it.
      const int64_t half = rows.count / 2;
      write(schema, slice(schema, rows, 0, half));
      write(schema, slice(schema, rows, half, rows.count - half));
      throw;
    }
    has_rows_ = true;
    if (!rate_ && !kind_.may_correct_rate) try_to_settle();
    if (rate_ || kind_.may_correct_rate) append_held();
  }

  void finish() override {
    if (!has_rows_ && has_refused_) return;
    if (!has_rows_) throw Error("the result has no rows");
    append_held();
    encoder_->finish();
    if (has_refused_) return;
    if (!rate_) checked_rate(seen_.stamps.require().rate);
    seen_.narrower.report(context_.reporter);
    seen_.spacing.summarize(context_.reporter);
  }

 private:
  // The timing of the rows accepted so far.
  struct Seen {
    RateFit stamps;
    EvenSpacing spacing{Message("write a table")};
    Narrower narrower{};
  };

  int checked_rate(const Rational& rate) const {
    const int whole = whole_rate(rate);
    if (whole > kind_.most_rate) {
      throw Error("{} does not take {} Hz; the highest `rate` that it takes is {}", kind_.name, whole,
                  kind_.most_rate);
    }
    return whole;
  }

  // Returns the samples of `rows`. Changes nothing if it throws.
  Bytes accept(const Schema& schema, const Rows& rows) {
    Seen seen = seen_;
    seen.spacing.check(schema, rows);
    seen.stamps.add(rows.times.as<const int64_t>());
    if (pace_) {
      seen.stamps.check(*pace_);
    } else if (seen.stamps.count() >= (context_.is_live ? kLiveRowsToSettleRate : kRowsToSettleRate)) {
      checked_rate(seen.stamps.require().rate);
    }
    Bytes samples =
        layout_.bits == 24 ? seen.narrower.narrow(schema, rows, kind_.bytes_of_24_bits) : rows.values;
    seen_ = std::move(seen);
    return samples;
  }

  // A live recording must reach the file within a second, so its rate is fixed after half a second of stamps.
  void try_to_settle() {
    const RateFit& stamps = seen_.stamps;
    if (stamps.count() < kRowsToSettleRate && !(context_.is_live && stamps.seconds() >= Rational(1, 2)))
      return;
    pace_ = stamps.find();
    if (pace_) rate_ = checked_rate(pace_->rate);
  }

  // A provisional rate. Stamps that fit no whole rate end in an Error, but a recording must keep its rows
  // until then.
  [[nodiscard]] int best_rate() const {
    if (rate_) return *rate_;
    if (seen_.stamps.count() < 2) return 1;
    const auto pace = seen_.stamps.find();
    const Rational rate = pace ? pace->rate : seen_.stamps.measured();
    return static_cast<int>(std::clamp<Int128>(rate.round(), 1, kind_.most_rate));
  }

  void append_held() {
    const int rate = best_rate();
    for (const Bytes& samples : std::exchange(held_, {})) encoder_->append(samples, rate);
  }

  AudioFileKind kind_;
  WriteContext context_;
  AudioLayout layout_;
  std::unique_ptr<AudioEncoder> encoder_;
  Seen seen_;
  std::optional<int> rate_;        // Once it can no longer change.
  std::optional<WholeRate> pace_;  // The same, for stamped rows.
  std::vector<Bytes> held_;
  bool has_rows_ = false;
  bool has_refused_ = false;
};

}  // namespace

std::vector<Property> audio_write_properties() {
  return {Property::choice(
      "bits", "The depth of audio from i32 rows; auto: 24 if they were 24-bit audio, else 32",
      {{"auto", "The depth of the input"}, {"24", "24 bits in a sample"}, {"32", "32 bits in a sample"}})};
}

std::unique_ptr<Writer> make_audio_writer(AudioFileKind kind, const Settings& settings, const Schema& schema,
                                          const WriteContext& context) {
  return std::make_unique<AudioWriter>(std::move(kind), settings, schema, context);
}

}  // namespace sig
