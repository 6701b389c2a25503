#pragma once

#include <functional>
#include <map>

#include "kernels/align/input_description.h"
#include "kernels/align/pipeline_clock.h"
#include "kernels/base/rows.h"

namespace sig {

// Puts the inputs of an Aligner on one clock, where some have arrival stamps and others pipeline times. That
// clock is the one of arrival stamps, which never stops, so a pause is a gap and costs no input a row. If the
// first input is audio or video, it counts from the pipeline's start. It also times audio by its PTS.
//
// Without an arrival, audio or video input, no time changes. Inputs are known by any number.
class CommonClock {
 public:
  // Reads both clocks. While the pipeline is not playing, it returns nothing unless the reading `is_needed`.
  using Read = std::function<std::optional<PipelineClock::Reading>(bool is_needed)>;

  struct Retimed {
    Rows rows;
    bool follows_break = false;  // The times have jumped, so these rows start a new signal.
    bool is_renewed = false;     // described() has changed: the rows are stamped from these on.
    bool is_apart =
        false;  // These are the first rows of a live input that live audio or video will never meet.
  };

  // `first_inputs` are those that the output starts with, in order. Each must still be admitted.
  CommonClock(std::span<const InputDescription> first_inputs, Read read);

  // Adds an input, or changes its schema. Returns described().
  const InputDescription& admit(size_t number, const InputDescription& input);
  // The input as the Aligner sees it.
  [[nodiscard]] const InputDescription& described(size_t number) const {
    return inputs_.at(number).described;
  }
  // Notes a discontinuity in the input.
  void flush(size_t number) { inputs_.at(number).may_jump = true; }
  // The PTS of `rows` is a running time. They must not be empty.
  Retimed retime(size_t number, Rows rows);

 private:
  // What an input's times are.
  enum class Kind : uint8_t { unknown, own, arrival, running, samples };

  struct Input {
    Schema given;
    InputDescription described;
    Kind kind = Kind::unknown;
    bool may_jump = false;
    DriftTracker samples;  // From the count of samples, in nanoseconds.
    int64_t count = 0;
    int64_t first_row = 0;  // The row number of sample 0, while the rows are regular.
    int64_t last_given = INT64_MIN;
    int64_t last_time = 0;  // Of the last row; for samples, of their end.
  };

  void note(const InputDescription& input);
  void read();
  [[nodiscard]] Kind kind_of(const Input& input, const Rows& rows);
  [[nodiscard]] bool is_apart(const Input& input, const Rows& rows) const;
  [[nodiscard]] int64_t from_running(const Input& input, int64_t running) const;
  void count_samples(Input& input, Retimed& result) const;
  void move_times(Input& input, Retimed& result) const;

  Read read_;
  PipelineClock pipeline_;
  std::map<size_t, Input> inputs_;
  bool has_media_ = false;
  bool has_arrivals_ = false;
  bool has_begun_in_running_time_ = false;
  bool has_begun_in_arrival_time_ = false;
  int64_t first_start_ = 0;  // PipelineClock::start() at the first reading.
  std::optional<int64_t>
      zero_;  // The arrival time at time 0. Unset while running times can stay as they are.
};

}  // namespace sig
