#pragma once

#include "elements/transform/transform.h"
#include "library/operations/deform.h"

namespace sig {

// Replaces its graph when a property is set while it plays.
class Deform : public TransformOf<DeformOperation> {
 public:
  Deform(GstElement* element, const ElementKind& kind);

  void start() override { operation().forget_graph(); }
};

}  // namespace sig
