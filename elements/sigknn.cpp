// sigknn gives for each row the nearest rows of a reference file.
//
//   gst-launch-1.0 filesrc location=cloud.ply ! sigplyparse ! sigknn reference=graph.csv k=2 ! sigcsvenc !
//   fdsink

#include "elements/kinds.h"
#include "elements/transform/transform.h"
#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/knn/knn_stream.h"
#include "kernels/points/nearest.h"

namespace sig {
namespace {

class Knn : public Transform {
 public:
  using Transform::Transform;

 private:
  void check_settings(const Settings& settings) override {
    if (settings.text("reference").empty())
      throw UsageError("knn needs --reference, the file of rows to search");
  }

  std::optional<RowCost> prepare(const Settings& settings, const Format& input) override {
    const std::string& path = settings.text("reference");
    const MatchOptions options{static_cast<int>(settings.integer("k")), settings.integer("checks"),
                               settings.real("match-ratio"), static_cast<int>(settings.integer("threads"))};
    reference_ = std::make_unique<ReferenceRows>(path, input, options);
    scan_table(path, Purpose::points, *this,
               [&](const Format& format, const Rows& rows) { reference_->add(format, rows); });
    reference_->build(*this);
    return reference_->cost();
  }

  std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                      const StreamContext& context) override {
    Format result;
    result.type = {Scalar::f64};
    const auto reference = std::move(reference_);
    return std::make_unique<KnnStream>(context, input, std::move(*reference), output_type(settings, result));
  }

  [[nodiscard]] std::optional<Purpose> purpose() const override { return Purpose::points; }

  std::unique_ptr<ReferenceRows> reference_;  // Until the stream has it.
};

}  // namespace

ElementKind sigknn_kind() {
  ElementKind kind;
  kind.name = "sigknn";
  kind.title = "Nearest neighbour search";
  kind.klass = "Filter/Analyzer";
  kind.description = "Gives for each row the nearest rows of a reference";
  kind.properties = {
      Property::text("reference", "The file of rows to search, in any format"),
      Property::integer("k", "How many of the nearest rows to give", 1, 1, kMostNeighbours),
      Property::integer("checks", "Search best bin first, and stop after about this many rows; 0 is exact", 0,
                        0, INT32_MAX),
      Property::real("match-ratio",
                     "Set index1 to -1 unless distance1 is below this share of distance2; 0 is no test", 0, 0,
                     1),
  };
  kind.make = make_transform<Knn>;
  kind = Transform::complete(std::move(kind));
  std::ranges::find(kind.properties, "output-type", &Property::name)->help =
      "The sample type of the result; auto is f64";
  return kind;
}

}  // namespace sig
