#include "kernels/align/common_clock.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sig {
namespace {

constexpr int64_t kNanoseconds = 1'000'000'000;

// Tells times since 1970, and a `time-offset` that converts to or from them, from times since a start.
bool is_decades(const Rational& seconds) { return std::abs(seconds.to_double()) > 1e9; }

int64_t nanoseconds_of(const Schema& schema, const Rows& rows, int64_t row) {
  const Int128 time = (time_of(schema, rows, row) * Rational::power_of_ten(schema.time.tick_exp + 9)).round();
  return static_cast<int64_t>(std::clamp<Int128>(time, INT64_MIN, INT64_MAX));
}

// `count` times from `first` on, where the next one would be `end`.
Bytes even_times(int64_t first, int64_t end, int64_t count) {
  Bytes bytes = allocate_bytes(count * sizeof(int64_t));
  const double step = ticks_between(first, end) / static_cast<double>(count);
  for (int64_t row = 0; row < count; ++row)
    bytes.as<int64_t>()[row] = Line::plus(first, static_cast<double>(row) * step + 0.5);
  return bytes;
}

// Returns whether the rows were regular until now.
bool make_stamped(Schema& schema) {
  if (schema.time.timing != Timing::regular) return false;
  schema.time.timing = Timing::stamped;
  schema.time.rate = schema.time.origin = 0;
  schema.time.tick_exp = -9;
  return true;
}

}  // namespace

CommonClock::CommonClock(std::span<const InputDescription> first_inputs, Read read) : read_(std::move(read)) {
  for (const InputDescription& input : first_inputs) note(input);
  const InputDescription& first = first_inputs.front();
  const bool has_dates = first.is_live && first.schema.time.unit == "date";
  has_begun_in_arrival_time_ = first.medium == Medium::rows && (has_arrivals_ || has_dates);
  has_begun_in_running_time_ = has_media_ && !has_begun_in_arrival_time_;
}

void CommonClock::note(const InputDescription& input) {
  has_media_ = has_media_ || input.medium != Medium::rows;
  has_arrivals_ = has_arrivals_ || (input.schema.time.is_arrival && !is_decades(input.time_offset));
}

const InputDescription& CommonClock::admit(size_t number, const InputDescription& input) {
  note(input);
  if (!zero_ && has_begun_in_arrival_time_ && (has_media_ || has_arrivals_)) zero_ = 0;
  Input& added = inputs_[number];
  added = {.given = input.schema, .described = input, .samples = {}, .last_time = added.last_time};
  const TimeAxis& time = input.schema.time;
  if (input.medium == Medium::audio) added.kind = Kind::samples;
  if (input.medium == Medium::video) added.kind = Kind::running;
  if (input.medium == Medium::rows &&
      (!input.is_live || is_decades(input.time_offset) || time.timing == Timing::none ||
       (time.timing == Timing::stamped && time.tick_exp != -9)))
    added.kind = Kind::own;
  // Rows that will probably need stamps get them from the start, which spares their signal a break.
  const bool may_move =
      added.kind == Kind::unknown &&
      (is_decades(time.origin * time.tick()) ? has_media_ && zero_ != 0
                                             : has_arrivals_ || (has_media_ && input.schema.is_audio));
  if (input.is_live && (added.kind == Kind::samples || may_move)) make_stamped(added.described.schema);
  return added.described;
}

void CommonClock::read() {
  const bool is_first = !pipeline_.has_readings();
  if (const auto reading = read_(is_first)) pipeline_.observe(*reading);
  if (is_first) first_start_ = pipeline_.start();
}

CommonClock::Kind CommonClock::kind_of(const Input& input, const Rows& rows) {
  constexpr double kNearNow = 60e9;
  const int64_t first = nanoseconds_of(input.given, rows, 0);
  if (input.given.time.is_arrival) return Kind::arrival;
  if (is_decades(Rational(first, kNanoseconds))) {
    // Such as the stamps of a program on this machine.
    const auto now = read_(true);
    return now && std::abs(ticks_between(now->arrival, first)) < kNearNow ? Kind::arrival : Kind::own;
  }
  if (!rows.pts) return Kind::own;
  // A live parser gives no duration, and its PTS is when the last row came.
  if (!rows.duration)
    return first <= *rows.pts && *rows.pts <= nanoseconds_of(input.given, rows, rows.count - 1)
               ? Kind::running
               : Kind::own;
  // Rows that were audio upstream, unless they are replayed at another pace.
  const double pace = static_cast<double>(rows.count * kNanoseconds) / static_cast<double>(*rows.duration);
  const bool is_sound =
      input.given.is_audio && std::abs(pace - input.given.time.rate.to_double()) < pace / 10;
  if (is_sound && (has_media_ || has_arrivals_)) return Kind::samples;
  return std::abs(ticks_between(*rows.pts, first)) < kNanoseconds ? Kind::running : Kind::own;
}

