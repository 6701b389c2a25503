// sigalign puts several streams on one clock.
//
//   gst-launch-1.0 sigalign name=a rate=100 sink_1::time-offset=20ms ! sigcsvenc ! fdsink
//     filesrc location=imu.csv ! sigcsvparse ! a.sink_0  filesrc location=gps.csv ! sigcsvparse ! a.sink_1

#include "elements/align/align.h"
#include "elements/align/align_pad.h"
#include "elements/core/caps.h"
#include "elements/core/upstream.h"
#include "elements/kinds.h"
#include "library/operations/align.h"

namespace sig {

ElementKind sigalign_kind() {
  ElementKind kind;
  kind.name = "sigalign";
  kind.title = "Signal aligner";
  kind.klass = "Filter/Converter/Muxer";
  kind.description = "Puts several streams of rows, audio or video on one clock";
  kind.source_caps = kSignalCaps;
  kind.properties = align_properties();
  kind.properties.push_back(live_property());
  kind.has_stats = true;
  kind.init_class = Align::init_class;
  kind.init_type = add_child_proxy;
  kind.make = [](GstElement* element, const ElementKind& made) {
    return std::make_unique<Align>(element, made);
  };
  return kind;
}

}  // namespace sig
