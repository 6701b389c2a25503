#pragma once

#include <cmath>
#include <list>
#include <map>

#include "kernels/align/aligned_input.h"
#include "kernels/align/delays.h"
#include "kernels/align/timekeeper.h"

namespace sig {

// The time that the output covers.
enum class Span : uint8_t {
  common,     // The time that all inputs cover.
  all,        // The time that any input covers.
  automatic,  // The time that any live input covers; with no live input, `common`. Or else `frames`.
  frames,     // The frames of the first input, if it is video and there is no rate.
};

struct AlignOptions {
  // The target has a rate or a calendar, or is empty. Its bounds and the column numbers refer to
  // joined_schema().
  ResampleOptions resample;

  Span span = Span::automatic;
  bool has_absent_inputs = false;  // See Aligner::forget_absent_inputs().
  bool may_change = false;         // Whether the inputs keep their recent rows, for Aligner::change().
  // If set, replaces resample.column_methods whenever a new input adds columns.
  std::function<std::vector<ColumnChoice>(const Schema&)> choose_columns;
};

struct AlignChange {
  Target target;                            // As in AlignOptions.
  std::map<size_t, Rational> time_offsets;  // By input. The others keep theirs.
};

// Resamples several streams onto one clock. It has no thread and reads no clock: the caller feeds inputs for
// which wants() is true, with arrival times in seconds, and calls expire() if idle at deadline().
class Aligner {
 public:
  // Inputs are numbered from 0, in this order. Each has its own `is_live`; `context.is_live` is ignored.
  Aligner(const StreamContext& context, std::vector<InputDescription> inputs, AlignOptions options,
          double now);

  // Whether the input may take feed(), flush(), end(), remove() or renew().
  [[nodiscard]] bool wants(size_t input) const;
  void feed(size_t input, const Rows& rows, double arrival);
  // Marks a discontinuity in the input: its signal ends, and later rows start a new one.
  void flush(size_t input);
  void end(size_t input);
  // Ends the input. The output continues, with this input's cells missing.
  void remove(size_t input);
  // Adds an input, or changes the schema of input `before`. Returns the input's number: `before` if its
  // columns are the same, and otherwise a new number, with the new columns appended to the output.
  size_t renew(std::optional<size_t> before, InputDescription input, double now);
  // An absent input is one whose schema is not known yet. While there is one, the output does not end, and
  // each row waits as for a late input. Call this once all absent inputs have joined or ended.
  void forget_absent_inputs();
  // Call after a failure, here or upstream: the output then ends with the live inputs, whatever the span. An
  // input whose rows caused an Error has already ended at that row.
  void wind_up();

  // Goes on with other output times and offsets from the next output row, or from the first for which every
  // input still has its rows. Throws Error, and changes nothing, if they do not suit the inputs.
  void change(AlignChange change);

  // Each call above ends with a pass over all inputs. defer() postpones those passes until advance().
  void defer() { is_deferred_ = true; }
  void advance();

  // The time at which to call expire(), so that rows stop waiting for a late input or column.
  [[nodiscard]] std::optional<double> deadline() const;
  void expire(double now);

  // Whether the output is complete. Later input only extends the time spans quoted in an error.
  [[nodiscard]] bool is_over() const { return is_over_; }
  // After the end: gives the warnings and the summary. Throws Error if the inputs had no time in common.
  void report();

  // Whether the input is a file, and so far ahead of the output that more of it would delay a change().
  [[nodiscard]] bool is_far_ahead(size_t input) const;
  // Whether the output has the times of a first input that is video.
  [[nodiscard]] bool follows_frames() const { return timekeeper_ && inputs_.front().medium == Medium::video; }
  [[nodiscard]] const InputDescription& input(size_t input) const { return inputs_.at(input); }
  [[nodiscard]] bool is_live() const { return is_live_; }
  // The most seconds that a live row is held while no input stalls.
  [[nodiscard]] double latency() const;
  [[nodiscard]] std::vector<Stats> stats_of_inputs() const;
  // The sums over all inputs, with the first input's rate. Neither this nor stats_of_inputs() sets rows_out.
  [[nodiscard]] Stats stats() const;

 private:
  // An input's place in the output.
  struct Slot {
    int64_t first_column = 0;
    int64_t first_carried = 0;
    std::vector<ColumnChoice> choices;
    Stats earlier;  // The totals of its retired sources.
  };
  // An input with one schema. A slot has several Sources while rows of an earlier schema are still going out.
  struct Source {
    Source(const StreamContext& context, const InputDescription& input, int tick_exp, double now,
           bool may_change, size_t place, bool is_late)
        : aligned(context, input, tick_exp, now, may_change), slot(place), joined_late(is_late) {}

