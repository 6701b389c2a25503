#include "elements/formats/csv/notices.h"

#include <fmt/core.h>

namespace sig::csv {

void Notices::add(const Notices& others) {
  for (size_t kind = 0; kind < kinds; ++kind) {
    const Tally& other = others.tallies_.at(kind);
    if (other.count == 0) continue;
    add(static_cast<Kind>(kind), other.line, [&] { return other.text; });
    tallies_.at(kind).count += other.count - 1;
  }
}

void Notices::report(Reporter& reporter, bool is_end) {
  for (Tally& tally : tallies_) {
    if (tally.count == tally.told || (!is_end && tally.count < 10 * tally.told)) continue;
    tally.told = tally.count;
    const std::string more = tally.count > 1 ? fmt::format(" (the first of {})", tally.count) : "";
    reporter.warn(fmt::format("line {}{}: {}", tally.line, more, tally.text));
  }
}

}  // namespace sig::csv
