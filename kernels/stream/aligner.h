#pragma once

#include <list>

#include "kernels/stream/lane.h"

namespace sig {

// An input that all others must wait for is reported after so many seconds. Boards that restart when their
// port is opened take a few.
constexpr double kSilentSeconds = 10;

struct AlignOptions {
  // Its target has a rate or nothing. Bounds and chosen columns are those of joined_format().
  ResampleOptions resample;
  bool chooses_method = true;  // Whether regular inputs take sinc, where the output is regular too.
  bool spans_all = false;
};

// Puts several streams on one clock. It has no thread and reads no clock: the caller gives it the input that
// it wants, with the time of arrival in seconds, and calls expire() when it has none and deadline() is past.
class Aligner {
 public:
  // Inputs are numbered from 0, in this order. Whether one is live is its own matter, not the context's.
  Aligner(const StreamContext& context, std::vector<AlignInput> inputs, AlignOptions options, double now);

  // Whether the input may take feed(), flush(), end(), remove() or renew().
  [[nodiscard]] bool wants(size_t input) const;
  void feed(size_t input, const Rows& rows, double arrival);
  // Its next rows do not follow on.
  void flush(size_t input);
  void end(size_t input);
  // The output goes on without it, with its cells missing.
  void remove(size_t input);
  // A further input, or a new format of the one numbered `before`. Returns its number, which stays if its
  // columns do; else they are added to the output's.
  size_t renew(std::optional<size_t> before, AlignInput input, double now);

  // When rows stop waiting for a late input or column.
  [[nodiscard]] std::optional<double> deadline() const;
  void expire(double now);

  // Whether the output is complete. Later input only counts towards the spans in an error.
  [[nodiscard]] bool is_over() const { return is_over_; }
  // After the end: gives the warnings and the summary. Throws Error if the inputs had no time in common.
  void report();

  [[nodiscard]] bool is_live() const;
  // The most seconds that a live row is held.
  [[nodiscard]] double latency() const;
  [[nodiscard]] Stats stats(size_t input) const;
  // The sums over all inputs, and the rate of the first. Neither counts the rows out.
  [[nodiscard]] Stats stats() const;

 private:
  // An input's place in the output.
  struct Slot {
    int64_t first_column = 0;
    int64_t first_carried = 0;
    std::vector<ColumnChoice> choices;
    Stats earlier;  // Of its lanes that are gone.
  };
  // A slot has more than one while the rows of an earlier format are on their way out.
  struct Source {
    Source(const StreamContext& context, const AlignInput& input, int tick_exp, double now, size_t place,
           bool is_late)
        : lane(context, input, tick_exp, now), slot(place), joined_late(is_late) {}

    Lane lane;
    size_t slot;
    bool joined_late;
    bool is_removed = false;
  };
  // The rows up to `end` stop waiting for a lane at `time`.
  struct Due {
    double time;
    int64_t end;
  };

  [[nodiscard]] Source& current(size_t input) const { return *current_.at(input); }
  void add_slot(const Format& format);
  void add_lane(size_t slot, bool joined_late, double now);
  void start_lane(Source& source);
  void take_times(const Format& format, const Rows& rows);
  void advance();
  bool work();
  void retire_lanes();

  [[nodiscard]] int64_t first_row() const;
  [[nodiscard]] int64_t end_row() const;
  bool join();
  void announce();
  void skip_empty(int64_t end);
  void emit(int64_t end);
  [[nodiscard]] std::shared_ptr<const TextCells> join_carried(int64_t end) const;

  // An input whose step is not known yet counts with `unknown_step`.
  [[nodiscard]] double wait(double unknown_step = 1) const;
  [[nodiscard]] bool vouches_for(const Lane& lane) const;
  [[nodiscard]] std::optional<Due> due(const Lane& lane) const;
  [[nodiscard]] std::optional<double> silence_deadline() const;
  void check_overlap() const;

  StreamContext context_;
  std::vector<AlignInput> inputs_;
  AlignOptions options_;
  Format output_;
  SampleType lane_type_;
  Delivery delivery_;
  std::vector<Slot> slots_;
  std::list<Source> sources_;
  std::vector<Source*> current_;

  std::optional<Rational> zero_;    // In ticks; none until the first input's first row settles it.
  std::shared_ptr<TimeList> list_;  // The first input's times, if they are the output's.
  int64_t next_ = Lane::kNoRow;
  int64_t origin_row_ = 0;  // The one that has the output's offset 0.
  bool has_begun_ = false;
  bool is_over_ = false;
  std::optional<double> told_silence_;  // The last arrival before the silence that was warned of.
};

}  // namespace sig
