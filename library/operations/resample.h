#pragma once

#include "kernels/resample/resample_options.h"
#include "library/operations/operation.h"

namespace sig {

// Resamples the columns to a new rate or to listed times.
class ResampleOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::resample; }
  void check(const Settings& settings) const override;
  std::optional<RowCost> prepare(const Settings& settings, const Schema& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override;

  // What make_stream() asks of its resampler, apart from the output type.
  ResampleOptions options_for(const Settings& settings, const Schema& input, Reporter& reporter) const;
  // As in Target, for the next stream.
  void set_whole_start(std::optional<int64_t> knot) { whole_start_ = knot; }

 private:
  std::optional<int64_t> whole_start_;
};

}  // namespace sig