bool CommonClock::is_apart(const Input& input, const Rows& rows) const {
  constexpr double kFar = 60e9;
  const auto is_live_media = [](const auto& other) {
    return other.second.described.is_live && other.second.described.medium != Medium::rows;
  };
  return input.kind == Kind::own && input.described.time_offset == 0 && rows.pts && zero_ != 0 &&
         std::abs(ticks_between(*rows.pts, nanoseconds_of(input.given, rows, 0))) > kFar &&
         std::ranges::any_of(inputs_, is_live_media);
}

// A file's times do not move on in a pause, but its rows wait.
int64_t CommonClock::from_running(const Input& input, int64_t running) const {
  if (!zero_ || is_decades(input.described.time_offset)) return running;
  if (input.described.is_live) return to_int64(Int128{pipeline_.arrival_at(running)} - *zero_);
  return to_int64(Int128{running} + first_start_ - *zero_);
}

CommonClock::Retimed CommonClock::retime(size_t number, Rows rows) {
  Input& input = inputs_.at(number);
  const bool is_first = input.kind == Kind::unknown;
  if (is_first) input.kind = kind_of(input, rows);
  const bool is_running = input.kind == Kind::running || input.kind == Kind::samples;
  if (is_running && !has_begun_in_arrival_time_) has_begun_in_running_time_ = true;
  if (input.kind == Kind::arrival && !has_begun_in_running_time_) has_begun_in_arrival_time_ = true;
  const bool meets_other_clock = input.kind == Kind::arrival && !zero_ && (has_media_ || has_arrivals_);
  if (meets_other_clock || (is_running && zero_)) read();
  if (meets_other_clock) zero_ = has_begun_in_arrival_time_ ? 0 : pipeline_.start();

  Retimed result{std::move(rows)};
  result.is_apart = is_first && is_apart(input, result.rows);
  input.kind == Kind::samples ? count_samples(input, result) : move_times(input, result);
  input.may_jump = false;
  return result;
}

void CommonClock::count_samples(Input& input, Retimed& result) const {
  Rows& rows = result.rows;
  const Rational& rate = input.given.time.rate;
  const auto counted = [&] { return to_int64((Int128{input.count} * kNanoseconds / rate).round()); };
  const bool is_first = !input.samples.has_readings();
  if (rows.pts || is_first) {
    const int64_t time = rows.pts ? from_running(input, *rows.pts) : input.last_time;
    result.follows_break = input.samples.observe(counted(), time, input.may_jump);
  }
  const int64_t first = input.samples.convert(counted());
  if (is_first || result.follows_break)
    input.first_row = to_int64((first * rate / kNanoseconds).round()) - input.count;
  rows.offset = input.first_row + input.count;
  input.count += rows.count;
  input.last_time = input.samples.convert(counted());

  Schema& schema = input.described.schema;
  if (input.samples.has_drifted() || input.described.medium == Medium::rows)
    result.is_renewed = make_stamped(schema);
  if (schema.time.timing != Timing::stamped) return;
  rows.times = even_times(first, input.last_time, rows.count);
  rows.offset = input.count - rows.count;
}

void CommonClock::move_times(Input& input, Retimed& result) const {
  Rows& rows = result.rows;
  const auto moved = [&](int64_t time) {
    if (input.kind == Kind::running) return from_running(input, time);
    return input.kind == Kind::arrival ? to_int64(Int128{time} - zero_.value_or(0)) : time;
  };
  const bool may_move = input.kind != Kind::own && zero_;
  const int64_t last = may_move ? nanoseconds_of(input.given, rows, rows.count - 1) : 0;
  const bool moves = may_move && moved(last) != last;
  if (moves) result.is_renewed = make_stamped(input.described.schema);
  if (input.given.time.timing == Timing::regular && input.described.schema.time.timing == Timing::stamped) {
    rows.times = even_times(nanoseconds_of(input.given, rows, 0),
                            nanoseconds_of(input.given, rows, rows.count), rows.count);
  }
  if (!moves) return;
  const Bytes given = std::exchange(rows.times, allocate_bytes(rows.times.size));
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = given.as<const int64_t>()[row];
    // Each reading changes the conversion a little, which must not put two rows out of order.
    const bool is_later = input.last_given != INT64_MIN && time > input.last_given;
    input.last_time = is_later ? std::max(moved(time), Line::plus(input.last_time, 1)) : moved(time);
    input.last_given = time;
    rows.times.as<int64_t>()[row] = input.last_time;
  }
}

}  // namespace sig
