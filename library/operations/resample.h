#pragma once

#include "formats/load.h"
#include "kernels/resample/resample_options.h"
#include "library/operations/operation.h"

namespace sig {

// Resamples the columns to a new rate or to listed times.
class ResampleOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();
  // For a caller whose rows have a PTS.
  static Property follow_clock_property();

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::resample; }
  void check(const Settings& settings) const override;
  [[nodiscard]] std::vector<std::string> alternatives() const override;
  std::optional<RowCost> prepare(const Settings& settings, const Schema& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override;

  void resume_at(const Reached& reached) override { resumes_at_ = reached; }
  void end_signal(Stream& stream) override;

  // What make_stream() asks of its resampler, apart from the output type.
  ResampleOptions options_for(const Settings& settings, const Schema& input, Reporter& reporter) const;
  // The next streams resample arrays. For `whole_start`, see Target.
  void use_for_arrays(std::optional<int64_t> whole_start) {
    is_array_ = true;
    whole_start_ = whole_start;
  }

  using ScanTimes = std::function<void(const Schema& input, Reporter&, const TakeRows&)>;
  // Reads the table of `like` in place of scan_times(), where it is no file.
  void set_like(ScanTimes scan) { scan_like_ = std::move(scan); }

 private:
  bool change_stream(const Settings& settings, const Schema& input, SampleType output_type, Stream& stream,
                     Reporter& reporter) override;

  Target target_;  // The last that the stream was given.
  std::optional<Reached> resumes_at_;
  bool is_resumed_ = false;  // Whether the stream has target_ only in a form that suits its present signal.
  ScanTimes scan_like_;
  bool is_array_ = false;
  std::optional<int64_t> whole_start_;
};

}  // namespace sig
