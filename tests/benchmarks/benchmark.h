#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/plan/regrid_plan.h"

namespace sig::benchmark {

// One line of the table: our speed beside a peer's or a limit, measured in the same run on checked output.
struct Figure {
  std::string workload;
  double ours;
  std::string against;
  double theirs;
  std::string unit;
  std::optional<double> must;  // Ratios of ours to theirs.
  std::optional<double> goal;
};

using Report = std::function<void(const Figure&)>;

// A row of docs/speed.md. `run` throws UsageError if this machine cannot run it, and Error if the output is
// wrong.
struct Workload {
  std::string id;
  std::function<void(const Report&)> run;
};

std::vector<Workload> device_workloads();
std::vector<Workload> pipeline_workloads();
std::vector<Workload> cpu_workloads();

// The median of `repeats` runs, after one that warms up.
double median_seconds(const std::function<void()>& body, int repeats = 9);

// Runs a program and returns its standard output. Throws Error if it fails.
std::string output_of(const std::vector<std::string>& arguments);

constexpr int64_t kKnots = 1024;
constexpr int64_t kPoints = 1000;

// 1024 knots onto 1000 evenly spaced points.
std::shared_ptr<const RegridPlan> standard_plan(SampleType type, Method method, bool is_uneven);

template <class T>
void fill_with_noise(T* values, size_t count);

// Compares one row with the reference. Throws Error if it is off by more than the promised accuracy.
template <class T>
void check_row(const RegridPlan& plan, const T* input, const T* output);

}  // namespace sig::benchmark
