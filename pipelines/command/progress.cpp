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

// Calls `note` with each buffer at a pad of `element`.
template <class Note>
void watch(GstElement* element, const char* pad, Note note) {
  const auto probe = [](GstPad*, GstPadProbeInfo* info, gpointer held) {
    (*static_cast<Note*>(held))(GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(own(gst_element_get_static_pad(element, pad)).get(), GST_PAD_PROBE_TYPE_BUFFER, probe,
                    new Note(std::move(note)), [](gpointer held) { delete static_cast<Note*>(held); });
}

int64_t end_of(GstBuffer* buffer) {
  const bool is_known = GST_BUFFER_PTS_IS_VALID(buffer) && GST_BUFFER_DURATION_IS_VALID(buffer);
  return is_known ? static_cast<int64_t>(GST_BUFFER_PTS(buffer) + GST_BUFFER_DURATION(buffer)) : 0;
}

}  // namespace

Progress::Progress(const Pipeline& pipeline, const Inputs& inputs, bool is_wanted) {
  if (!is_wanted || isatty(STDERR_FILENO) == 0 || !std::ranges::all_of(inputs, &Input::is_file)) return;
  for (const Input& input : inputs) total_ += input.size();
  for (const GList* child = GST_BIN_CHILDREN(pipeline.get()); child != nullptr; child = child->next) {
    GstElement* element = GST_ELEMENT(child->data);
    // Not every reader answers for its position in bytes, but all of them pass these pads.
    if (GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SOURCE)) {
      watch(element, "src", [counts = counts_](GstBuffer* buffer) {
        counts->bytes += static_cast<int64_t>(gst_buffer_get_size(buffer));
      });
    } else if (g_str_equal(GST_OBJECT_NAME(gst_element_get_factory(element)), "sigresample")) {
      watch(element, "sink", [counts = counts_](GstBuffer* buffer) { counts->time_in = end_of(buffer); });
      watch(element, "src", [counts = counts_](GstBuffer* buffer) { counts->time_out = end_of(buffer); });
    }
  }
}

double Progress::share_done() const {
  const auto share = [](int64_t part, int64_t whole) {
    return part < whole ? static_cast<double>(part) / static_cast<double>(whole) : 1;
  };
  const int64_t time_out = counts_->time_out;
  return share(counts_->bytes, total_) * (time_out > 0 ? share(time_out, counts_->time_in) : 1);
}

void Progress::draw() {
  constexpr int kWidth = 30;
  const double done = share_done();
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
