#include "formats/text/notices.h"

#include <fmt/schema.h>

#include <algorithm>

namespace sig::csv {

void Notices::add(const Notices& others) {
  for (size_t kind = 0; kind < kinds; ++kind) {
    const Tally& other = others.tallies_.at(kind);
    if (other.count == 0) continue;
    add(static_cast<Kind>(kind), other.line, [&] { return other.text; });
    tallies_.at(kind).count += other.count - 1;
  }
}

int64_t Notices::first_line() const {
  int64_t line = INT64_MAX;
  for (const Tally& tally : tallies_) {
    if (tally.count > 0) line = std::min(line, tally.line);
  }
  return line;
}

// In the order of their lines, so that --strict stops at the first.
void Notices::report(Reporter& reporter, bool is_end) {
  std::array<Tally*, kinds> sorted{};
  std::ranges::transform(tallies_, sorted.begin(), [](Tally& tally) { return &tally; });
  std::ranges::sort(sorted, {}, &Tally::line);
  for (Tally* next : sorted) {
    Tally& tally = *next;
    if (tally.count == tally.told || (!is_end && tally.count < 10 * tally.told)) continue;
    tally.told = tally.count;
    const std::string more = tally.count > 1 ? fmt::format(" (the first of {})", tally.count) : "";
    reporter.warn(fmt::format("line {}{}: {}", tally.line, more, tally.text));
  }
}

}  // namespace sig::csv
