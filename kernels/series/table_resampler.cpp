#include "kernels/series/table_resampler.h"

#include <utility>

#include "kernels/base/error.h"
#include "kernels/series/group_resampler.h"

namespace sig {
namespace {

constexpr const char* kNeedsKey = "`pivot` needs a key, and none was found; give `by`";

// Holds a table's first MiB, looks for a key in it, and then hands all rows to the stream that suits them.
class TableResampler final : public Stream {
 public:
  TableResampler(const StreamContext& context, Schema input, ResampleOptions options)
      : context_(context), input_(std::move(input)), options_(std::move(options)), stream_(make_stream({})) {}

  void feed(const Rows& rows) override {
    if (is_settled_) return stream_->feed(rows);
    held_.add(rows);
    if (held_.count() >= sample_rows()) settle();
  }
  [[nodiscard]] bool takes_device_rows() const override {
    return is_settled_ && stream_->takes_device_rows();
  }
  bool retarget(const Target& target, SampleType output_type) override {
    if (!stream_->retarget(target, output_type)) return false;
    options_.target = target;
    options_.output_type = output_type;
    return true;
  }
  void flush() override {
    if (held_.count() > 0) settle();
    stream_->flush();
  }
  void finish() override {
    if (held_.count() > 0) settle();
    stream_->finish();
  }
  void reset() override {
    held_.take();
    // Groups hold their results until the end, so after a seek they start afresh.
    if (options_.key.empty()) return stream_->reset();
    is_settled_ = false;
    stream_ = make_stream({});
  }
  void report() override { stream_->report(); }
  void warn_so_far() override { stream_->warn_so_far(); }
  void count(Stats& stats) const override { stream_->count(stats); }
  [[nodiscard]] double look_ahead() const override { return stream_->look_ahead(); }
  [[nodiscard]] std::optional<Rational> ratio() const override { return stream_->ratio(); }

 private:
  [[nodiscard]] int64_t sample_rows() const { return context_.is_live ? 0 : input_.sample_rows; }

  [[nodiscard]] std::unique_ptr<Stream> make_stream(Sample sample) const {
    if (options_.key.empty()) return std::make_unique<Resampler>(context_, input_, options_);
    return std::make_unique<GroupResampler>(context_, input_, options_, sample);
  }

  void settle() {
    is_settled_ = true;
    const std::vector<RowRef> sample = held_.sample(sample_rows());
    if (const auto key = options_.key.empty() ? find_key(input_, sample) : std::nullopt)
      options_.key = {*key};
    if (!options_.key.empty()) stream_ = make_stream(sample);
    const std::vector<Rows> held = held_.take();
    if (options_.pivots && options_.key.empty()) throw Error(kNeedsKey);
    for (const Rows& rows : held) stream_->feed(rows);
  }

  StreamContext context_;
  Schema input_;
  ResampleOptions options_;
  std::unique_ptr<Stream> stream_;
  FirstRows held_;
  bool is_settled_ = false;
};

}  // namespace

std::unique_ptr<Stream> make_resampler(const StreamContext& context, Schema input, ResampleOptions options) {
  if (!options.key.empty() || (options.finds_key && input.sample_rows > 0 && !context.is_live))
    return std::make_unique<TableResampler>(context, std::move(input), std::move(options));
  if (options.pivots) throw Error(kNeedsKey);
  return std::make_unique<Resampler>(context, std::move(input), std::move(options));
}

}  // namespace sig
