#include "library/operations/even_rows.h"

#include <utility>

#include "formats/audio/rate_fit.h"
#include "formats/binary/dropped.h"
#include "kernels/run/converter.h"

namespace sig {
namespace {

constexpr size_t kMostHeldBytes = size_t{32} << 20;
constexpr const char* kRemedy = "write a table";

class EvenRows : public Stream {
 public:
  EvenRows(const StreamContext& context, const Schema& input, SampleType type)
      : context_(context), input_(input), type_(type), stamps_(input.time.tick()) {
    check_has_times(input);
    warn_of_carried_columns(input, "audio", context.reporter);
    if (input.time.timing == Timing::regular) converter_.emplace(context, input, type);
  }

  void feed(const Rows& rows) override {
    if (std::exchange(has_ended_, false)) spacing_ = EvenSpacing(Message(kRemedy));
    spacing_.check(input_, rows);
    if (converter_) {
      convert(rows);
      return;
    }
    held_.push_back(rows);
    stamps_.add(rows.times.as<const int64_t>());
    const int64_t count = stamps_.count();
    const bool is_full = count > 1 && count * input_.row_bytes() >= kMostHeldBytes;
    if (is_full || count >= (context_.is_live ? kLiveRowsToSettleRate : kRowsToSettleRate)) settle();
  }

  void flush() override {
    if (!held_.empty()) settle();
    reset();
  }

  void reset() override {
    held_.clear();
    stamps_ = RateFit(input_.time.tick());
    count_ = 0;
    has_ended_ = true;
  }

  void report() override {
    if (converter_) converter_->report();
    spacing_.summarize(context_.reporter);
  }

 private:
  void settle() {
    pace_ = stamps_.require();
    Schema regular = input_;
    regular.time.timing = Timing::regular;
    regular.time.rate = pace_.rate;
    regular.time.origin = origin_ = stamps_.first();
    converter_.emplace(context_, regular, type_);
    for (const Rows& rows : std::exchange(held_, {})) convert(rows);
  }

  void convert(Rows rows) {
    if (input_.time.timing == Timing::stamped) {
      const auto stamps = rows.times.as<const int64_t>();
      if (count_ == 0) first_stamp_ = stamps.front();
      rows.offset = to_int64(((Int128{first_stamp_} - origin_) / pace_.step).round() + count_);
      count_ += rows.count;
      const Int128 span = Int128{stamps.back()} - first_stamp_;
      if (!pace_.fits(span, count_ - 1)) refuse_rate((count_ - 1) / (span * input_.time.tick()));
      rows.times = {};
      rows.pts = rows.duration = std::nullopt;
    }
    converter_->feed(rows);
  }

  StreamContext context_;
  Schema input_;
  SampleType type_;
  EvenSpacing spacing_{Message(kRemedy)};
  bool has_ended_ = false;
  std::vector<Rows> held_;
  RateFit stamps_;  // Of the held rows.
  std::optional<Converter> converter_;
  WholeRate pace_;
  int64_t origin_ = 0;
  int64_t first_stamp_ = 0;  // This and count_ restart with each signal.
  int64_t count_ = 0;
};

}  // namespace

std::unique_ptr<Stream> make_even_rows(const StreamContext& context, const Schema& input, SampleType type) {
  return std::make_unique<EvenRows>(context, input, type);
}

}  // namespace sig
