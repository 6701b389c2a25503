// Looks for cliffs: varies one thing at a time around a few base cases, through the elements.
// SIG_SWEEP_BACKEND (cpu, cuda, core), SIG_SWEEP_AXIS, SIG_SWEEP_BASE and SIG_SWEEP_POINT each take a list,
// with commas, of the names in the tables. SIG_SWEEP_SECONDS is the time for a point.

#include "tests/benchmarks/sweep.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {
namespace {

using Kind = SweepCase::Job;
using Change = std::function<void(SweepCase&)>;

struct Base {
  std::string name;
  SweepCase point;
};

const std::vector<Base> kBases = {
    {"regrid-linear", {Kind::regrid, "linear", 1024, 125, 128}},
    {"regrid-spline", {Kind::regrid, "spline", 1024, 125, 128}},
    {"stamped-linear", {Kind::stamped, "linear", 6}},
    {"stamped-spline", {Kind::stamped, "spline", 6}},
    {"regular-linear", {Kind::regular, "linear", 64}},
    {"regular-spline", {Kind::regular, "spline", 64}},
    {"stamped-mean", {Kind::stamped, "mean", 6, 1, 10}},
    {"regular-sinc", {Kind::regular, "sinc", 64, 160, 147}},
};

struct Point {
  std::string name;
  Change change;
};

struct Axis {
  std::string name;
  std::vector<std::string> bases;  // Parts of their names.
  std::vector<Point> points;
  bool is_ordered = true;  // Otherwise all points are neighbours.
};

std::vector<Point> widths(
    const std::vector<int64_t>& counts, const Change& also = [](SweepCase&) {}) {
  std::vector<Point> points;
  points.reserve(counts.size());
  for (const int64_t count : counts)
    points.push_back({std::to_string(count), [=](SweepCase& c) { c.columns = count, also(c); }});
  return points;
}

std::vector<Point> buffer_sizes() {
  const auto of = [](const char* name, size_t bytes) {
    return Point{name, [=](SweepCase& c) { c.buffer_bytes = bytes; }};
  };
  return {of("row", 1), of("8K", 8 << 10), of("64K", 64 << 10), of("1M", 1 << 20), of("64M", 64 << 20)};
}

std::vector<Point> ratios(const std::vector<std::pair<int64_t, int64_t>>& fractions) {
  std::vector<Point> points;
  points.reserve(fractions.size());
  for (const auto& fraction : fractions) {
    points.push_back({fmt::format("{}/{}", fraction.first, fraction.second),
                      [=](SweepCase& c) { std::tie(c.out, c.in) = fraction; }});
  }
  return points;
}

std::vector<Point> types() {
  std::vector<Point> points;
  for (const char* name : {"u8", "i16", "i32", "f32", "f64", "ci16", "cf32"})
    points.push_back({name, [=](SweepCase& c) { c.type = sample_type_named(name).value_or(c.type); }});
  return points;
}

std::vector<Point> methods(
    const std::vector<std::string>& names, const Change& also = [](SweepCase&) {}) {
  std::vector<Point> points;
  points.reserve(names.size());
  for (const std::string& name : names)
    points.push_back({name, [=](SweepCase& c) { c.method = name, also(c); }});
  return points;
}

std::vector<Point> troubles() {
  const auto with = [](const char* name, const char* property) {
    return Point{name, [=](SweepCase& c) { c.properties = property; }};
  };
  return {with("plain", ""),
          with("live", "live=yes"),
          with("dejitter", "dejitter=true"),
          with("gaps", "max-gap=1s gaps=drop"),
          {"swapped", [](SweepCase& c) { c.fault = SweepCase::Fault::swapped; }},
          {"repeated", [](SweepCase& c) { c.fault = SweepCase::Fault::repeated; }}};
}

std::vector<Axis> axes() {
  const std::vector<std::string> resampled = {"stamped", "regular"};
  const Change missing = [](SweepCase& c) { c.has_missing = true; };
  const Change in_row = [](SweepCase& c) { c.has_inline_knots = true; };
  const Change turning = [](SweepCase& c) { c.columns = 4; };
  const Change regular = [](SweepCase& c) { c.job = Kind::regular, c.columns = 64; };
  return {
      {"columns", resampled, widths({1, 3, 6, 64, 385, 100'000})},
      {"length", {"regrid"}, widths({8, 64, 1024, 100'000, 10'000'000})},
      {"buffer", {"-"}, buffer_sizes()},
      {"ratio", {"linear", "spline", "sinc"}, ratios({{1, 100}, {1, 10}, {10007, 9973}, {10, 1}, {100, 1}})},
      {"bin", {"mean"}, ratios({{1, 10'000}, {1, 100}, {1, 10}, {1, 2}})},
      {"type", {"regrid-spline", "stamped", "regular-linear", "sinc"}, types(), false},
      {"method",
       {"regrid-linear"},
       methods({"previous", "nearest", "linear", "spline", "pchip", "area"}),
       false},
      {"method",
       {"stamped-linear", "regular-linear"},
       methods({"previous", "nearest", "linear", "spline", "pchip", "sinc"}),
       false},
      {"rotation", {"stamped-linear"}, methods({"linear", "degrees", "slerp"}, turning), false},
      {"method", {"mean"}, methods({"mean", "sum", "min", "max"}), false},
      {"wide-bins", {"mean"}, methods({"mean", "sum", "min", "max"}, regular), false},
      {"inline", {"regrid"}, widths({8, 1024, 100'000}, in_row)},
      {"missing", {"regrid"}, widths({8, 1024, 100'000}, missing)},
      {"missing", resampled, widths({1, 6, 385}, missing)},
      {"stamps", {"stamped-linear"}, troubles(), false},
  };
}

bool is_chosen(const char* variable, const std::string& name, bool otherwise = true) {
  const char* list = std::getenv(variable);
  return list == nullptr ? otherwise : fmt::format(",{},", list).find("," + name + ",") != std::string::npos;
}

// Whether point i takes more than three times as long as a neighbour, or where all are, as the median one.
bool is_cliff(std::vector<double> speeds, size_t i, bool is_ordered) {
  const double own = speeds[i];
  if (is_ordered)
    return 3 * own < std::max(speeds[i > 0 ? i - 1 : i], speeds[std::min(i + 1, speeds.size() - 1)]);
  std::ranges::sort(speeds);
  return 3 * own < speeds[speeds.size() / 2];
}

class Sweep {
 public:
  Sweep(std::string name, SweepBackend backend) : name_(std::move(name)), backend_(backend) {}

  void run(const Report& report) {
    fmt::print("\n{}: GB/s in plus out; * marks a point three times slower than its neighbours\n", name_);
    for (Axis& axis : axes()) {
      std::erase_if(axis.points,
                    [](const Point& point) { return !is_chosen("SIG_SWEEP_POINT", point.name); });
      if (is_chosen("SIG_SWEEP_AXIS", axis.name) && !axis.points.empty()) print_table(axis);
    }
    fmt::print("\n");
    if (is_chosen("SIG_SWEEP_AXIS", "growth")) report_growth(report);
    report({fmt::format("{}, points marked of {}", name_, points_),
            static_cast<double>(cliffs_),
            "",
            0,
            "points",
            {},
            {},
            true});
    if (!failures_.empty()) throw Error("{}", failures_);
  }

 private:
  void print_table(const Axis& axis) {
    std::string heading = fmt::format("\n{:<16}", axis.name);
    for (const Point& point : axis.points) heading += fmt::format("{:>10} ", point.name);
    for (const Base& base : kBases) {
      const auto is_in_name = [&](const std::string& part) {
        return base.name.find(part) != std::string::npos;
      };
      if (std::ranges::none_of(axis.bases, is_in_name) || !is_chosen("SIG_SWEEP_BASE", base.name)) continue;
      if (!heading.empty()) fmt::print("{}\n", std::exchange(heading, {}));
      std::vector<double> speeds;
      speeds.reserve(axis.points.size());
      for (const Point& point : axis.points) speeds.push_back(measure(axis, base, point));
      fmt::print("  {:<14}", base.name);
      for (size_t i = 0; i < speeds.size(); ++i) {
        const bool is_marked = is_cliff(speeds, i, axis.is_ordered);
        fmt::print("{:>10.3g}{}", speeds[i] / 1e9, is_marked ? '*' : ' ');
        cliffs_ += is_marked ? 1 : 0;
      }
      fmt::print("\n");
      std::fflush(stdout);
    }
  }

  // A failure gives zero, so that the other points are still measured.
  double measure(const Axis& axis, const Base& base, const Point& point) {
    SweepCase changed = base.point;
    point.change(changed);
    ++points_;
    try {
      return SweepRig(changed, backend_).steady_speed(seconds_);
    } catch (const Error& error) {
      failures_ += fmt::format("{}, {}, {} {}: {}. ", name_, base.name, axis.name, point.name, error.what());
      return 0;
    }
  }

  // One long stream beside the mean of ten short ones. A miss is tried again, since noise can make one.
  void report_growth(const Report& report) const {
    constexpr double kMost = 11;
    double worst = 0;
    std::string where;
    for (const Base& base : kBases) {
      if (!is_chosen("SIG_SWEEP_BASE", base.name)) continue;
      SweepRig rig(base.point, backend_);
      rig.seconds_for(4);
      const auto buffers = static_cast<int64_t>(seconds_ / 10 / (rig.seconds_for(8) / 8)) + 1;
      double growth = 2 * kMost;
      for (int attempt = 0; attempt < 3 && growth > kMost; ++attempt) {
        double mean = 0;
        for (int i = 0; i < 10; ++i) mean += rig.seconds_for(buffers) / 10;
        growth = rig.seconds_for(10 * buffers) / mean;
      }
      if (growth > worst) std::tie(worst, where) = std::pair(growth, base.name);
    }
    report({fmt::format("{}, ten times the input, at worst ({})", name_, where),
            worst,
            "",
            0,
            "times as long",
            kMost,
            {},
            true});
  }

  std::string name_;
  SweepBackend backend_;
  double seconds_ =
      std::stod(std::getenv("SIG_SWEEP_SECONDS") != nullptr ? std::getenv("SIG_SWEEP_SECONDS") : "0.05");
  int points_ = 0;
  int cliffs_ = 0;
  std::string failures_;
};

void sweep(const Report& report) {
  if (is_chosen("SIG_SWEEP_BACKEND", "core", false)) Sweep("core", SweepBackend::core).run(report);
  if (is_chosen("SIG_SWEEP_BACKEND", "cpu")) Sweep("cpu", SweepBackend::cpu).run(report);
  if (!is_chosen("SIG_SWEEP_BACKEND", "cuda")) return;
  make_cuda_backend(0, 1);
  Sweep("cuda", SweepBackend::cuda).run(report);
}

}  // namespace

std::vector<Workload> sweep_workloads() { return {{"sweep", sweep}}; }

}  // namespace sig::benchmark
