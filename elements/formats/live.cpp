#include "elements/formats/live.h"

#include <sys/stat.h>

#include <cstdlib>
#include <string_view>

#include "elements/core/handles.h"

namespace sig {
namespace {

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

// fdsrc and filesrc never call themselves live, whatever they read.
bool names_a_stream(const gchar* uri) {
  constexpr std::string_view kDescriptor = "fd://";
  struct stat status {};
  if (std::string_view(uri).starts_with(kDescriptor)) {
    const auto descriptor = static_cast<int>(std::strtol(uri + kDescriptor.size(), nullptr, 10));
    if (fstat(descriptor, &status) != 0) return false;
  } else if (const auto path = own(g_filename_from_uri(uri, nullptr, nullptr));
             !path || stat(path.get(), &status) != 0) {
    return false;
  }
  return S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode);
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

// tcpclientsrc and socketsrc are not live and have no URI: only their class tells them from an appsrc.
bool starts_at_a_socket(GstPad* sink_pad) {
  auto source_pad = own(gst_pad_get_peer(sink_pad));
  while (source_pad) {
    const auto feeding = feeding_pad(source_pad.get());
    if (!feeding) break;
    source_pad = own(gst_pad_get_peer(feeding.get()));
  }
  const auto source = own(source_pad ? gst_pad_get_parent_element(source_pad.get()) : nullptr);
  const gchar* klass = source ? gst_element_get_metadata(source.get(), GST_ELEMENT_METADATA_KLASS) : nullptr;
  return klass != nullptr && std::string_view(klass).find("Network") != std::string_view::npos;
}

}  // namespace

bool upstream_is_live(GstPad* sink_pad) {
  if (says_it_is_live(sink_pad)) return true;
  const auto uri = upstream_uri(sink_pad);
  return uri ? names_a_stream(uri.get()) : starts_at_a_socket(sink_pad);
}

}  // namespace sig
