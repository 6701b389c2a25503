#pragma once

#include "elements/transform/transform.h"
#include "library/operations/deform.h"

namespace sig {

// The element sigdeform. It reloads its graph when a property is set during playback.
class Deform : public TransformOf<DeformOperation> {
 public:
  using TransformOf::TransformOf;

  void start() override { operation().forget_graph(); }

 private:
  void on_new_settings() override { operation().reload(); }
};

}  // namespace sig
