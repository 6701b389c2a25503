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

void Notices::report(Reporter& reporter) const {
  for (const Tally& tally : tallies_) {
    if (tally.count == 0) continue;
    const std::string more = tally.count > 1 ? fmt::format(" (the first of {})", tally.count) : "";
    reporter.warn(fmt::format("line {}{}: {}", tally.line, more, tally.text));
  }
}

}  // namespace sig::csv
