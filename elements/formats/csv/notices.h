#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "kernels/base/reporter.h"

namespace sig::csv {

// The warnings that may come for any row. Each is given once, with its first line and a count.
class Notices {
 public:
  enum Kind : uint8_t {
    stray_word,
    doubtful_mark,
    no_time,
    no_offset,
    garbled,
    ignored_cell,
    empty_row,
    kinds
  };

  // `describe` runs only for the earliest line.
  template <class Describe>
  void add(Kind kind, int64_t line, Describe describe) {
    Tally& tally = tallies_.at(kind);
    if (tally.count++ == 0 || line < tally.line) tally = {tally.count, line, describe()};
  }
  void add(const Notices& others);
  void report(Reporter& reporter) const;

 private:
  struct Tally {
    int64_t count = 0;
    int64_t line = 0;
    std::string text;
  };
  std::array<Tally, kinds> tallies_;
};

}  // namespace sig::csv
