// sigresample resamples the columns to a new rate.
//
//   gst-launch-1.0 filesrc location=imu.csv ! sigcsvparse ! sigresample rate=100 method=spline
//     ! sigcsvenc ! fdsink

#include "elements/kinds.h"
#include "elements/transform/transform.h"
#include "library/operations/resample.h"

namespace sig {
namespace {

class Resample : public TransformOf<ResampleOperation> {
 public:
  using TransformOf::TransformOf;

 private:
  [[nodiscard]] bool may_pass_through(const Settings& settings) const override {
    return settings.text("start").empty() && settings.text("end").empty();
  }
};

}  // namespace

ElementKind sigresample_kind() {
  ElementKind kind;
  kind.name = "sigresample";
  kind.title = "Signal resampler";
  kind.klass = "Filter/Converter/Audio";
  kind.description = "Gives the columns at a new rate";
  kind.properties = ResampleOperation::properties();
  kind.properties.push_back(ResampleOperation::follow_clock_property());
  kind.properties.push_back(
      Property::text("axis", "The axis of time in an npy or HDF5 array; 0 by default, and -1 is the last"));
  kind.sink_caps = kind.source_caps = rows_or_any_audio();
  kind.make = make_transform<Resample>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
