// The whole command from file to file, beside Python's peers and a plain copy. Files are in the page cache,
// and each run writes a new one. SIG_BENCHMARK_PYTHON names a Python to try before those on PATH.

#include <fast_float/fast_float.h>
#include <fmt/compile.h>
#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <random>
#include <thread>

#include "formats/binary/npy_header.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/benchmark.h"
#include "tests/scratch.h"

namespace sig::benchmark {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr int64_t kStep = 10'000'000;  // 100 Hz, in nanoseconds.
constexpr int64_t kLogRows = 4'000'000;

// Both peers leave the times as integers, and interpolate with NumPy.
constexpr const char* kPeerScript = R"(
import importlib, sys, numpy
name, source, target = sys.argv[1:]
library = importlib.import_module(name)
log = library.read_csv(source)
stamps = log["timestamp"].to_numpy()
step = 10**7
ticks = numpy.arange((stamps[0] + step - 1) // step, stamps[-1] // step + 1) * step
old, new = (stamps - stamps[0]).astype(float), (ticks - stamps[0]).astype(float)
result = {"timestamp": ticks}
for column in log.columns[1:]:
    result[column] = numpy.interp(new, old, log[column].to_numpy())
result = library.DataFrame(result)
result.write_csv(target) if name == "polars" else result.to_csv(target, index=False)
)";

std::string command() {
  constexpr const char* kBuilt = SIG_PLUGIN_DIR "/../pipelines/gst-sig";
  return fs::exists(kBuilt) ? kBuilt : "gst-sig";
}

std::optional<std::string> python_with(const std::string& module) {
  for (const char* python : {g_getenv("SIG_BENCHMARK_PYTHON"), "python3", "/usr/bin/python3"}) {
    try {
      if (python == nullptr) continue;
      output_of({python, "-c", "import numpy, " + module});
      return python;
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

// `watch` is called with the process every millisecond or so, if it is given.
void run(const Arguments& arguments, const std::function<void(pid_t)>& watch = nullptr) {
  std::vector<char*> words(arguments.size() + 1);
  std::ranges::transform(arguments, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  pid_t process = 0;
  // Every run warns that the rate is lowered.
  if (!g_spawn_async(nullptr, words.data(), nullptr,
                     GSpawnFlags(G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                 G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN),
                     nullptr, nullptr, &process, nullptr))
    throw UsageError("{} cannot be started", arguments.front());
  int status = -1;
  while (waitpid(process, &status, watch ? WNOHANG : 0) == 0) {
    watch(process);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (status != 0) throw Error("{} failed", arguments.front());
}

// A child's ru_maxrss starts at the peak of its parent, so the kernel's own mark is read while it runs.
double peak_mebibytes(const Arguments& arguments) {
  double peak = 0;
  run(arguments, [&](pid_t process) {
    std::ifstream status(fmt::format("/proc/{}/status", process));
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("VmHWM:")) peak = std::stod(line.substr(6)) / 1024;
    }
  });
  return peak;
}

// The median. Freeing the last result is left out of the time.
double seconds_of(const Arguments& arguments, const std::string& result, int repeats) {
  std::vector<double> seconds;
  for (int i = 0; i < repeats; ++i) {
    fs::remove(result);
    const auto start = std::chrono::steady_clock::now();
    run(arguments);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

// A six-axis log near 200 Hz with jitter: epoch nanoseconds, and noise with six decimals.
class Log {
 public:
  struct Row {
    int64_t time = 1'760'000'000'000'000'000;
    std::array<int64_t, 6> millionths{};
  };

  const Row& next() {
    row_.time += 4'000'000 + static_cast<int64_t>(engine_() % 2'000'000);
    for (int64_t& value : row_.millionths) {
      // The sum of three even draws is nearly normal, here with a deviation of 3.1.
      const uint64_t bits = engine_();
      const uint64_t sum = bits % (1 << 21) + (bits >> 21) % (1 << 21) + (bits >> 43);
      value = 3 * static_cast<int64_t>(sum) - (9 << 20) + 1;
    }
    return row_;
  }

 private:
  std::mt19937_64 engine_{1};
  Row row_;
};

void write_log(const std::string& path, int64_t rows) {
  std::ofstream file(path, std::ios::binary);
  file << "timestamp,gx,gy,gz,ax,ay,az\n";
  Log log;
  std::array<char, 256> line{};
  for (int64_t i = 0; i < rows; ++i) {
    const Log::Row& row = log.next();
    char* out = fmt::format_to(line.data(), FMT_COMPILE("{}"), row.time);
    for (const int64_t value : row.millionths) {
      *out++ = ',';
      if (value < 0) *out++ = '-';
      out = fmt::format_to(out, FMT_COMPILE("{}"), 10'000'000 + std::abs(value));
      out[-8] = out[-7];
      out[-7] = '.';
      while (out[-1] == '0' && out[-2] != '.') --out;
    }
    *out++ = '\n';
    file.write(line.data(), out - line.data());
  }
  if (!file.flush()) throw UsageError("{} cannot be written", path);
}

bool is_between(const std::string& line, int64_t time, const Log::Row& before, const Log::Row& after) {
  const char* const end = line.data() + line.size();
  int64_t written = 0;
  const char* at = std::from_chars(line.data(), end, written).ptr;
  const double part = static_cast<double>(time - before.time) / static_cast<double>(after.time - before.time);
  for (size_t i = 0; i < before.millionths.size(); ++i) {
    double value = NAN;
    if (at != end) at = fast_float::from_chars(at + 1, end, value).ptr;
    const double wanted =
        std::lerp(static_cast<double>(before.millionths[i]), static_cast<double>(after.millionths[i]), part);
    if (!(std::abs(value - wanted / 1e6) < 1e-11)) return false;
  }
  return written == time && at == end;
}

// Compares every cell with the exact one, so that ours and the peer's are also held to each other.
void check_result(const std::string& path, int64_t rows, const std::string& maker) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  std::getline(file, line);
  Log log;
  Log::Row before = log.next();
  int64_t time = (before.time + kStep - 1) / kStep * kStep;
  for (int64_t i = 1; i < rows; ++i) {
    const Log::Row& after = log.next();
    for (; time <= after.time; time += kStep) {
      if (!std::getline(file, line) || !is_between(line, time, before, after))
        throw Error("{} gives '{}' for the time {}", maker, line, time);
    }
    before = after;
  }
  if (std::getline(file, line)) throw Error("{} gives too many rows", maker);
}

// A log on the disk, and the commands that take it to 100 Hz.
struct LogJob {
  explicit LogJob(int64_t count) : rows(count) {
    write_log(input, rows);
    sync();
  }

  [[nodiscard]] Arguments ours(const std::string& method = "linear") const {
    return {command(), "resample", input, "--rate", "100", "--method", method, "--quiet", "-o", output};
  }
  [[nodiscard]] Arguments peer(const std::string& python, const std::string& library) const {
    return {python, "-c", kPeerScript, library, input, output};
  }
  [[nodiscard]] double checked_seconds(const Arguments& arguments, int repeats) const {
    const double seconds = seconds_of(arguments, output, repeats);
    check_result(output, rows, arguments.front());
    fs::remove(output);
    return seconds;
  }
  [[nodiscard]] double megabytes() const { return static_cast<double>(fs::file_size(input)) / 1e6; }

  int64_t rows;
  test::Scratch scratch;
  std::string input = scratch.path("log.csv");
  std::string output = scratch.path("result.csv");
};

Figure memory_figure(const LogJob& job) {
  return {"the same, peak memory", peak_mebibytes(job.ours()), "", 0, "MiB", 100, {}, true};
}

// Returns our speed.
double beside_polars(const Report& report) {
  const LogJob job(kLogRows);
  const std::string name = fmt::format("{:.0f} MB of CSV to 100 Hz", job.megabytes());
  const double ours = job.megabytes() / job.checked_seconds(job.ours(), 5);
  if (const auto python = python_with("polars")) {
    const Arguments peer = job.peer(*python, "polars");
    const std::string label = fmt::format("polars ({:.0f} MiB)", peak_mebibytes(peer));
    report({name, ours, label, job.megabytes() / job.checked_seconds(peer, 3), "MB/s", 2.5, 5});
  } else {
    report({name + " (no Python here has the peer, polars)", ours, "", 1, "MB/s", {}, {}});
  }
  report(memory_figure(job));
  return ours;
}

void large_table(const Report& report) {
  const double speed = beside_polars(report);
  if (fs::space(fs::temp_directory_path()).available < uintmax_t{8} << 30)
    throw UsageError("ten times the size needs 8 GiB in {}", fs::temp_directory_path().string());
  const LogJob job(10 * kLogRows);
  const Figure memory = memory_figure(job);
  report({fmt::format("{:.0f} MB of CSV to 100 Hz", job.megabytes()),
          job.megabytes() / job.checked_seconds(job.ours(), 1),
          "a tenth of it",
          speed,
          "MB/s",
          {},
          10.0 / 11});
  report(memory);
}

// The log is noise with a flat spectrum, so a filter to half the rate leaves about half its power.
void check_filtered(const std::string& path, int64_t rows) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  std::getline(file, line);
  int64_t count = 0;
  double power = 0;
  for (; std::getline(file, line); ++count)
    power += std::pow(std::stod(line.substr(line.rfind(',') + 1)) / 3.146, 2);
  power /= static_cast<double>(count);
  if (std::abs(2 * count - rows) > rows / 100 || !(power > 0.44 && power < 0.52))
    throw Error("the default method gives {} rows with {:.3f} of the power", count, power);
}

void default_method(const Report& report) {
  const LogJob job(kLogRows);
  const auto speed = [&](const char* method) {
    return job.megabytes() / seconds_of(job.ours(method), job.output, 1);
  };
  const auto [ours, linear] = in_turns([&] { return speed("auto"); }, [&] { return speed("linear"); });
  speed("auto");
  check_filtered(job.output, job.rows);
  report({"the log of F1 with the default method", ours, "linear", linear, "MB/s", 0.6, 0.9});
}

constexpr int64_t kDevices = 1000;
constexpr int64_t kDeviceSeconds = 10'020;
constexpr int64_t kFirstSecond = 1'760'000'040;  // A whole minute.

constexpr const char* kGroupScript = R"(
import sys
name, source, target = sys.argv[1:]
if name == "polars":
    import polars as pl
    minutes = pl.scan_csv(source).group_by(pl.col("time") // 60 * 60, "device")
    minutes.agg(pl.col("value").mean()).sort("time", "device").sink_csv(target)
else:
    import duckdb
    duckdb.sql(f"copy (select time // 60 * 60 as time, device, avg(value) as value from '{source}' group by all order by all) to '{target}'")
)";

// In hundredths.
int64_t reading_of(int64_t device, int64_t second) { return (device * 7919 + second * second) % 9000 + 1000; }

void check_means(const std::string& path, const std::string& maker) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  std::getline(file, line);
  for (int64_t minute = 0; minute < kDeviceSeconds; minute += 60) {
    for (int64_t device = 0; device < kDevices; ++device) {
      int64_t sum = 0;
      for (int64_t second = minute; second < minute + 60; ++second) sum += reading_of(device, second);
      const std::string lead = fmt::format("{},dev{:04},", kFirstSecond + minute, device);
      if (!std::getline(file, line) || !line.starts_with(lead) ||
          std::abs(std::stod(line.substr(lead.size())) - static_cast<double>(sum) / 6000) > 1e-9)
        throw Error("{} gives '{}' for {}", maker, line, lead);
    }
  }
}

// Devices that each send a row every second.
void many_devices(const Report& report) {
  const test::Scratch scratch;
  const std::string input = scratch.path("devices.csv");
  const std::string output = scratch.path("means.csv");
  std::ofstream file(input, std::ios::binary);
  file << "time,device,value\n";
  for (int64_t second = 0; second < kDeviceSeconds; ++second) {
    for (int64_t device = 0; device < kDevices; ++device) {
      const int64_t value = reading_of(device, second);
      file << fmt::format("{},dev{:04},{}.{:02}\n", kFirstSecond + second, device, value / 100, value % 100);
    }
  }
  if (!file.flush()) throw UsageError("{} cannot be written", input);
  sync();
  const auto speed = [&](const Arguments& arguments) {
    const double seconds = seconds_of(arguments, output, 3);
    check_means(output, arguments.front());
    return kDevices * kDeviceSeconds / 1e6 / seconds;
  };
  const Arguments ours = {command(),  "resample", input,     "--every", "1min",
                          "--method", "mean",     "--quiet", "-o",      output};
  Figure figure{
      "1000 devices in 10M rows of CSV, the mean of each minute", speed(ours), "", 1, "Mrow/s", {}, {}};
  for (const char* peer : {"polars", "duckdb"}) {
    const auto python = python_with(peer);
    const double theirs = python ? speed({*python, "-c", kGroupScript, peer, input, output}) : 0;
    if (python && (figure.against.empty() || theirs > figure.theirs))
      figure = {figure.workload, figure.ours, peer, theirs, figure.unit, 1.5, 4};
  }
  report(figure);
  report({"the same, peak memory", peak_mebibytes(ours), "", 0, "MiB", {}, {}, true});
}

void small_table(const Report& report) {
  const LogJob job(1000);
  const double seconds = job.checked_seconds(job.ours(), 51);
  const std::string name = fmt::format("1000 rows of CSV, start to exit in {:.1f} ms", 1000 * seconds);
  if (const auto python = python_with("pandas")) {
    const double theirs = seconds_of({*python, "-c", "import pandas"}, job.output, 5);
    report({name, 1 / seconds, "Python importing pandas", 1 / theirs, "runs/s", 8, 20});
    report({name,
            1 / seconds,
            "pandas",
            1 / job.checked_seconds(job.peer(*python, "pandas"), 3),
            "runs/s",
            {},
            {}});
  } else {
    report({name + " (no Python here has the peer, pandas)", 1 / seconds, "", 1, "runs/s", {}, {}});
  }
}

// Rows of 1024 onto 1000 points, beside dd, which reads and writes as any program must.
void large_array(const Report& report) {
  constexpr int64_t kBlockRows = 256;
  constexpr int64_t kRows = 1024 * kBlockRows;
  const test::Scratch scratch;
  const std::string input = scratch.path("rows.npy");
  const std::string output = scratch.path("result.npy");
  std::vector<float> block(kBlockRows * kKnots);
  fill_with_noise(block.data(), block.size());
  const Bytes header = make_npy_header("<f4", {kRows, kKnots}, false);
  std::ofstream file(input, std::ios::binary);
  file.write(header.as<char>().data(), static_cast<std::streamsize>(header.size));
  const std::string bytes = test::raw_of(block);
  for (int64_t row = 0; row < kRows; row += kBlockRows) file << bytes;
  if (!file.flush()) throw UsageError("{} cannot be written", input);
  sync();

  const double gigabytes = static_cast<double>(fs::file_size(input)) / 1e9;
  const double copy = seconds_of({"dd", "if=" + input, "of=" + output, "bs=1M", "status=none"}, output, 3);
  const double ours = seconds_of(
      {command(), "regrid", input, "--count", "1000", "--method", "spline", "--quiet", "-o", output}, output,
      3);
  const auto plan = standard_plan({Scalar::f32}, Method::spline, false);
  std::ifstream result(output, std::ios::binary);
  for (int64_t row = kRows - 1; row >= 0; row -= 1021) {
    std::vector<float> values(kPoints, NAN);
    result.seekg((row - kRows) * kPoints * int64_t{sizeof(float)}, std::ios::end);
    result.read(reinterpret_cast<char*>(values.data()), kPoints * sizeof(float));
    check_row(*plan, &block[row % kBlockRows * kKnots], values.data());
  }
  report({"1 GiB of npy, regrid spline", gigabytes / ours, "dd", gigabytes / copy, "GB/s", {}, 0.9});
}

}  // namespace

std::vector<Workload> file_workloads() {
  return {{"F1", large_table},
          {"F2", small_table},
          {"F3", large_array},
          {"F4", default_method},
          {"F5", many_devices}};
}

}  // namespace sig::benchmark
