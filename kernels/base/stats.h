#pragma once

#include <cstdint>
#include <optional>

namespace sig {

// What an element has seen since it started, for monitoring.
struct Stats {
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t garbled = 0;             // Lines, datagrams and stamps that were skipped.
  uint64_t late = 0;                // Rows dropped because later rows had already been output.
  uint64_t duplicate = 0;           // Rows with the same timestamp as an earlier row.
  std::optional<uint64_t> missing;  // Missing input cells. Unset if they are not counted.
  uint64_t gaps = 0;
  uint64_t stalls = 0;  // How often rows were output without a late input or column.
  double rate = 0;      // The recent input rate in Hz; 0 if unknown.
  double latency = 0;   // In seconds.

  // Adds the counters. `rate` and `latency` stay unchanged.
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
