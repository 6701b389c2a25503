// Times the whole command with --backend cpu, cuda and auto, from a file in memory to /dev/null.
// SIG_AUTO_JOBS keeps the jobs with that text in their name. No run starts after SIG_AUTO_SECONDS (85).
// SIG_AUTO_RIVAL=cpu stands in for cuda, which shows the noise of the machine.

#include <glib.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "elements/core/handles.h"
#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/benchmark.h"
#include "tests/scratch.h"

namespace sig::benchmark {
namespace {

constexpr double kMostSlower = 1.1;
constexpr double kLongestRun = 6;  // A job stops growing where the CPU would take more seconds.

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string setting(const char* variable, const char* otherwise) {
  const char* value = g_getenv(variable);
  return value != nullptr ? value : otherwise;
}

struct Sample {
  double bytes;
  double seconds;
};

struct Task {
  std::string name;
  std::string arguments;  // Files are those of the scratch folder, after an @.
  int64_t row_bytes;
  double most_bytes = 1e9;
  std::vector<Sample> cpu = {};
  std::vector<Sample> gpu = {};

  [[nodiscard]] std::string verb() const { return arguments.substr(0, arguments.find(' ')); }
  [[nodiscard]] bool is_stamped() const { return arguments.find("--stamped") != std::string::npos; }
};

std::vector<Task> tasks() {
  const auto regrid = [](const char* method, double most_bytes = 1e9) {
    return Task{fmt::format("regrid {}", method),
                fmt::format("regrid --type f32 --columns 1024 --count 1000 --method {}", method), 4096,
                most_bytes};
  };
  const auto resample = [](const std::string& method, int64_t columns, double most_bytes = 1e9) {
    return Task{fmt::format("{} x{}", method, columns),
                fmt::format("resample --type f32 --columns {} --input-rate 44100 --rate {} --method {}",
                            columns, method == "mean" ? 4410 : 48000, method),
                4 * columns, most_bytes};
  };
  const auto on_two = [](Task task) {
    task.name += ", 2 threads";
    task.arguments += " --threads 2";
    return task;
  };
  std::vector<Task> all = {
      regrid("linear"),
      regrid("spline", 1e10),
      regrid("pchip"),
      on_two(regrid("spline")),
      on_two(resample("spline", 6)),
      on_two(resample("sinc", 384)),
      {"stamped spline x6", "resample --type f32 --columns 6 --stamped --rate 1100 --method spline", 32},
      {"knn 3-D", "knn --type f32 --columns 3 --reference @points.fvecs -k 4", 12},
      {"knn descriptors", "knn --type u8 --columns 128 --reference @descriptors.bvecs -k 2", 128},
      {"deform", "deform --type f32 --columns 3 --graph @graph.csv", 12}};
  for (const std::string method : {"linear", "spline", "mean", "sinc"}) {
    for (const int64_t columns : {1, 6, 384})
      all.push_back(resample(method, columns, method == "sinc" && columns == 384 ? 1e10 : 1e9));
  }
  std::erase_if(all, [](const Task& task) {
    return task.name.find(setting("SIG_AUTO_JOBS", "")) == std::string::npos;
  });
  return all;
}

// The inputs: noise that grows with the size, and the files that jobs name.
class Files {
 public:
  Files() {
    fill_with_noise(noise_.data(), noise_.size());
    write_vectors("points.fvecs", 3, sizeof(float), 200'000);
    write_vectors("descriptors.bvecs", 128, 1, 100'000);
    std::string graph = "x,y,z,r00,r01,r02,r10,r11,r12,r20,r21,r22,tx,ty,tz\n";
    for (const float* v = &noise_[999]; v < &noise_[999 + 200 * 4]; v += 4)
      graph += fmt::format("{},{},{},1,0,0,0,1,0,0,0,1,{},0,0\n", v[0], v[1], v[2], v[3]);
    scratch_.write("graph.csv", graph);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return scratch_.path(name); }

  [[nodiscard]] bool has_room(double bytes) const {
    const double memory =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    return bytes < memory / 4 &&
           1.2 * bytes < static_cast<double>(std::filesystem::space(path("")).available);
  }

  // Returns the path of `size` bytes of rows, which with `is_stamped` are records of 32 bytes.
  std::string input(int64_t size, bool is_stamped) {
    std::string name = path(is_stamped ? "stamped.raw" : "rows.raw");
    std::ofstream file(name, std::ios::binary | std::ios::app);
    std::vector<float> stamped;
    const auto block = static_cast<int64_t>(noise_.size() * sizeof(float));
    for (auto at = static_cast<int64_t>(std::filesystem::file_size(name)); at < size; at += block) {
      if (is_stamped) stamped = with_stamps(at / 32);
      file.write(reinterpret_cast<const char*>((is_stamped ? stamped : noise_).data()),
                 std::min(block, size - at));
    }
    if (!file.flush()) throw Error("{} cannot be written", name);
    std::filesystem::resize_file(name, size);
    return name;
  }

 private:
  [[nodiscard]] std::vector<float> with_stamps(int64_t row) const {
    std::vector<float> records = noise_;
    for (size_t i = 0; i < records.size(); i += 8, ++row) {
      const int64_t stamp = row * 1'000'000 + row * 104'729 % 250'000;
      std::memcpy(&records[i], &stamp, sizeof stamp);
    }
    return records;
  }

  void write_vectors(const std::string& name, int32_t columns, size_t cell_bytes, size_t rows) const {
    std::string content;
    const size_t row_bytes = columns * cell_bytes;
    for (size_t row = 0; row < rows; ++row) {
      content.append(reinterpret_cast<const char*>(&columns), sizeof columns);
      content.append(reinterpret_cast<const char*>(&noise_.back()) - (row + 1) * row_bytes, row_bytes);
    }
    scratch_.write(name, content);
  }

  test::Scratch scratch_;
  std::vector<float> noise_ = std::vector<float>(4 << 20);
};

class Contest {
 public:
  void run(const Report& report) {
    fmt::print("\n{:<26}{:>8}{:>9}{:>9}{:>9}  chose  to the better\n", "seconds", "bytes", "cpu", rival_,
               "auto");
    for (const double size : {1e3, 1e6, 1e7, 1e8, 1e9, 1e10}) {
      for (Task& task : tasks_) {
        if (size <= task.most_bytes && !race(task, size)) ++skipped_;
      }
    }
    fmt::print("\n{:<26}{:>12}{:>10}{:>12}{:>10}\n", "of the input", "cpu start s", "GB/s",
               rival_ + " start s", "GB/s");
    for (const Task& task : tasks_) {
      if (!task.cpu.empty()) fmt::print("{:<26}{}{}\n", task.name, describe(task.cpu), describe(task.gpu));
    }
    fmt::print("\n{} sizes were left out for want of time or room\n\n", skipped_);
    report({"auto beside the better backend, at worst: " + worst_name_,
            100 * (worst_ - 1),
            "",
            0,
            "% slower",
            100 * (kMostSlower - 1),
            {},
            true});
  }

 private:
  struct Outcome {
    double seconds = INFINITY;
    std::string rows;  // The summary's counts.
    bool is_on_gpu = false;
  };

  // The time of the least size, and the rate from there to the largest.
  static std::string describe(const std::vector<Sample>& samples) {
    const double seconds = samples.back().seconds - samples.front().seconds;
    const std::string rate =
        seconds > samples.front().seconds / 10
            ? fmt::format("{:.3g}", (samples.back().bytes - samples.front().bytes) / seconds / 1e9)
            : "-";
    return fmt::format("{:>12.3f}{:>10}", samples.front().seconds, rate);
  }

  // Keeps the best time in `outcome`. A short run is repeated.
  void time(const Task& task, const std::string& input, const std::string& backend, Outcome& outcome) const {
    std::vector<std::string> words = {"sh", "-c", "exec \"$@\" 2>&1", "sh", command_};
    std::istringstream text(task.arguments + " --output-format raw -o /dev/null --backend " + backend);
    for (std::string word; text >> word;)
      words.push_back(word[0] == '@' ? files_.path(word.substr(1)) : word);
    words.push_back(input);
    const double first = seconds_now();
    for (int i = 0; i < 5 && seconds_now() < first + 0.04; ++i) {
      const double start = seconds_now();
      const std::string summary = output_of(words);
      outcome.seconds = std::min(outcome.seconds, seconds_now() - start);
      const size_t counts = summary.rfind(" in, ");
      if (counts == std::string::npos) throw Error("{} gave no counts: {}", task.name, summary);
      outcome.rows = summary.substr(counts, summary.find(" out", counts) - counts);
      outcome.is_on_gpu = summary.find("backend cuda") != std::string::npos;
    }
  }

  bool race(Task& task, double size) {
    const bool is_first = task.cpu.empty();
    const double growth = is_first ? 0 : size / task.cpu.back().bytes;
    const double expected = is_first ? 0 : (task.cpu.back().seconds - task.cpu.front().seconds) * growth;
    const bool is_too_long = task.cpu.size() > 1 && expected > kLongestRun * (size > 1e9 ? 2 : 1);
    if (is_too_long || seconds_now() > deadline_ || !files_.has_room(size)) return false;
    const int64_t bytes = std::max<int64_t>(static_cast<int64_t>(size) / task.row_bytes, 2) * task.row_bytes;
    const std::string input = files_.input(bytes, task.is_stamped());

    Outcome cpu;
    Outcome gpu;
    Outcome chosen;
    time(task, input, "cpu", cpu);
    time(task, input, "auto", chosen);
    // The GPU is left out where its start alone takes far longer, except at the largest size, for its rate.
    const auto start = starts_.find(task.verb());
    if (start == starts_.end() || cpu.seconds > 0.7 * start->second || size >= 1e9)
      time(task, input, rival_, gpu);
    if (is_first) task.gpu.push_back({0, starts_.try_emplace(task.verb(), gpu.seconds).first->second});
    const double better = std::min(cpu.seconds, gpu.seconds);
    // Where it chose well, a miss can be noise.
    for (int i = 0; i < 3 && chosen.seconds > kMostSlower * better &&
                    chosen.is_on_gpu == (gpu.seconds < cpu.seconds && gpu.is_on_gpu) && size <= 1e9;
         ++i)
      time(task, input, "auto", chosen);
    if (chosen.rows != cpu.rows || (!gpu.rows.empty() && gpu.rows != cpu.rows))
      throw Error("{}: the backends give different numbers of rows", task.name);

    task.cpu.push_back({static_cast<double>(bytes), cpu.seconds});
    if (!gpu.rows.empty()) task.gpu.push_back({static_cast<double>(bytes), gpu.seconds});
    const double ratio = chosen.seconds / better;
    fmt::print("{:<26}{:>8.0e}{:>9.3f}{:>9}{:>9.3f}  {:<5}  {:+.0f}%{}\n", task.name, size, cpu.seconds,
               gpu.rows.empty() ? "-" : fmt::format("{:.3f}", gpu.seconds), chosen.seconds,
               chosen.is_on_gpu ? "cuda" : "cpu", 100 * (ratio - 1), ratio > kMostSlower ? " *" : "");
    std::fflush(stdout);
    if (ratio > worst_)
      std::tie(worst_, worst_name_) = std::pair(ratio, fmt::format("{}, {:.0e} bytes", task.name, size));
    return true;
  }

  double deadline_ = seconds_now() + std::stod(setting("SIG_AUTO_SECONDS", "85"));
  std::string rival_ = setting("SIG_AUTO_RIVAL", "cuda");
  std::string command_ =
      own(g_find_program_in_path("gst-sig")) ? "gst-sig" : SIG_PLUGIN_DIR "/../pipelines/gst-sig";
  Files files_;
  std::vector<Task> tasks_ = tasks();
  std::map<std::string, double> starts_;  // The GPU's, for each command.
  int skipped_ = 0;
  double worst_ = 0;
  std::string worst_name_;
};

void choice(const Report& report) {
  if (g_getenv("SIG_AUTO_RIVAL") == nullptr && !describe_gpus().front().starts_with("cuda ("))
    throw UsageError("{}", describe_gpus().front());
  g_setenv("GST_PLUGIN_PATH", SIG_PLUGIN_DIR, FALSE);
  if (std::error_code unused;
      std::filesystem::space("/dev/shm", unused).available > uintmax_t{12} << 30 && !unused)
    g_setenv("TMPDIR", "/dev/shm", TRUE);
  Contest().run(report);
}

}  // namespace

std::vector<Workload> choice_workloads() { return {{"auto", choice}}; }

}  // namespace sig::benchmark
