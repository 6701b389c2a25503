// sigconvert changes the sample type of rows, and converts between rows and audio or video.
//
//   gst-launch-1.0 sigtestsrc num-buffers=1 ! sigconvert output-type=f64
//     ! signpyenc ! filesink location=out.npy

#include "elements/kinds.h"
#include "elements/transform/transform.h"
#include "library/operations/convert.h"

namespace sig {
namespace {

class Convert : public TransformOf<ConvertOperation> {
 public:
  using TransformOf::TransformOf;

 private:
  [[nodiscard]] Effect effect() override { return Effect::new_type; }
};

}  // namespace

ElementKind sigconvert_kind() {
  ElementKind kind;
  kind.name = "sigconvert";
  kind.title = "Signal converter";
  kind.klass = "Filter/Converter/Audio/Video";
  kind.description =
      "Gives the same rows in another sample type, and turns audio and video into rows and back";
  kind.properties = ConvertOperation::properties();
  kind.sink_caps = kind.source_caps = rows_or_any_audio() + "; " + kGrayVideoCaps;
  kind.make = make_transform<Convert>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
