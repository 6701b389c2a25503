#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "kernels/base/reporter.h"

namespace sig::csv {

// Collects warnings that can recur on any row. Each kind is reported with its first line and a count.
class Notices {
 public:
  enum Kind : uint8_t {
    // Left out.
    no_time,
    garbled,
    ignored_cell,
    empty_row,
    row_like_comment,
    // Left missing.
    stray_word,
    row_of_words,
    // Guessed.
    doubtful_mark,
    no_offset,
    // Repaired.
    reordered,
    bad_encoding,
    // Inaccurate.
    rounded,
    kinds
  };

  // `describe` runs only for the earliest line.
  template <class Describe>
  void add(Kind kind, int64_t line, Describe describe) {
    Count& entry = counts_.at(kind);
    if (entry.count++ == 0 || line < entry.line) entry = {entry.count, line, describe(), entry.told};
  }
  void add(const Notices& others);
  // Until `is_end`, reports a kind only when it is first seen and whenever its count has grown tenfold.
  void report(Reporter& reporter, bool is_end);
  // The first line that any notice is about.
  [[nodiscard]] int64_t first_line() const;
  // The rows that were dropped because they could not be read.
  [[nodiscard]] uint64_t unreadable() const { return counts_[garbled].count + counts_[no_time].count; }

 private:
  struct Count {
    int64_t count = 0;
    int64_t line = 0;
    Message text;
    int64_t told = 0;
  };
  std::array<Count, kinds> counts_;
};

}  // namespace sig::csv
