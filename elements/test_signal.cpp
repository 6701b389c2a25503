#include "elements/test_signal.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
// Values of random()'s `second_key`. Noise uses the sample's index in its row, from 0 up.
constexpr uint64_t kJitterKey = UINT64_MAX;
constexpr uint64_t kDropoutKey = UINT64_MAX - 1;

std::vector<Choice> waveforms() {
  return {{"sine", "A sine wave"},
          {"square", "A square wave"},
          {"ramp", "A steady rise"},
          {"noise", "Uniform white noise"},
          {"constant", "One value"}};
}

// One step of SplitMix64.
uint64_t mix(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

std::complex<double> turn(double turns) {
  return std::polar(1.0, 2 * std::numbers::pi * (turns - std::floor(turns)));
}

template <class T>
T to_sample(double value) {
  if constexpr (std::is_integral_v<T>) {
    value = std::clamp<double>(std::nearbyint(value), std::numeric_limits<T>::min(),
                               std::numeric_limits<T>::max());
  }
  return static_cast<T>(value);
}

}  // namespace

std::vector<Property> TestSignal::properties() {
  constexpr double kLarge = 1e18;
  std::vector<Choice> types = sample_type_choices();
  std::ranges::stable_partition(types, [](const Choice& type) { return type.name == "f32"; });
  return {
      Property::choice("waveform", "The shape of every column over time", waveforms()),
      Property::integer("columns", "Samples in each row", 8, 1, kMaxColumns),
      Property::choice("type", "The sample type; integers are rounded and saturated", types),
      Property::text("rate", "Rows each second, such as 48k or 30000/1001 (default 1000)"),
      Property::real("frequency", "Of sine and square, in Hz", 1, -kLarge, kLarge),
      Property::real("amplitude", "The peak, or a ramp's rise in one second", 1, -kLarge, kLarge),
      Property::real("bias", "Added to every sample", 0, -kLarge, kLarge),
      Property::real("jitter", "Each row is late by a random time of up to this many steps", 0, 0, 1),
      Property::real("dropouts", "The share of rows that are lost", 0, 0, 0.99),
      Property::integer("dropout-rows", "How many neighbouring rows are lost together", 1, 1, 1'000'000),
      Property::flag("stamped", "Stamp the rows even without jitter or dropouts"),
      Property::text("origin", "The time of the first row, such as 1760000000s (default 0)"),
      Property::integer("seed", "Chooses the noise, the jitter and the dropouts", 0, 0, INT32_MAX),
  };
}

TestSignal::TestSignal(const Settings& settings)
    : rate_(settings.text("rate").empty() ? 1000 : parse_rate(settings.text("rate"), "rate")),
      step_(kSecond / rate_),
      frequency_(settings.real("frequency")),
      amplitude_(settings.real("amplitude")),
      bias_(settings.real("bias")),
      jitter_(settings.real("jitter")),
      dropouts_(settings.real("dropouts")),
      dropout_rows_(settings.integer("dropout-rows")),
      seed_(mix(settings.integer("seed"))) {
  const std::vector<Choice> all = waveforms();
  waveform_ =
      static_cast<Waveform>(std::ranges::find(all, settings.text("waveform"), &Choice::name) - all.begin());
  schema_.type = sample_type_named(settings.text("type")).value();
  schema_.columns = settings.integer("columns");
  if (jitter_ > 0 || dropouts_ > 0 || settings.flag("stamped")) {
    if (step_ < 1)
      throw UsageError("stamps are whole nanoseconds, so stamped rows need a rate of at most 1G");
    schema_.time.timing = Timing::stamped;
  } else {
    schema_.time.timing = Timing::regular;
    schema_.time.rate = rate_;
  }
  if (const std::string& origin = settings.text("origin"); !origin.empty())
    schema_.time.origin = to_int64((parse_signed_duration(origin, "origin") * kSecond).round());
  if (waveform_ != Waveform::sine && waveform_ != Waveform::square) return;
  for (int64_t column = 0; column < schema_.columns; ++column) {
    phases_.push_back(turn(static_cast<double>(column) / static_cast<double>(schema_.columns)));
  }
}

// Uniform in [0, 1).
double TestSignal::random(uint64_t first_key, uint64_t second_key) const {
  return static_cast<double>(mix(mix(seed_ ^ first_key) ^ second_key) >> 11U) * 0x1p-53;
}

int64_t TestSignal::due(int64_t slot) const {
  return to_int64((Int128{slot} * to_int64(step_.num()) + step_.den() / 2) / step_.den());
}

Rows TestSignal::times(int64_t first, int64_t count) const {
  Rows rows;
  rows.offset = first;
  if (schema_.time.timing == Timing::regular) {
    rows.count = count;
    return rows;
  }
  const Bytes stamps = allocate_bytes(count * sizeof(int64_t));
  // Less than the shortest step, so that stamps rise strictly.
  const double latest = jitter_ * static_cast<double>(step_.floor());
  for (int64_t slot = first; slot < first + count; ++slot) {
    if (random(slot / dropout_rows_, kDropoutKey) < dropouts_) continue;
    const auto delay = static_cast<int64_t>(latest * random(slot, kJitterKey));
    stamps.as<int64_t>()[rows.count++] = to_int64(Int128{schema_.time.origin} + due(slot) + delay);
  }
  rows.times = stamps.slice(0, rows.count * sizeof(int64_t));
  return rows;
}

void TestSignal::fill(const Rows& rows, const Bytes& values) const {
  const bool stamped = schema_.time.timing == Timing::stamped;
  const double per_second = stamped ? kSecond : rate_.to_double();
  std::vector<double> row(schema_.columns * schema_.type.parts);
  for (int64_t i = 0; i < rows.count; ++i) {
    const int64_t time = stamped ? rows.times.as<const int64_t>()[i] - schema_.time.origin : rows.offset + i;
    compute_row(time, static_cast<double>(time) / per_second, row);
    with_scalar(schema_.type.scalar, [&]<class T>(T) {
      std::ranges::transform(row, &values.as<T>()[i * row.size()],
                             [this](double value) { return to_sample<T>(value + bias_); });
    });
  }
}

void TestSignal::compute_row(int64_t key, double seconds, std::span<double> row) const {
  const size_t parts = schema_.type.parts;
  if (waveform_ == Waveform::constant) {
    std::ranges::fill(row, amplitude_);
  } else if (waveform_ == Waveform::noise) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = amplitude_ * (2 * random(key, i) - 1);
  } else if (waveform_ == Waveform::ramp) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = amplitude_ * seconds + static_cast<int>(i / parts);
  } else {
    const std::complex<double> now = turn(frequency_ * seconds);
    const auto shape = [this](double sine) {
      return amplitude_ * (waveform_ == Waveform::sine ? sine : std::copysign(1.0, sine));
    };
    for (size_t column = 0; column < phases_.size(); ++column) {
      const std::complex<double> point = now * phases_[column];
      if (parts == 2) row[2 * column] = shape(point.real());
      row[parts * column + parts - 1] = shape(point.imag());
    }
  }
}

}  // namespace sig
