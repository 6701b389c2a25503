#include "formats/mcap/mcap.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/arrow/build.h"
#include "formats/arrow/reader.h"
#include "formats/mcap/bag.h"
#include "formats/mcap/decoder.h"
#include "formats/table/names.h"
#include "formats/table/selection.h"

namespace sig::mcap {
namespace {

constexpr const char* kLogTime = "log_time";
constexpr const char* kStamp = "header.stamp";

std::string first_names(std::span<const std::string> names) {
  constexpr size_t kMost = 3;
  return fmt::format("'{}'{}", fmt::join(names.first(std::min(names.size(), kMost)), "', '"),
                     names.size() > kMost ? fmt::format(" and {} more", names.size() - kMost) : "");
}

// Makes Arrow batches of a topic's messages. The first column is the time.
class TopicBatches {
 public:
  TopicBatches(const Settings& settings, const ReadContext& context)
      : reporter_(context.reporter),
        selection_(csv::read_selection(settings)),
        bag_(context.source, reporter_, settings.integer("threads")) {
    bag_.choose(settings.text(kStream));
    message_ = bag_.next();
    in_message([&] { plan_ = compile(bag_.type(), message_->data, {}); });
    report_plan();
    // A table of text alone can be aligned, but not converted.
    counts_messages_ =
        context.hint != ReadHint::resample &&
        std::ranges::all_of(plan_.columns, [](const auto& column) { return column.type->is_string(); });
    if (settings.text("column-type").empty()) skip_unselected();
  }

  std::optional<arrow::Data> next() {
    if (!message_) return std::nullopt;
    BatchDecoder decoder(plan_);
    std::vector<int64_t> times;
    for (; message_ && !decoder.is_full(); message_ = bag_.next(), ++count_) {
      times.push_back(message_->log_time);
      in_message([&] {
        if (const auto change = decoder.add(message_->data)) note_change(*change);
      });
    }
    if (!message_) warn_of_changes();
    if (time_name_.empty()) choose_time(decoder.stamps(), times);

    std::vector<arrow::Data> columns;
    columns.push_back(
        arrow::time_column(time_name_, time_format_, time_name_ == kStamp ? decoder.stamps() : times));
    decoder.finish(columns);
    if (counts_messages_) {
      std::iota(times.begin(), times.end(), count_ - std::ssize(times));
      columns.push_back(arrow::plain_column("message_number", "l", std::move(times)));
    }
    return arrow::batch_of(std::move(columns));
  }

 private:
  [[nodiscard]] Location place() const {
    return at(fmt::format("message {} on {}", count_ + 1, bag_.topic()));
  }

  template <class Body>
  void in_message(const Body& body) const {
    try {
      body();
    } catch (const Error& error) {
      throw Error(place(), "{}", error.diagnostic().message);
    }
  }

  void report_plan() {
    constexpr size_t kMostPadding = 7;
    if (!plan_.byte_arrays.empty())
      reporter_.summarize("bytes in " + first_names(plan_.byte_arrays) + " left out");
    if (!plan_.long_arrays.empty()) {
      reporter_.warn(Code::left_out, "arrays of more than {} elements are left out: {}", kLongestArray,
                     first_names(plan_.long_arrays));
    }
    if (plan_.spare_bytes > kMostPadding) {
      reporter_.warn(
          Code::left_out, place(),
          "it has {} bytes after its last field, so the file's definition of its type may be wrong",
          plan_.spare_bytes);
    }
  }

  // Saves decoding the columns that `select` drops, unless another option may need them.
  void skip_unselected() {
    const bool names_field = !selection_.time.empty() && selection_.time != kLogTime;
    if (selection_.select.empty() || !selection_.where.empty() || names_field || counts_messages_) return;
    std::vector<std::string> names = {bag_.type().stamp() != nullptr && selection_.time.empty() ? kStamp
                                                                                                : kLogTime};
    for (const DecodingPlan::Column& column : plan_.columns) names.push_back(column.name);
    std::vector<bool> is_wanted(plan_.columns.size());
    for (const std::string& list : selection_.select) {
      for (const size_t column : csv::find_columns(list, names, "select")) {
        if (column > 0) is_wanted[column - 1] = true;
      }
    }
    plan_ = compile(bag_.type(), message_->data, is_wanted);
  }

  void choose_time(std::span<const int64_t> stamps, std::span<const int64_t> log_times) {
    constexpr int64_t kStartOf1995 = 788'918'400'000'000'000;
    const auto are_zero = [](std::span<const int64_t> times) {
      return std::ranges::count(times, 0) == std::ssize(times);
    };
    time_name_ = stamps.empty() || selection_.time == kLogTime ? kLogTime : kStamp;
    if (time_name_ == kStamp && selection_.time.empty() && are_zero(stamps) && !are_zero(log_times)) {
      reporter_.warn(Code::guessed,
                     "header.stamp is 0 in the first messages on {}, so the log time is taken; "
                     "`time=log_time` says so",
                     bag_.topic());
      time_name_ = kLogTime;
    }
    // A simulation's clock starts at 0, so its times are seconds and not dates.
    time_format_ =
        std::ranges::max(time_name_ == kStamp ? stamps : log_times) >= kStartOf1995 ? "tsn:UTC" : "tDn";
  }

  void note_change(const BatchDecoder::Change& change) {
    if (changes_++ > 0) return;
    first_change_ = change;
    first_change_place_ = place();
  }

  void warn_of_changes() {
    if (changes_ == 0) return;
    reporter_.warn(
        Code::left_out, first_change_place_,
        "the sequence '{}' has the length {}, and had {} in the first message; in {}, absent elements "
        "are missing and further ones are left out",
        first_change_.step->name, first_change_.length, first_change_.step->count,
        counted(changes_, "such message", "such messages"));
  }

  Reporter& reporter_;
  csv::Selection selection_;
  Bag bag_;
  std::optional<BagMessage> message_;  // The next to decode.
  int64_t count_ = 0;
  DecodingPlan plan_;
  bool counts_messages_ = false;
  std::string time_name_;
  std::string time_format_;
  uint64_t changes_ = 0;
  BatchDecoder::Change first_change_{};
  Location first_change_place_;
};

}  // namespace
}  // namespace sig::mcap

sig::FileFormat sig::mcap_format() {
  FileFormat format;
  format.name = "mcap";
  format.media_type = "application/x-mcap";
  format.extensions = {".mcap"};
  format.read_properties = arrow::read_properties();
  format.read_properties.push_back(stream_property());
  format.check_read = arrow::check_read;
  format.list_streams = [](const Settings& settings, const ReadContext& context) {
    return mcap::Bag(context.source, context.reporter, settings.integer("threads")).streams();
  };
  format.make_reader = [](const Settings& settings, const ReadContext& context) -> std::unique_ptr<Reader> {
    const auto batches = std::make_shared<mcap::TopicBatches>(settings, context);
    return arrow::make_file_reader({*batches->next(), [batches] { return batches->next(); }}, 0, settings,
                                   context);
  };
  return format;
}
