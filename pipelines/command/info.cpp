#include "pipelines/command/info.h"

#include <algorithm>
#include <numeric>

#include "elements/core/printable.h"
#include "formats/load.h"
#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/base/reporter.h"
#include "pipelines/command/files.h"
#include "pipelines/command/plan.h"
#include "pipelines/command/scan.h"
#include "pipelines/command/survey.h"

namespace sig::command {
namespace {

constexpr size_t kMostNames = 200;

std::string field(std::string_view name, const std::string& value) {
  return value.empty() ? "" : fmt::format("{:<9}{}\n", std::string(name) + ":", printable(value));
}

std::string list_names(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMostNames); ++i) text += (i == 0 ? "" : ", ") + names[i];
  return names.size() > kMostNames ? fmt::format("{}, and {} more", text, names.size() - kMostNames) : text;
}

// Rounds to `digits` significant digits. The result then prints in full: 44100, not 4.41e+04.
double rounded(double value, int digits) {
  return g_ascii_strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

std::string describe_stamps(const Survey& survey) {
  const auto rows = [](int64_t count) { return count == 0 ? "" : counted(count, "row", "rows"); };
  const std::optional<double> step = survey.steps.median();
  if (!step) return field("repeats", rows(survey.repeated));
  const double tick = survey.schema.time.tick().to_double();
  const auto seconds = [&](auto ticks) { return describe_seconds(static_cast<double>(ticks) * tick); };
  const double rate = rounded(1 / (*step * tick), 5);
  const Histogram::Spread spread = survey.steps.spread(10 * *step);
  const std::string jitter = spread.deviation == 0
                                 ? "none"
                                 : fmt::format("{} (standard deviation; steps from {} to {})",
                                               describe_seconds(rounded(spread.deviation * tick, 3)),
                                               seconds(spread.least), seconds(spread.most));
  const Steps::Gaps gaps = survey.rises.gaps();
  const std::string of_gaps =
      gaps.count == 0
          ? "none"
          : fmt::format("{}, {} in all; the longest is {}, before {}", gaps.count,
                        seconds(survey.rises.all_gaps().second), seconds(gaps.longest), gaps.longest_place);
  const Int128 span = Int128{survey.latest} - survey.earliest;
  // Rows stamped in bursts share timestamps, so their mean rate is above what the median step gives.
  const std::string mean =
      survey.repeated == 0
          ? ""
          : fmt::format("; {} Hz on average, with the repeats",
                        rounded(static_cast<double>(survey.count - 1) / static_cast<double>(span) / tick, 5));
  return field("span", seconds(span)) +
         field("rate", fmt::format("{} Hz (median step {}){}", rate, seconds(*step), mean)) +
         field("jitter", jitter) +
         field("gaps", survey.too_late == 0 ? of_gaps : "unknown, as rows are far out of order") +
         field("repeats", rows(survey.repeated)) + field("late", rows(survey.late));
}

std::string describe_times(const Survey& survey) {
  if (survey.schema.time.timing != Timing::regular) return describe_stamps(survey);
  const double rate = survey.schema.time.rate.to_double();
  return field("span", describe_seconds(static_cast<double>(survey.count) / rate)) +
         field("rate", fmt::format("{} Hz", rate));
}

std::string describe_missing(const Survey& survey) {
  if (survey.missing.empty()) return "none";
  std::vector<std::string> columns;
  for (int64_t column = 0; column < survey.schema.columns; ++column) {
    if (survey.missing[column] > 0)
      columns.push_back(
          fmt::format("{} in {}", survey.missing[column], survey.schema.describe_column(column)));
  }
  const int64_t cells = std::reduce(survey.missing.begin(), survey.missing.end());
  const double share = static_cast<double>(cells) / static_cast<double>(survey.count * survey.schema.columns);
  return fmt::format("{} ({:.3g}%): {}", counted(cells, "cell", "cells"), 100 * share, list_names(columns));
}

std::string describe(const Survey& survey) {
  const Schema& schema = survey.schema;
  std::vector<std::string> carried;
  for (const SideColumn& column : schema.side) {
    if (column.type != ColumnType::time) carried.push_back(column.name);
  }
  const bool stamped = schema.time.timing == Timing::stamped;
  const char* unnamed = stamped ? "stamped" : schema.time.timing == Timing::regular ? "regular" : "none";
  return field("rows", std::to_string(survey.count)) + field("columns", std::to_string(schema.columns)) +
         field("names", list_names(schema.names)) + field("carried", list_names(carried)) +
         field("type", schema.type.name()) +
         field("time", schema.time.name.empty() ? unnamed : schema.time.name) +
         field("unit",
               schema.time.unit.empty() && stamped && schema.time.tick_exp == -9 ? "ns" : schema.time.unit) +
         describe_times(survey) + field("missing", describe_missing(survey));
}

// Prints the file's streams, unless one is chosen. Returns whether there is one stream to describe.
bool print_streams(const Request& request, const std::string& path) {
  if (request.flags.contains(kStream) || is_stream(path)) return true;
  const FileFormat& format = input_format_of(request, 0);
  const std::vector<StreamInfo> streams =
      with_source(path, [&] { return list_streams(path, format, Settings(format.read_properties)); });
  if (streams.empty()) return true;
  std::string text = field("streams", std::to_string(streams.size()));
  for (const StreamInfo& stream : streams)
    text +=
        "  " + printable(stream.name + (stream.description.empty() ? "" : ": ") + stream.description) + "\n";
  print_result(text);
  return std::ranges::count(streams, true, &StreamInfo::is_numeric) == 1;
}

std::string describe_file(const Request& request, const std::string& path) {
  const PipelinePlan plan = make_plan(request, {path}, "");
  if (!print_streams(request, path)) return "";
  Survey survey;
  scan_rows(request, path, plan.branches.front(),
            [&](const Schema& schema, const Rows& rows) { survey.add(schema, rows); });
  survey.finish();
  return describe(survey);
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
