// sigdeform warps points by an embedded deformation graph.
//
//   gst-launch-1.0 filesrc location=cloud.ply ! sigplyparse ! sigdeform graph=graph.csv
//     ! sigplyenc ! filesink location=bent.ply

#include "elements/sigdeform.h"

#include "elements/kinds.h"

namespace sig {

// "notify" is emitted after all properties of one g_object_set() are set, even for an unchanged value.
Deform::Deform(GstElement* element, const ElementKind& kind) : TransformOf(element, kind) {
  void (*const changed)(GObject*, GParamSpec*, gpointer) = [](GObject*, GParamSpec* spec, gpointer data) {
    auto& self = *static_cast<Deform*>(data);
    if ((spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0) self.guarded([&] { self.operation().reload(); });
  };
  g_signal_connect(element, "notify", G_CALLBACK(changed), this);
}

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
