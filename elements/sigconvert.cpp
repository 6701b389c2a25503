// sigconvert gives the same rows in another sample type, and turns audio into rows and back.
//
//   gst-launch-1.0 sigtestsrc num-buffers=1 ! sigconvert output-type=f64 ! signpyenc ! filesink
//   location=out.npy

#include "elements/audio/even_rows.h"
#include "elements/kinds.h"
#include "elements/transform/transform.h"
#include "kernels/run/converter.h"

namespace sig {
namespace {

class Convert : public Transform {
 public:
  using Transform::Transform;

 private:
  void check_settings(const Settings& /*settings*/) override {}

  std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                      const StreamContext& context) override {
    const SampleType type = output_type(settings, input);
    if (turns_rows_into_audio()) return make_even_rows(context, input, type);
    return std::make_unique<Converter>(context, input, type);
  }
};

}  // namespace

ElementKind sigconvert_kind() {
  ElementKind kind;
  kind.name = "sigconvert";
  kind.title = "Signal converter";
  kind.klass = "Filter/Converter/Audio";
  kind.description = "Gives the same rows in another sample type, and turns audio into rows and back";
  kind.sink_caps = kind.source_caps = rows_or_any_audio();
  kind.make = make_transform<Convert>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
