#pragma once

#include "kernels/regrid/regrid_setup.h"
#include "library/operations/operation.h"

namespace sig {

// Interpolates each row onto a new grid.
class RegridOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();
  // Parses the settings, apart from the output type, and reads their files. With `has_grid`, the caller has
  // the grid, and the settings must give none.
  static RegridOptions options_for(const Settings& settings, bool has_grid, Reporter& reporter);

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::regrid; }
  void check(const Settings& settings) const override;
  [[nodiscard]] std::vector<std::string> alternatives() const override { return {"grid", "step", "count"}; }
  std::optional<RowCost> prepare(const Settings& settings, const Schema& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override;

 private:
  bool change_stream(const Settings& settings, const Schema& input, SampleType output_type, Stream& stream,
                     Reporter& reporter) override;
};

}  // namespace sig
