#pragma once

#include "library/operations/operation.h"

namespace sig {

// Gives the columns at a new rate.
class ResampleOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();

  [[nodiscard]] std::optional<Purpose> purpose() const override { return Purpose::resample; }
  void check(const Settings& settings) const override;
  std::optional<RowCost> prepare(const Settings& settings, const Format& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                      const StreamContext& context) override;
};

}  // namespace sig
