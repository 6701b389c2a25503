// gst-sig-benchmark [ID...] prints each workload, or those named, beside its peer or the machine's limit.
// It fails if an output is wrong or a 'must' is missed.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {
namespace {

std::string as_ratio(double ratio) {
  return ratio < 1.2 ? fmt::format("{:.0f}%", 100 * ratio) : fmt::format("{:.3g}x", ratio);
}

// Returns whether the figure meets its 'must'.
bool print(const std::string& id, const Figure& figure) {
  const double ratio = figure.ours / figure.theirs;
  const auto target = [&](const std::optional<double>& wanted) {
    return wanted ? as_ratio(*wanted) + (ratio >= *wanted ? " met" : " missed") : "";
  };
  fmt::print("| {} | {} | {:.4g} {} | {} {:.4g} | {} | {} | {} |\n", id, figure.workload, figure.ours,
             figure.unit, figure.against, figure.theirs, as_ratio(ratio), target(figure.must),
             target(figure.goal));
  std::fflush(stdout);
  return ratio >= figure.must.value_or(0);
}

int run(const std::vector<std::string>& ids) {
  std::vector<Workload> workloads;
#ifdef SIG_HAS_CUDA
  std::ranges::copy(device_workloads(), std::back_inserter(workloads));
  std::ranges::copy(pipeline_workloads(), std::back_inserter(workloads));
#endif
  std::ranges::copy(regrid_workloads(), std::back_inserter(workloads));
  std::ranges::copy(sinc_workloads(), std::back_inserter(workloads));
  for (const std::string& id : ids) {
    if (std::ranges::count(workloads, id, &Workload::id) > 0) continue;
    fmt::print(stderr, "this build has no workload '{}'\n", id);
    return 2;
  }

  for (const std::string& line : describe_backends()) fmt::print("{}\n", line);
  fmt::print("\n| # | Workload | gst-sig | Beside | Ratio | Must | Goal |\n|---|---|---|---|---|---|---|\n");
  bool is_good = true;
  for (const Workload& workload : workloads) {
    if (!ids.empty() && std::ranges::count(ids, workload.id) == 0) continue;
    try {
      workload.run([&](const Figure& figure) { is_good &= print(workload.id, figure); });
    } catch (const UsageError& error) {
      fmt::print("| {} | skipped: {} | | | | | |\n", workload.id, error.what());
    } catch (const Error& error) {
      fmt::print("| {} | failed: {} | | | | | |\n", workload.id, error.what());
      is_good = false;
    }
  }
  return is_good ? 0 : 1;
}

}  // namespace
}  // namespace sig::benchmark

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): anything else is a bug
  return sig::benchmark::run({words + 1, words + count});
}
