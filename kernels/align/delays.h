#pragma once

#include <cmath>
#include <deque>

// How far a live input is behind the others. Times and arrivals are in seconds, each on its own clock.
namespace sig {

// An input that is silent for longer than this has stalled, and is not just behind. It is also how long the
// first row of an input is waited for: boards that restart when their port is opened take a few seconds.
constexpr double kSilentSeconds = 10;

// Records when each recent signal time was first reached by any input.
class Frontier {
 public:
  // Rows from time `first` to `last` came at `arrival`.
  void note(double first, double last, double arrival);
  // Returns how long before `arrival` any input first reached `time`; 0 if none has.
  [[nodiscard]] double delay_of(double time, double arrival) const;

 private:
  struct Mark {
    double time;
    double arrival;
  };

  std::deque<Mark> marks_;
  double start_ = 0;  // The first time that was noted.
};

// The longest delay of one input in the last minute or two. A burst counts with the delay of its first row.
class DelayMeter {
 public:
  // Measures the delay of a buffer whose first row has `time`.
  void measure(const Frontier& frontier, double time, double arrival);
  // Marks the input's stamps up to `time` as valid. Rows that step back before `time` are not measured.
  void confirm(double time) { confirmed_ = time; }

  [[nodiscard]] double delay() const { return std::fmax(older_, newer_); }
  // Whether the input has run long enough at `now` (2 s) for delay() to include its bursts.
  [[nodiscard]] bool is_settled(double now) const { return now >= first_arrival_ + 2; }

 private:
  double first_arrival_ = INFINITY;
  double confirmed_ = -INFINITY;
  double older_ = 0;
  double newer_ = 0;
  double newer_since_ = -INFINITY;
};

}  // namespace sig
