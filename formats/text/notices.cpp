#include "formats/text/notices.h"

#include <fmt/format.h>

#include <algorithm>

namespace sig::csv {

namespace {

Code code_of(Notices::Kind kind) {
  if (kind <= Notices::row_like_comment) return Code::left_out;
  if (kind <= Notices::row_of_words) return Code::left_missing;
  if (kind <= Notices::no_offset) return Code::guessed;
  return kind <= Notices::bad_encoding ? Code::repaired : Code::inaccurate;
}

}  // namespace

void Notices::add(const Notices& others) {
  for (size_t kind = 0; kind < kinds; ++kind) {
    const Count& other = others.counts_.at(kind);
    if (other.count == 0) continue;
    add(static_cast<Kind>(kind), other.line, [&] { return other.text; });
    counts_.at(kind).count += other.count - 1;
  }
}

int64_t Notices::first_line() const {
  int64_t line = INT64_MAX;
  for (const Count& entry : counts_) {
    if (entry.count > 0) line = std::min(line, entry.line);
  }
  return line;
}

// Reports in line order, so that `strict` stops at the earliest line.
void Notices::report(Reporter& reporter, bool is_end) {
  std::array<Count*, kinds> sorted{};
  std::ranges::transform(counts_, sorted.begin(), [](Count& entry) { return &entry; });
  std::ranges::sort(sorted, {}, &Count::line);
  for (Count* next : sorted) {
    Count& entry = *next;
    if (entry.count == entry.told || (!is_end && entry.count < 10 * entry.told)) continue;
    entry.told = entry.count;
    const std::string more = entry.count > 1 ? fmt::format(" (the first of {})", entry.count) : "";
    const Code code = code_of(static_cast<Kind>(next - counts_.data()));
    reporter.warn(code, at(fmt::format("line {}{}", entry.line, more)), "{}", entry.text);
  }
}

}  // namespace sig::csv
