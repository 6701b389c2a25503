#include "elements/core/upstream.h"

#include <filesystem>

#include "elements/core/handles.h"
#include "elements/core/private_query.h"

namespace sig {
namespace {

std::string describe_uri(const gchar* uri) {
  if (std::string_view(uri) == "fd://0") return "standard input";
  const auto path = own(g_filename_from_uri(uri, nullptr, nullptr));
  if (!path) return uri;
  const auto relative = std::filesystem::path(path.get()).lexically_relative(own(g_get_current_dir()).get());
  return relative.empty() || *relative.begin() == ".." ? path.get() : relative.string();
}

}  // namespace

std::optional<std::string> upstream_name(GstPad* sink) {
  if (NameQuery given; ask_peer(sink, given)) return given.name;
  const auto query = own(gst_query_new_uri());
  gchar* uri = nullptr;
  if (gst_pad_peer_query(sink, query.get())) gst_query_parse_uri(query.get(), &uri);
  return uri != nullptr ? std::optional(describe_uri(own(uri).get())) : std::nullopt;
}

void add_latency(GstQuery* query, GstClockTime latency) {
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  gst_query_set_latency(query, live, least + latency, GST_CLOCK_TIME_IS_VALID(most) ? most + latency : most);
}

Property live_property() {
  return Property::choice(
      "live", "Whether rows come as they are measured, so that nothing waits for more than it needs",
      {{"auto", "Live if upstream is"},
       {"yes", "Give each result as soon as it is known"},
       {"no", "Wait for rows as in a file"}});
}

bool is_live(const Settings& settings, const Schema& schema, GstPad* sink) {
  if (settings.text("live") != "auto") return settings.text("live") == "yes";
  const auto query = own(gst_query_new_latency());
  gboolean live = FALSE;
  if (gst_pad_peer_query(sink, query.get())) gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live != FALSE || schema.is_live;
}

}  // namespace sig
