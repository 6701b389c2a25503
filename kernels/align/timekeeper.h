#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "kernels/times/output_times.h"

namespace sig {

// Lists the output times of an Aligner that has no rate. They are normally the first input's times. Before
// that input starts, while it is stalled and after it ends, the next input stands in, so that its rows are
// not lost. The input in use is the "keeper". Every input offers its times, and offers that the list has
// passed are dropped.
class Timekeeper {
 public:
  // Offered times that have waited since `since`, because `inputs` may still offer earlier ones.
  struct Holdup {
    std::vector<size_t> inputs;
    double since;
  };

  // Only times within the target's bounds are listed. With `keeps_lead_in`, an input that starts more than a
  // step before the first stands in until then.
  Timekeeper(const Target& target, bool keeps_lead_in);

  [[nodiscard]] const std::shared_ptr<TimeList>& list() const { return list_; }

  // Lets the input offer times, or offer them again after finish(). The lowest `rank` comes first.
  void admit(size_t input, size_t rank);
  // `times` are sorted int64 ticks. A file's `arrival` is infinite, since a file makes no other input late.
  void offer(size_t input, Bytes times, double arrival);
  // Call when the keeper resumes after a stall: as at the start, other inputs may have earlier times.
  void forget_keeper() { keeper_.reset(); }
  // Declares that the input will offer no more times.
  void finish(size_t input);

  [[nodiscard]] std::optional<Holdup> holdup() const;
  // Advances one step without the late inputs of holdup(). Returns the end of the output rows that they miss.
  int64_t pass_over();

  // The input whose times were listed last.
  [[nodiscard]] std::optional<size_t> keeper() const { return keeper_; }
  [[nodiscard]] bool has_given_times(size_t input) const { return candidates_.at(input).has_given_times; }
  // How many of the input's times are on offer.
  [[nodiscard]] int64_t backlog(size_t input) const { return candidates_.at(input).backlog; }
  [[nodiscard]] bool is_finished() const;

 private:
  struct Offer {
    Bytes times;
    double arrival;
  };
  struct Candidate {
    size_t rank = 0;
    std::deque<Offer> offers;
    int64_t backlog = 0;
    bool is_finished = false;
    bool has_given_times = false;

    [[nodiscard]] int64_t next_time() const { return offers.front().times.as<const int64_t>().front(); }
    // Removes and returns the times of the oldest offer up to `last`.
    Bytes take(int64_t last);
  };

  void step();
  void advance();
  [[nodiscard]] std::optional<size_t> next_keeper() const;
  [[nodiscard]] std::optional<size_t> next_input() const;
  [[nodiscard]] size_t earliest_beside(size_t next) const;
  void list_from(size_t input, int64_t last);
  void add_to_list(std::span<const int64_t> times);

  std::shared_ptr<TimeList> list_ = std::make_shared<TimeList>();
  Int128 start_;
  Int128 end_;
  bool keeps_lead_in_;
  std::vector<Candidate> candidates_;  // By input.
  std::vector<size_t> order_;          // The inputs that were admitted, by rank.
  std::optional<size_t> keeper_;
};

}  // namespace sig
