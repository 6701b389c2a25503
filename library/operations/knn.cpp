#include "library/operations/knn.h"

#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/points/nearest.h"

namespace sig {

std::vector<Property> KnnOperation::properties() {
  return {
      Property::text("reference", "The file of rows to search, in any format"),
      Property::integer("k", "How many of the nearest rows to give", 1, 1, kMostNeighbours),
      Property::integer("checks", "Search best bin first, and stop after about this many rows; 0 is exact", 0,
                        0, INT32_MAX),
      Property::real("match-ratio",
                     "Set index1 to -1 unless distance1 is below this share of distance2; 0 is no test", 0, 0,
                     1),
  };
}

MatchOptions match_options(const Settings& settings) {
  return {static_cast<int>(settings.integer("k")), settings.integer("checks"), settings.real("match-ratio"),
          static_cast<int>(settings.integer("threads"))};
}

void KnnOperation::check(const Settings& settings) const {
  if (settings.text("reference").empty())
    throw UsageError("knn needs `reference`, the file of rows to search");
}

std::optional<RowCost> KnnOperation::prepare(const Settings& settings, const Schema& input,
                                             Reporter& reporter) {
  const std::string& path = settings.text("reference");
  reference_ = std::make_unique<ReferenceRows>(path, input, match_options(settings));
  scan_table(path, ReadHint::points, reporter,
             [&](const Schema& schema, const Rows& rows) { reference_->add(schema, rows); });
  reference_->build(reporter);
  return reference_->cost();
}

std::unique_ptr<Stream> KnnOperation::make_stream(const Settings& /*settings*/, const Schema& input,
                                                  const StreamContext& context) {
  const auto reference = std::move(reference_);
  return std::make_unique<KnnStream>(context, input, std::move(*reference),
                                     caller().output_type({Scalar::f64}));
}

}  // namespace sig
