#include "tests/benchmarks/benchmark.h"

#include <glib.h>
#include <hwy/targets.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <numbers>
#include <random>

#include "elements/core/handles.h"
#include "kernels/base/bytes.h"
#include "kernels/base/error.h"
#include "kernels/base/threads.h"
#include "kernels/plan/grid.h"
#include "tests/kernels/reference.h"

namespace sig::benchmark {

double median_seconds(const std::function<void()>& body, int repeats) {
  body();
  std::vector<double> seconds;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    body();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

Speeds in_turns(const std::function<double()>& ours, const std::function<double()>& theirs) {
  std::vector<Speeds> rounds(5);
  std::ranges::generate(rounds, [&] { return Speeds{ours(), theirs()}; });
  std::ranges::sort(rounds, {}, [](const Speeds& round) { return round.ours / round.theirs; });
  return rounds[rounds.size() / 2];
}

std::string output_of(const std::vector<std::string>& arguments) {
  std::vector<gchar*> words(arguments.size() + 1);
  std::ranges::transform(arguments, words.begin(),
                         [](const std::string& word) { return const_cast<gchar*>(word.c_str()); });
  gchar* output = nullptr;
  gchar* errors = nullptr;
  gint status = -1;
  g_spawn_sync(nullptr, words.data(), nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, &output, &errors,
               &status, nullptr);
  const auto output_owner = own(output);
  const auto errors_owner = own(errors);
  if (status != 0)
    throw Error("{} failed: {}", arguments.front(), errors != nullptr ? errors : "it cannot be started");
  return output;
}

double python_number(const std::string& script, const char* needs) {
  for (const char* python : {"python3", "/usr/bin/python3"}) {
    try {
      return std::stod(output_of({python, "-c", script}));
    } catch (const Error&) {
      continue;
    }
  }
  throw UsageError("the peer needs Python with {}", needs);
}

void on_each_instruction_set(const std::function<void(const std::string&)>& body) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    body(target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(0);
    if (target >= HWY_AVX2) break;
  }
}

double parallel_copy_seconds(size_t bytes) {
  const Bytes from = allocate_bytes(bytes / 2);
  const Bytes to = allocate_bytes(bytes / 2);
  std::memset(from.data, 1, from.size);
  cpu::Threads threads(0);
  return median_seconds([&] { threads.copy(to.data, from.data, to.size); }, 21);
}

void report_scaling(const Report& report, const std::string& workload,
                    const std::function<double(int)>& speed, double copy, const std::string& unit) {
  const int cores = cpu::Threads(0).count();
  Figure figure;
  on_each_instruction_set([&](const std::string& name) {
    const auto [all, one] = in_turns([&] { return speed(0); }, [&] { return speed(1); });
    figure = {fmt::format("{}, {}, {} threads", workload, name, cores), all, "one thread", one, unit, {}, {}};
    if (cores >= 16 && name == "AVX2") {
      figure.must = std::min(8.0, copy / figure.theirs);
      figure.goal = 14;
    }
    report(figure);
  });
  report({figure.workload, figure.ours, "memcpy on as many", copy, unit, {}, {}});
}

double tone(int64_t row, int64_t column, double rate, double to_rate) {
  const double frequency = std::min(rate, to_rate) / 2 * (0.1 + 0.01 * static_cast<double>(column % 41));
  return std::cos(2 * std::numbers::pi * frequency * static_cast<double>(row) / rate +
                  static_cast<double>(column));
}

std::shared_ptr<const RegridPlan> standard_plan(SampleType type, Method method, bool is_uneven) {
  std::mt19937 engine(1);
  std::vector<double> knots(kKnots);
  for (int64_t i = 1; i < kKnots; ++i) {
    knots[i] = knots[i - 1] + (is_uneven ? std::uniform_real_distribution(0.5, 1.5)(engine) : 1);
  }
  return std::make_shared<RegridPlan>(type.scalar, Rule{method, Ends::natural, Outside::missing, type.parts},
                                      knots, 0, spread(kPoints, knots.front(), knots.back()));
}

template <class T>
void fill_with_noise(T* values, size_t count) {
  std::minstd_rand engine(1);
  std::generate_n(values, count, [&] { return static_cast<T>(engine()) / (1U << 30) - 1; });
}

template <class T>
void check_row(const RegridPlan& plan, const T* input, const T* output) {
  const int parts = plan.rule().parts;
  for (int part = 0; part < parts; ++part) {
    std::vector<test::Real> values(plan.knot_count());
    for (size_t i = 0; i < values.size(); ++i) values[i] = input[i * parts + part];
    const test::Reference reference({plan.knots().begin(), plan.knots().end()}, values, plan.rule().method);
    for (size_t j = 0; j < plan.grid().size(); ++j) {
      const test::Real wanted = reference.at(plan.grid()[j], plan.rule().outside);
      if (std::isnan(wanted) && std::isnan(output[j * parts + part])) continue;
      if (std::abs(output[j * parts + part] - wanted) <= (sizeof(T) == 4 ? 2e-6 : 1e-12)) continue;
      throw Error("point {} is {}, not {}", j, output[j * parts + part], static_cast<double>(wanted));
    }
  }
}

template void fill_with_noise(float*, size_t);
template void fill_with_noise(double*, size_t);
template void check_row(const RegridPlan&, const float*, const float*);
template void check_row(const RegridPlan&, const double*, const double*);

}  // namespace sig::benchmark
