// sigconvert changes the sample type of rows, and converts between audio and rows.
//
//   gst-launch-1.0 sigtestsrc num-buffers=1 ! sigconvert output-type=f64
//     ! signpyenc ! filesink location=out.npy

#include "elements/kinds.h"
#include "elements/transform/transform.h"
#include "library/operations/convert.h"

namespace sig {
ElementKind sigconvert_kind() {
  ElementKind kind;
  kind.name = "sigconvert";
  kind.title = "Signal converter";
  kind.klass = "Filter/Converter/Audio";
  kind.description = "Gives the same rows in another sample type, and turns audio into rows and back";
  kind.properties = ConvertOperation::properties();
  kind.sink_caps = kind.source_caps = rows_or_any_audio();
  kind.make = make_transform<TransformOf<ConvertOperation>>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
