#include "pipelines/command/disk_space.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <chrono>
#include <limits>

#include "formats/file_format.h"
#include "kernels/base/error.h"
#include "pipelines/command/probe.h"

namespace sig::command {
namespace {

// The size is forecast every 32 MiB, or every second if at least 1 MiB has been written meanwhile.
constexpr uint64_t kBytesBetweenForecasts = 32 << 20;
constexpr std::chrono::seconds kTimeBetweenForecasts{1};

std::string describe_bytes(double bytes) {
  const char* unit = "kMGTPE";
  for (bytes /= 1000; bytes >= 999.5 && unit[1] != '\0'; ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}B", bytes, *unit);
}

// Returns infinity if the file system does not report its size.
double free_bytes(int descriptor) {
  struct statvfs disk = {};
  if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(geteuid() == 0 ? disk.f_bfree : disk.f_bavail) *
         static_cast<double>(disk.f_frsize);
}

// The factor by which later rows may be smaller than those so far: silence compresses, and a missing cell
// takes no digits.
double slack_of(GstPad* pad, const Output& output) {
  if (!compression_extension_of(output.name()).empty()) return 20;
  const auto caps = own(gst_pad_get_current_caps(pad));
  const std::string_view type = gst_structure_get_name(gst_caps_get_structure(caps.get(), 0));
  return type.ends_with("flac") ? 20 : type.starts_with("text/") || type.ends_with("ply") ? 2 : 1;
}

void check_forecast(const Output& output, double written, double slack, Progress& progress) {
  if (!progress.result_grows_evenly()) return;
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  const double on_disk = written + free_bytes(output.descriptor());
  const double room = std::min(on_disk, static_cast<double>(limit.rlim_cur));
  const auto forecast = [&] {
    const double share = progress.share_done();
    return share > 0 ? written / share : written;
  };
  const auto fits = [&](double size) {
    return size == written || written + (size - written) / slack <= room;
  };
  if (fits(forecast())) return;
  progress.measure_files();
  const double size = forecast();
  if (fits(size)) return;
  throw Error("{}: the result would take {} {}, and {} {}; check the target and the input's unit of time",
              output.name(), progress.reads_pipe() ? "at least" : "about", describe_bytes(size),
              room == on_disk ? "its disk has room for" : "the limit on file size is", describe_bytes(room));
}

}  // namespace

void guard_disk_space(const Pipeline& pipeline, const Output& output, Progress& progress) {
  struct stat status = {};
  if (fstat(output.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  using Clock = std::chrono::steady_clock;
  const auto pad = sink_pad_of(pipeline);
  const auto probe = [&, probed = pad.get(), checked = uint64_t{0},
                      checked_at = Clock::now()](GstPadProbeInfo* info) mutable {
    const uint64_t size = output.size_with(GST_PAD_PROBE_INFO_BUFFER(info));
    const bool is_late = Clock::now() - checked_at >= kTimeBetweenForecasts;
    if (size < checked + kBytesBetweenForecasts / (is_late ? 32 : 1)) return GST_PAD_PROBE_OK;
    checked = size;
    checked_at = Clock::now();
    check_forecast(output, static_cast<double>(size), slack_of(probed, output), progress);
    return GST_PAD_PROBE_OK;
  };
  add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, probe);
}

}  // namespace sig::command
