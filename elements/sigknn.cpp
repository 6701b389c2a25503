// sigknn finds each row's nearest rows in a reference file.
//
//   gst-launch-1.0 filesrc location=cloud.ply ! sigplyparse ! sigknn reference=graph.csv k=2
//     ! sigcsvenc ! fdsink

#include <algorithm>

#include "elements/kinds.h"
#include "elements/transform/transform.h"
#include "library/operations/knn.h"

namespace sig {

ElementKind sigknn_kind() {
  ElementKind kind;
  kind.name = "sigknn";
  kind.title = "Nearest neighbour search";
  kind.klass = "Filter/Analyzer";
  kind.description = "Gives for each row the nearest rows of a reference";
  kind.properties = KnnOperation::properties();
  kind.make = make_transform<TransformOf<KnnOperation>>;
  kind = Transform::complete(std::move(kind));
  std::ranges::find(kind.properties, "output-type", &Property::name)->help =
      "The sample type of the result; auto is f64";
  return kind;
}

}  // namespace sig
