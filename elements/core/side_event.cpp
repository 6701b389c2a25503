#include "elements/core/side_event.h"

#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "elements/core/buffer.h"
#include "elements/core/downstream.h"
#include "kernels/base/log.h"

namespace sig {
namespace {

// Recordings hold these names, so they must not change. `offset` and `size` are the buffer's. The other
// fields are bytes in base64, and `text` has a uint32 length before each cell. Line numbers are left out,
// since they would point into a file that the replay does not read.
constexpr const char* kSideEvent = "sig-side-data";
constexpr const char* kTextField = "text";
constexpr auto kBlockFields =
    std::to_array<std::pair<const char*, Bytes Rows::*>>({{"residuals", &Rows::residuals},
                                                          {"utc-offsets", &Rows::utc_offsets},
                                                          {"given-times", &Rows::given_times}});

GQuark takes_side_events_quark() { return g_quark_from_static_string("sig-takes-side-events"); }

PadVerdict judge_recorder(GstPad* pad) {
  // One of our own elements sends its own events.
  if (GST_PAD_IS_SINK(pad)) {
    const bool is_ours = g_object_get_qdata(G_OBJECT(pad), takes_side_events_quark()) != nullptr;
    return is_ours ? PadVerdict::dead_end : PadVerdict::look_beyond;
  }
  const auto caps = own(gst_pad_get_pad_template_caps(pad));
  const bool gives_gdp = gst_caps_get_size(caps.get()) > 0 &&
                         gst_structure_has_name(gst_caps_get_structure(caps.get(), 0), "application/x-gdp");
  return gives_gdp ? PadVerdict::found : PadVerdict::look_beyond;
}

void set_base64(GstStructure* fields, const char* name, const void* data, size_t size) {
  if (size == 0) return;
  gst_structure_set(fields, name, G_TYPE_STRING,
                    own(g_base64_encode(static_cast<const guchar*>(data), size)).get(), nullptr);
}

Bytes get_base64(const GstStructure* fields, const char* name) {
  const gchar* text = gst_structure_get_string(fields, name);
  if (text == nullptr) return {};
  gsize size = 0;
  guchar* data = g_base64_decode(text, &size);
  return {std::shared_ptr<const void>(data, g_free), reinterpret_cast<std::byte*>(data), size};
}

std::string pack_cells(const TextCells& cells) {
  std::string packed;
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto length = static_cast<uint32_t>(cells[i].size());
    packed.append(reinterpret_cast<const char*>(&length), sizeof length).append(cells[i]);
  }
  return packed;
}

// Stops at damaged bytes. to_rows() then finds too few cells.
std::shared_ptr<const TextCells> unpack_cells(const Bytes& packed) {
  if (packed.size == 0) return nullptr;
  const auto cells = std::make_shared<TextCells>();
  std::string_view rest(packed.as<const char>().data(), packed.size);
  for (uint32_t length = 0; rest.size() >= sizeof length; rest.remove_prefix(length)) {
    std::memcpy(&length, rest.data(), sizeof length);
    rest.remove_prefix(sizeof length);
    if (length > rest.size()) break;
    cells->add(rest.substr(0, length));
  }
  return cells;
}

// The event's own buffer may have been dropped on the way.
bool describes(const GstStructure* fields, GstBuffer* buffer) {
  guint64 offset = 0;
  guint64 size = 0;
  return gst_structure_get(fields, "offset", G_TYPE_UINT64, &offset, "size", G_TYPE_UINT64, &size, nullptr) &&
         offset == GST_BUFFER_OFFSET(buffer) && size == gst_buffer_get_size(buffer);
}

GstPadProbeReturn restore_side_data(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer held) noexcept try {
  auto& event = *static_cast<Owned<GstEvent>*>(held);
  if ((info->type & GST_PAD_PROBE_TYPE_BUFFER) == 0) {
    if (!gst_event_has_name(GST_PAD_PROBE_INFO_EVENT(info), kSideEvent)) return GST_PAD_PROBE_OK;
    event = own(GST_PAD_PROBE_INFO_EVENT(info));
    return GST_PAD_PROBE_HANDLED;
  }
  const auto taken = std::exchange(event, nullptr);
  GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
  const GstStructure* fields = taken ? gst_event_get_structure(taken.get()) : nullptr;
  if (fields == nullptr || side_data_of(buffer) != nullptr || !describes(fields, buffer))
    return GST_PAD_PROBE_OK;
  Rows side;
  side.carried = unpack_cells(get_base64(fields, kTextField));
  for (const auto& [name, member] : kBlockFields) side.*member = get_base64(fields, name);
  GST_PAD_PROBE_INFO_DATA(info) = buffer = gst_buffer_make_writable(buffer);
  add_side_data(buffer, side);
  return GST_PAD_PROBE_OK;
} catch (const std::exception& error) {
  log_debug("side data is lost: {}", error.what());  // to_rows() will report the loss.
  return GST_PAD_PROBE_OK;
}

}  // namespace

void push_side_event(GstPad* source, GstBuffer* buffer) {
  const Rows* side = side_data_of(buffer);
  if (side == nullptr ||
      (!side->carried && side->residuals.size + side->utc_offsets.size + side->given_times.size == 0) ||
      !find_downstream(source, judge_recorder))
    return;
  auto fields = own(gst_structure_new(kSideEvent, "offset", G_TYPE_UINT64, GST_BUFFER_OFFSET(buffer), "size",
                                      G_TYPE_UINT64, guint64{gst_buffer_get_size(buffer)}, nullptr));
  const std::string text = side->carried ? pack_cells(*side->carried) : "";
  set_base64(fields.get(), kTextField, text.data(), text.size());
  for (const auto& [name, member] : kBlockFields)
    set_base64(fields.get(), name, (side->*member).data, (side->*member).size);
  // After a refusal, the buffer's push returns the flow.
  gst_pad_push_event(source, gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, fields.release()));
}

void take_side_events(GstPad* sink) {
  g_object_set_qdata(G_OBJECT(sink), takes_side_events_quark(), sink);
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
  const auto kinds = static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_PUSH | GST_PAD_PROBE_TYPE_BUFFER |
                                                  GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM);
  gst_pad_add_probe(sink, kinds, restore_side_data, new Owned<GstEvent>,
                    [](gpointer held) { delete static_cast<Owned<GstEvent>*>(held); });
}

}  // namespace sig
