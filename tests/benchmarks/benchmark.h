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
  // Less is better, and the targets are the most that ours may lie above theirs. `against` may be empty.
  bool is_cost = false;
};

using Report = std::function<void(const Figure&)>;

// One timed job. `run` throws UsageError if this machine cannot run it, and Error if the output is wrong.
struct Workload {
  std::string id;
  std::function<void(const Report&)> run;
};

std::vector<Workload> device_workloads();
std::vector<Workload> file_workloads();
std::vector<Workload> knn_workloads();
std::vector<Workload> live_workloads(int seconds);  // How long L2 plays.
std::vector<Workload> pipeline_workloads();
std::vector<Workload> regrid_workloads();
std::vector<Workload> sinc_workloads();
// These run only when they are named.
std::vector<Workload> choice_workloads();
std::vector<Workload> sweep_workloads();

// The median of `repeats` runs, after one that warms up.
double median_seconds(const std::function<void()>& body, int repeats = 9);

struct Speeds {
  double ours;
  double theirs;
};

// The round with the median ratio. A shared core changes its pace from one second to the next, so the two
// take turns.
Speeds in_turns(const std::function<double()>& ours, const std::function<double()>& theirs);

// Runs a program and returns its standard output. Throws Error if it fails.
std::string output_of(const std::vector<std::string>& arguments);

// The number that a Python script prints. Throws UsageError, naming what it `needs`, if no Python can run it.
double python_number(const std::string& script, const char* needs);

// Calls `body` with AVX2 forced, which the targets are set for, and before that with more if this processor
// has it.
void on_each_instruction_set(const std::function<void(const std::string&)>& body);

// The time that all cores take to read half of `bytes` and write the other half.
double parallel_copy_seconds(size_t bytes);

// The lines of C7: the `speed` with a number of threads, on all cores beside one, and beside a `copy` of the
// job's bytes on all.
void report_scaling(const Report& report, const std::string& workload,
                    const std::function<double(int)>& speed, double copy, const std::string& unit);

// A tone for each column, in the pass band of `to_rate`, at row `row` of `rate`.
double tone(int64_t row, int64_t column, double rate, double to_rate);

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
