#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "kernels/base/reporter.h"

namespace sig::csv {

// The warnings that may come for any row. Each is given with its first line and a count.
class Notices {
 public:
  enum Kind : uint8_t {
    stray_word,
    row_of_words,
    doubtful_mark,
    no_time,
    no_offset,
    garbled,
    ignored_cell,
    empty_row,
    row_like_comment,
    reordered,
    bad_encoding,
    kinds
  };

  // `describe` runs only for the earliest line.
  template <class Describe>
  void add(Kind kind, int64_t line, Describe describe) {
    Tally& tally = tallies_.at(kind);
    if (tally.count++ == 0 || line < tally.line) tally = {tally.count, line, describe(), tally.told};
  }
  void add(const Notices& others);
  // Before the end, only at the first of a kind and at each tenfold count.
  void report(Reporter& reporter, bool is_end);
  // The first line that any notice is about.
  [[nodiscard]] int64_t first_line() const;
  // The rows that were dropped because they could not be read.
  [[nodiscard]] uint64_t unreadable() const { return tallies_[garbled].count + tallies_[no_time].count; }

 private:
  struct Tally {
    int64_t count = 0;
    int64_t line = 0;
    std::string text;
    int64_t told = 0;
  };
  std::array<Tally, kinds> tallies_;
};

}  // namespace sig::csv
