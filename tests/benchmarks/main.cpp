// gst-sig-benchmark [--ten-minutes] [ID...] prints each workload, or those named, beside its peer or the
// machine's limit. It fails if an output is wrong or a 'must' is missed. L2 plays for 20 s without the flag.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {
namespace {

std::string as_figure(double value, int digits = 4) {
  return value >= 999 ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value, digits);
}

std::string as_ratio(double ratio) {
  return ratio < 1.2 ? fmt::format("{:.0f}%", 100 * ratio) : as_figure(ratio, 3) + "x";
}

std::string as_comparison(const Figure& figure, double value) {
  if (figure.against.empty()) return fmt::format("{:.3g}", value);
  return figure.is_cost ? fmt::format("{:+.3g}", value) : as_ratio(value);
}

// Returns whether the figure meets its 'must'.
bool print(const std::string& id, const Figure& figure) {
  const double value = figure.is_cost ? figure.ours - figure.theirs : figure.ours / figure.theirs;
  const auto meets = [&](double wanted) { return figure.is_cost ? value <= wanted : value >= wanted; };
  const auto target = [&](const std::optional<double>& wanted) {
    return wanted ? as_comparison(figure, *wanted) + (meets(*wanted) ? " met" : " missed") : "";
  };
  const std::string beside =
      figure.against.empty()
          ? " | "
          : fmt::format("{} {} | {}", figure.against, as_figure(figure.theirs), as_comparison(figure, value));
  fmt::print("| {} | {} | {} {} | {} | {} | {} |\n", id, figure.workload, as_figure(figure.ours), figure.unit,
             beside, target(figure.must), target(figure.goal));
  std::fflush(stdout);
  return !figure.must || meets(*figure.must);
}

int run(std::vector<std::string> ids) {
  const int live_seconds = std::erase(ids, "--ten-minutes") > 0 ? 600 : 20;
  std::vector<Workload> workloads;
#ifdef SIG_HAS_CUDA
  std::ranges::copy(device_workloads(), std::back_inserter(workloads));
#endif
  std::ranges::copy(pipeline_workloads(), std::back_inserter(workloads));
  std::ranges::copy(regrid_workloads(), std::back_inserter(workloads));
  std::ranges::copy(sinc_workloads(), std::back_inserter(workloads));
  std::ranges::copy(knn_workloads(), std::back_inserter(workloads));
  std::ranges::copy(file_workloads(), std::back_inserter(workloads));
  std::ranges::copy(live_workloads(live_seconds), std::back_inserter(workloads));
  if (!ids.empty()) {
    std::ranges::copy(sweep_workloads(), std::back_inserter(workloads));
    std::ranges::copy(choice_workloads(), std::back_inserter(workloads));
  }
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
