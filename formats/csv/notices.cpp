#include "formats/csv/notices.h"

#include <fmt/format.h>

#include <algorithm>

namespace sig::csv {

void Notices::add(const Notices& others) {
  for (size_t kind = 0; kind < kinds; ++kind) {
    const JobStats& other = others.tallies_.at(kind);
    if (other.count == 0) continue;
    add(static_cast<Kind>(kind), other.line, [&] { return other.text; });
    tallies_.at(kind).count += other.count - 1;
  }
}

int64_t Notices::first_line() const {
  int64_t line = INT64_MAX;
  for (const JobStats& job_stats : tallies_) {
    if (job_stats.count > 0) line = std::min(line, job_stats.line);
  }
  return line;
}

// In the order of their lines, so that --strict stops at the first.
void Notices::report(Reporter& reporter, bool is_end) {
  std::array<JobStats*, kinds> sorted{};
  std::ranges::transform(tallies_, sorted.begin(), [](JobStats& job_stats) { return &job_stats; });
  std::ranges::sort(sorted, {}, &JobStats::line);
  for (JobStats* next : sorted) {
    JobStats& job_stats = *next;
    if (job_stats.count == job_stats.told || (!is_end && job_stats.count < 10 * job_stats.told)) continue;
    job_stats.told = job_stats.count;
    const std::string more = job_stats.count > 1 ? fmt::format(" (the first of {})", job_stats.count) : "";
    reporter.warn(fmt::format("line {}{}: {}", job_stats.line, more, job_stats.text));
  }
}

}  // namespace sig::csv
