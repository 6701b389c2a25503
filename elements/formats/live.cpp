#include "elements/formats/live.h"

#include <gst/base/gstbasesrc.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cstdlib>
#include <string_view>

#include "elements/core/handles.h"

namespace sig {
namespace {

constexpr const char* kInterrupted = "sig-interrupted";

bool says_it_is_live(GstPad* sink_pad) {
  const auto query = own(gst_query_new_latency());
  gboolean live = FALSE;
  if (gst_pad_peer_query(sink_pad, query.get()))
    gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live != FALSE;
}

Owned<gchar> upstream_uri(GstPad* sink_pad) {
  const auto query = own(gst_query_new_uri());
  gchar* uri = nullptr;
  if (gst_pad_peer_query(sink_pad, query.get())) gst_query_parse_uri(query.get(), &uri);
  return own(uri);
}

std::optional<int> descriptor_of(const gchar* uri) {
  constexpr std::string_view kScheme = "fd://";
  if (!std::string_view(uri).starts_with(kScheme)) return std::nullopt;
  return static_cast<int>(std::strtol(uri + kScheme.size(), nullptr, 10));
}

// Returns 0 if `uri` names no file.
mode_t mode_of(const gchar* uri) {
  struct stat status {};
  if (const auto descriptor = descriptor_of(uri))
    return fstat(*descriptor, &status) == 0 ? status.st_mode : 0;
  const auto path = own(g_filename_from_uri(uri, nullptr, nullptr));
  return path && stat(path.get(), &status) == 0 ? status.st_mode : 0;
}

// fdsrc and filesrc never call themselves live, whatever they read.
bool names_a_stream(const gchar* uri) {
  const mode_t mode = mode_of(uri);
  return S_ISFIFO(mode) || S_ISCHR(mode) || S_ISSOCK(mode);
}

bool names_datagrams(const gchar* uri) {
  const auto descriptor = descriptor_of(uri);
  if (!descriptor) return gst_uri_has_protocol(uri, "udp") != FALSE;
  int type = 0;
  socklen_t size = sizeof type;
  return getsockopt(*descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type != SOCK_STREAM;
}

// A sink pad that feeds `source_pad` within its element, or null.
Owned<GstPad> feeding_pad(GstPad* source_pad) {
  const std::unique_ptr<GstIterator, decltype(&gst_iterator_free)> links(
      gst_pad_iterate_internal_links(source_pad), gst_iterator_free);
  GValue item = G_VALUE_INIT;
  if (!links || gst_iterator_next(links.get(), &item) != GST_ITERATOR_OK) return nullptr;
  auto pad = own(static_cast<GstPad*>(g_value_dup_object(&item)));
  g_value_unset(&item);
  return pad;
}

Owned<GstElement> source_element(GstPad* sink_pad) {
  auto source_pad = own(gst_pad_get_peer(sink_pad));
  while (source_pad) {
    const auto feeding = feeding_pad(source_pad.get());
    if (!feeding) break;
    source_pad = own(gst_pad_get_peer(feeding.get()));
  }
  return own(source_pad ? gst_pad_get_parent_element(source_pad.get()) : nullptr);
}

// tcpclientsrc and socketsrc are not live and have no URI: only their class tells them from an appsrc.
bool starts_at_a_socket(GstPad* sink_pad) {
  const auto source = source_element(sink_pad);
  const gchar* klass = source ? gst_element_get_metadata(source.get(), GST_ELEMENT_METADATA_KLASS) : nullptr;
  return klass != nullptr && std::string_view(klass).find("Network") != std::string_view::npos;
}

}  // namespace

bool upstream_is_live(GstPad* sink_pad) {
  if (says_it_is_live(sink_pad)) return true;
  const auto uri = upstream_uri(sink_pad);
  return uri ? names_a_stream(uri.get()) : starts_at_a_socket(sink_pad);
}

bool upstream_is_pipe(GstPad* sink_pad) {
  const auto uri = upstream_uri(sink_pad);
  return uri && S_ISFIFO(mode_of(uri.get())) && !says_it_is_live(sink_pad);
}

Link upstream_link(GstPad* sink_pad) {
  const auto uri = upstream_uri(sink_pad);
  if (!uri) return Link::stream;
  if (names_datagrams(uri.get())) return Link::datagrams;
  return S_ISCHR(mode_of(uri.get())) ? Link::device : Link::stream;
}

bool upstream_stamps_buffers(GstPad* sink_pad) {
  const auto source = source_element(sink_pad);
  return source && GST_IS_BASE_SRC(source.get()) && gst_base_src_get_do_timestamp(GST_BASE_SRC(source.get()));
}

std::optional<PadSource::Times> capture_times(const GstSegment& segment, const GstBuffer* buffer) {
  constexpr GstClockTime kLatest = G_MAXINT64 / 2;
  const GstClockTime time =
      segment.format == GST_FORMAT_TIME
          ? gst_segment_to_running_time(&segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
          : GST_BUFFER_PTS(buffer);
  if (time > kLatest) return std::nullopt;
  PadSource::Times times{static_cast<int64_t>(time)};
  if (GST_BUFFER_DURATION(buffer) <= kLatest) times.end = time + GST_BUFFER_DURATION(buffer);
  return times;
}

bool answer_latency(GstPad* sink_pad, bool is_live, GstClockTime own_latency, GstQuery* query) {
  if (sink_pad == nullptr) gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
  const bool answered = sink_pad == nullptr || gst_pad_peer_query(sink_pad, query);
  gboolean says_live = FALSE;
  GstClockTime least = 0;
  if (answered) gst_query_parse_latency(query, &says_live, &least, nullptr);
  if (!says_live && !is_live) return answered;
  gst_query_set_latency(query, TRUE, (says_live ? least : 0) + own_latency, GST_CLOCK_TIME_NONE);
  return true;
}

GstEvent* new_interrupt_event() {
  GstEvent* eos = gst_event_new_eos();
  gst_structure_set(gst_event_writable_structure(eos), kInterrupted, G_TYPE_BOOLEAN, TRUE, nullptr);
  return eos;
}

bool is_interrupt(GstEvent* eos) {
  const GstStructure* fields = gst_event_get_structure(eos);
  return fields != nullptr && gst_structure_has_field(fields, kInterrupted);
}

}  // namespace sig
