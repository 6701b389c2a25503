#pragma once

#include "library/operations/operation.h"

namespace sig {

// Interpolates each row onto a new grid.
class RegridOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::regrid; }
  void check(const Settings& settings) const override;
  std::optional<RowCost> prepare(const Settings& settings, const Schema& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override;
};

}  // namespace sig
