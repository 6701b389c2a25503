#pragma once

#include "kernels/align/input_description.h"
#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"
#include "kernels/base/stats.h"

namespace sig {

// The Reporter of one Aligner input. Adds the input's name to diagnostics, and counts rows lost to lateness.
class InputReport : public Reporter {
 public:
  InputReport(Reporter& outer, const InputDescription& input)
      : outer_(outer), name_(input.name), place_(input.place) {}

  void report(Diagnostic diagnostic) override;

  void add_stall() { ++stalls_.count; }
  // Output rows that went out with the input's cells missing.
  void add_missed(uint64_t rows) { missed_ += rows; }
  // Counts results dropped because their output rows had already gone out. `repeated` of them were dropped
  // because the input's own time stepped back.
  void add_late(uint64_t rows, uint64_t repeated) {
    late_ += rows;
    repeated_.count += repeated;
  }

  void count(Stats& stats) const;
  void warn_of_lateness(bool is_end);

 private:
  Reporter& outer_;
  std::string name_;
  size_t place_;
  Incidents stalls_;
  uint64_t missed_ = 0;
  uint64_t missed_told_ = 0;
  uint64_t late_ = 0;
  Incidents repeated_;
};

}  // namespace sig
