#include "pipelines/command/info.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <exception>
#include <unordered_map>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "pipelines/command/audio.h"
#include "pipelines/command/plan.h"
#include "pipelines/command/play.h"

namespace sig::command {
namespace {

constexpr size_t kMostNames = 200;

// The median of positive numbers in bounded memory. It is exact up to 65,536 different values; past that it
// drops their last bits, which for steps of any size leaves 10 or more.
class Median {
 public:
  void add(double value) {
    ++counts_[std::bit_cast<uint64_t>(value) >> dropped_];
    ++total_;
    while (counts_.size() > kMostValues) drop_bit();
  }

  [[nodiscard]] std::optional<double> value() const {
    std::vector<std::pair<uint64_t, int64_t>> sorted(counts_.begin(), counts_.end());
    std::ranges::sort(sorted);
    int64_t below = 0;
    for (const auto& [bits, count] : sorted) {
      below += count;
      if (2 * below >= total_)
        return std::bit_cast<double>((bits << dropped_) + (uint64_t{1} << dropped_) / 2);
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kMostValues = 65'536;

  void drop_bit() {
    std::unordered_map<uint64_t, int64_t> merged;
    for (const auto& [bits, count] : counts_) merged[bits >> 1] += count;
    counts_ = std::move(merged);
    ++dropped_;
  }

  std::unordered_map<uint64_t, int64_t> counts_;  // Positive doubles sort as their bits do.
  int dropped_ = 0;
  int64_t total_ = 0;
};

// What the rows of a stream add up to.
struct Survey {
  void add(const Rows& rows) {
    count += rows.count;
    for (const int64_t time : rows.times.as<const int64_t>()) {
      if (last_time && time != *last_time)
        steps.add(std::abs(static_cast<double>(Int128{time} - *last_time)));
      last_time = time;
    }
  }

  std::optional<Format> format;
  int64_t count = 0;
  std::optional<int64_t> last_time;
  Median steps;
  std::exception_ptr failure;
};

GstPadProbeReturn observe(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) noexcept {
  Survey& survey = *static_cast<Survey*>(data);
  try {
    if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0) {
      survey.add(to_rows(survey.format.value(), GST_PAD_PROBE_INFO_BUFFER(info), survey.count));
    } else if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_CAPS) {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(GST_PAD_PROBE_INFO_EVENT(info), &caps);
      survey.format = from_caps(caps);
    }
  } catch (...) {
    survey.failure = std::current_exception();
  }
  return GST_PAD_PROBE_OK;
}

std::string field(std::string_view name, const std::string& value) {
  return value.empty() ? "" : fmt::format("{:<9}{}\n", std::string(name) + ":", value);
}

std::string list_names(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMostNames); ++i) text += (i == 0 ? "" : ", ") + names[i];
  return names.size() > kMostNames ? fmt::format("{}, and {} more", text, names.size() - kMostNames) : text;
}

std::string style_of(const Format& format, const std::string& key, const std::string& absent) {
  const auto found = format.style.find(key);
  return found != format.style.end() && !found->second.empty() ? found->second : absent;
}

std::string describe_rate(const Survey& survey, const Format& format) {
  if (format.timing == Timing::regular) return fmt::format("{} Hz", format.rate.to_double());
  const std::optional<double> step = survey.steps.value();
  if (!step) return "";
  const double seconds = *step * format.tick().to_double();
  // Five digits, but written out: 44100, not 4.41e+04.
  const double rate = g_ascii_strtod(fmt::format("{:.4e}", 1 / seconds).c_str(), nullptr);
  return fmt::format("{} Hz (median step {})", rate, describe_seconds(seconds));
}

std::string describe(const Survey& survey, const Format& format) {
  std::vector<std::string> carried;
  for (const SideColumn& column : format.side) {
    if (column.kind != SideColumn::Kind::time) carried.push_back(column.name);
  }
  const bool stamped = format.timing == Timing::stamped;
  const char* unnamed = stamped ? "stamped" : format.timing == Timing::regular ? "regular" : "none";
  return field("rows", std::to_string(survey.count)) + field("columns", std::to_string(format.columns)) +
         field("names", list_names(format.names)) + field("carried", list_names(carried)) +
         field("type", format.type.name()) + field("time", style_of(format, "time-name", unnamed)) +
         field("unit", style_of(format, "time-unit", stamped && format.tick_exp == -9 ? "ns" : "")) +
         field("rate", describe_rate(survey, format));
}

std::string describe_file(const Request& request, const std::string& path) {
  const Plan plan = make_plan(request, {path}, "");
  Inputs inputs;
  const Input& input = inputs.emplace_back(path);
  Survey survey;
  const Pipeline pipeline = make_pipeline(launch_arguments({input.source()}, plan, {"fakesink", {}}));
  const auto kinds =
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM);
  gst_pad_add_probe(sink_pad_of(pipeline).get(), kinds, observe, &survey, nullptr);
  const AudioWatch watch(pipeline, plan, inputs, nullptr);
  play(pipeline, request, inputs, "");
  watch.check();
  if (survey.failure) std::rethrow_exception(survey.failure);
  if (!survey.format) throw Error("{}: there are no rows", input.name());
  return describe(survey, *survey.format);
}

}  // namespace

int print_info(const Request& request) {
  if (request.inputs.size() > 1) throw UsageError("info takes one file, not {}", request.inputs.size());
  if (!request.inputs.empty()) {
    print_result(describe_file(request, request.inputs.front()));
    return 0;
  }
  if (!request.flags.empty()) throw UsageError("--{} needs a file to read", request.flags.begin()->first);
  for (const std::string& backend : describe_backends()) print_result(backend + "\n");
  return 0;
}

}  // namespace sig::command
