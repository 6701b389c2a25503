#pragma once

#include <cstdint>
#include <optional>

namespace sig {

// What an element has seen since it started, for monitoring.
struct Stats {
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t garbled = 0;             // Lines, datagrams and stamps that were skipped.
  uint64_t late = 0;                // Rows that were dropped because later ones had gone on.
  uint64_t duplicate = 0;           // Rows with the time of another.
  std::optional<uint64_t> missing;  // Cells of the input, where they are counted.
  uint64_t gaps = 0;
  uint64_t stalls = 0;  // Times that rows went out without a late input or column.
  double rate = 0;      // Of the input lately, in Hz; 0 while it is not known.
  double latency = 0;   // In seconds.

  // Adds the counts.
  void add(const Stats& other) {
    rows_in += other.rows_in;
    rows_out += other.rows_out;
    garbled += other.garbled;
    late += other.late;
    duplicate += other.duplicate;
    if (other.missing) missing = missing.value_or(0) + *other.missing;
    gaps += other.gaps;
    stalls += other.stalls;
  }
};

}  // namespace sig
