// sigdeform warps points by an embedded deformation graph.
//
//   gst-launch-1.0 filesrc location=cloud.ply ! sigplyparse ! sigdeform graph=graph.csv
//     ! sigplyenc ! filesink location=bent.ply

#include "elements/sigdeform.h"

#include "elements/kinds.h"

namespace sig {

ElementKind sigdeform_kind() {
  ElementKind kind;
  kind.name = "sigdeform";
  kind.title = "Point deformer";
  kind.klass = "Filter/Effect";
  kind.description = "Warps points by an embedded deformation graph";
  kind.properties = DeformOperation::properties();
  kind.make = make_transform<Deform>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
