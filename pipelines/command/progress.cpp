#include "pipelines/command/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

namespace sig::command {
namespace {

std::string describe_wait(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

Progress::Progress(const Pipeline& pipeline, const Inputs& inputs, bool is_wanted) {
  if (!is_wanted || isatty(STDERR_FILENO) == 0 || !std::ranges::all_of(inputs, &Input::is_file)) return;
  for (const Input& input : inputs) total_ += input.size();
  // Not every reader answers for its position in bytes, but all of them pass these pads.
  const auto count = [](GstPad*, GstPadProbeInfo* info, gpointer read) {
    **static_cast<Count*>(read) += static_cast<int64_t>(gst_buffer_get_size(GST_PAD_PROBE_INFO_BUFFER(info)));
    return GST_PAD_PROBE_OK;
  };
  for (const GList* child = GST_BIN_CHILDREN(pipeline.get()); child != nullptr; child = child->next) {
    if (!GST_OBJECT_FLAG_IS_SET(child->data, GST_ELEMENT_FLAG_SOURCE)) continue;
    gst_pad_add_probe(own(gst_element_get_static_pad(GST_ELEMENT(child->data), "src")).get(),
                      GST_PAD_PROBE_TYPE_BUFFER, count, new Count(read_),
                      [](gpointer read) { delete static_cast<Count*>(read); });
  }
}

void Progress::draw() {
  constexpr int kWidth = 30;
  const double done = std::min(static_cast<double>(*read_) / static_cast<double>(total_), 1.0);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const std::string left = done == 0   ? "starting"
                           : done == 1 ? "finishing"
                                       : describe_wait(seconds * (1 - done) / done) + " left";
  const std::string line =
      fmt::format("\r[{:<{}}] {:3}%  {}\033[K", std::string(static_cast<size_t>(done * kWidth), '#'), kWidth,
                  static_cast<int>(100 * done), left);
  std::fputs(line.c_str(), stderr);
  is_shown_ = true;
}

void Progress::clear() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace sig::command
