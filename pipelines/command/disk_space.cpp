#include "pipelines/command/disk_space.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <chrono>
#include <limits>

#include "kernels/base/error.h"
#include "pipelines/command/probe.h"

namespace sig::command {
namespace {

// The size is forecast after this many bytes, or after this long and a thirty-second of them.
constexpr uint64_t kBytesBetweenForecasts = 32 << 20;
constexpr std::chrono::seconds kTimeBetweenForecasts{1};
// Rows of text vary in length, so only a forecast that is this far over counts.
constexpr double kForecastMargin = 1.25;

std::string describe_bytes(double bytes) {
  const char* unit = "kMGTPE";
  for (bytes /= 1000; bytes >= 999.5 && unit[1] != '\0'; ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}B", bytes, *unit);
}

// Infinite for a file system that does not say.
double free_bytes(int descriptor) {
  struct statvfs disk = {};
  if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) *
         static_cast<double>(disk.f_frsize);
}

void check_forecast(const Output& output, double written, double share) {
  if (share <= 0 || share >= 1) return;
  const double size = written / share;
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  const double on_disk = written + free_bytes(output.descriptor());
  const double room = std::min(on_disk, static_cast<double>(limit.rlim_cur));
  if (size <= room * kForecastMargin) return;
  throw Error("{}: the result would take about {}, and {} {}; check the target and the input's unit of time",
              output.name(), describe_bytes(size),
              room == on_disk ? "its disk has room for" : "the limit on file size is", describe_bytes(room));
}

}  // namespace

void guard_disk_space(const Pipeline& pipeline, const Output& output, const Progress& progress) {
  struct stat status = {};
  if (fstat(output.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  using Clock = std::chrono::steady_clock;
  const auto probe = [&, checked = uint64_t{0}, checked_at = Clock::now()](GstPadProbeInfo* info) mutable {
    const uint64_t size = GST_BUFFER_OFFSET_END(GST_PAD_PROBE_INFO_BUFFER(info));
    const bool is_late = Clock::now() - checked_at >= kTimeBetweenForecasts;
    if (size < checked + kBytesBetweenForecasts / (is_late ? 32 : 1)) return GST_PAD_PROBE_OK;
    checked = size;
    checked_at = Clock::now();
    check_forecast(output, static_cast<double>(size), progress.share_of_result());
    return GST_PAD_PROBE_OK;
  };
  add_probe(sink_pad_of(pipeline).get(), GST_PAD_PROBE_TYPE_BUFFER, probe);
}

}  // namespace sig::command
