#include "elements/core/downstream.h"

#include <algorithm>
#include <vector>

namespace sig {

Owned<GstPad> find_downstream(GstPad* source, const std::function<PadVerdict(GstPad*)>& judge) {
  std::vector<Owned<GstPad>> pads;
  pads.push_back(own(gst_pad_get_peer(source)));
  const GstPadForwardFunction add = [](GstPad* pad, gpointer list) -> gboolean {
    auto& known = *static_cast<std::vector<Owned<GstPad>>*>(list);
    if (std::ranges::count(known, pad, &Owned<GstPad>::get) == 0)
      known.push_back(own(GST_PAD(gst_object_ref(pad))));
    return FALSE;
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (size_t i = 0; i < pads.size(); ++i) {
    GstPad* pad = pads[i].get();
    const PadVerdict verdict = pad != nullptr ? judge(pad) : PadVerdict::dead_end;
    if (verdict == PadVerdict::found) return std::move(pads[i]);
    if (verdict == PadVerdict::dead_end) continue;
    if (GST_PAD_IS_SINK(pad)) {
      gst_pad_forward(pad, add, &pads);
    } else if (const auto peer = own(gst_pad_get_peer(pad))) {
      add(peer.get(), &pads);
    }
  }
  return nullptr;
}

}  // namespace sig