    AlignedInput aligned;
    DelayMeter delay;
    size_t slot;
    bool joined_late;
    bool is_removed = false;
  };
  // The rows up to `end` stop waiting for an input at `time`.
  struct Due {
    double time;
    int64_t end;
  };

  [[nodiscard]] Source& current(size_t input) const { return *current_.at(input); }
  void set_target(Target given);
  void add_slot(const Schema& schema);
  void use_input(Source& source);
  [[nodiscard]] ResampleOptions options_of(size_t slot) const;
  [[nodiscard]] std::vector<ColumnType> output_types() const;
  void start_input(Source& source);
  void note_ordered(Source& source, const Rows& rows);
  [[nodiscard]] bool has_only_frames() const;
  [[nodiscard]] bool offers_times(size_t input) const;
  void follow_timekeeper();
  void update() {
    if (!is_deferred_) advance();
  }
  bool work();
  void retire_inputs();

  [[nodiscard]] Span span() const;
  [[nodiscard]] static bool sets_span(const Source& source, Span span);
  [[nodiscard]] int64_t first_row() const;
  [[nodiscard]] int64_t end_row() const;
  bool join();
  void deliver(const std::function<void()>& body);
  void announce();
  void skip_empty(int64_t end);
  void emit(int64_t end);
  [[nodiscard]] std::shared_ptr<const TextCells> join_carried(int64_t end) const;

  [[nodiscard]] std::optional<Message> describe_no_overlap() const;

  // The longest usual step of the live inputs, in seconds. `unknown` stands in for a step not yet known.
  [[nodiscard]] double slowest_step(double unknown) const;
  [[nodiscard]] double default_wait(const Source& source, double since) const;
  [[nodiscard]] double longest_pause(const Source& source, double since) const;
  [[nodiscard]] double late_at(const Source& source, double since) const;
  [[nodiscard]] bool vouches_for(const AlignedInput& aligned) const;
  [[nodiscard]] std::optional<Due> first_ready(int64_t row, double look_ahead) const;
  [[nodiscard]] std::optional<Due> due(const Source& source) const;
  [[nodiscard]] std::optional<Due> absent_due() const;
  [[nodiscard]] double times_deadline() const;
  [[nodiscard]] double zero_deadline() const;
  void give_up_times();
  void give_up_zero();

  [[nodiscard]] bool has_bins() const;
  [[nodiscard]] Rational time_of_row(int64_t row) const;
  [[nodiscard]] std::optional<Rational> seam() const;
  void trim_histories();
  void rewind(Source& source, const AlignChange& change, const std::optional<Rational>& seam);
  void apply_change();
  void find_next_row(const TimeAxis& before, const std::optional<Rational>& old_zero, int64_t offset);

  StreamContext context_;
  std::vector<InputDescription> inputs_;
  AlignOptions options_;
  Schema output_;
  SampleType input_type_;
  OutputStage output_stage_;
  std::vector<Slot> slots_;
  std::list<Source> sources_;
  std::vector<Source*> current_;

  std::optional<Rational> zero_;  // In ticks; none until the first input's first row settles it.
  std::unique_ptr<OutputTimes> calendar_times_;  // For a calendar, which the first input shares.
  std::optional<Timekeeper> timekeeper_;         // Unless the output has a rate or a calendar.
  std::shared_ptr<TimeList> list_;               // The timekeeper's.
  Frontier frontier_;
  std::optional<int64_t> absent_passed_;  // While inputs are absent, rows before this need not wait for them.
  int64_t next_ = AlignedInput::kNoRow;
  int64_t origin_row_ = 0;  // The row at the output's offset 0.
  bool has_begun_ = false;
  bool is_over_ = false;
  bool is_live_ = false;
  bool is_deferred_ = false;

  std::optional<AlignChange> change_;  // One that has yet to be applied.
  bool bins_start_at_rows_ = false;
  // What seam() and the last listed time were at the last change, and the row that followed.
  std::optional<Rational> seam_of_change_;
  std::optional<int64_t> last_listed_;
  int64_t row_after_change_ = AlignedInput::kNoRow;
  double seam_seconds_ = -INFINITY;  // When next_ was trimmed_at_.
  int64_t trimmed_at_ = AlignedInput::kNoRow;
};

}  // namespace sig
