// sigregrid puts every row, or every line of grey video, on a new grid.
//
//   gst-launch-1.0 filesrc location=spectra.csv ! sigcsvparse ! sigregrid step=2 method=spline
//     ! sigcsvenc ! fdsink

#include "elements/core/caps.h"
#include "elements/kinds.h"
#include "elements/transform/transform.h"
#include "library/operations/regrid.h"

namespace sig {

ElementKind sigregrid_kind() {
  ElementKind kind;
  kind.name = "sigregrid";
  kind.title = "Signal regridder";
  kind.klass = "Filter/Converter/Video";
  kind.description = "Puts every row, or every line of grey video, on a new grid";
  kind.properties = RegridOperation::properties();
  kind.sink_caps = kind.source_caps = std::string(kSignalCaps) + "; " + kGrayVideoCaps;
  kind.make = make_transform<TransformOf<RegridOperation>>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
