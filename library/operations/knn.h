#pragma once

#include "kernels/knn/knn_stream.h"
#include "library/operations/operation.h"

namespace sig {

// Finds each row's nearest rows in a reference file.
class KnnOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::points; }
  void check(const Settings& settings) const override;
  std::optional<RowCost> prepare(const Settings& settings, const Schema& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override;

 private:
  std::unique_ptr<ReferenceRows> reference_;  // From prepare() until the stream has it.
};

// From the settings of KnnOperation::properties() and common_properties().
MatchOptions match_options(const Settings& settings);

}  // namespace sig
