#include "elements/align/align_pad.h"

#include <mutex>

#include "elements/core/bus_message.h"
#include "elements/core/handles.h"
#include "elements/core/stats_property.h"
#include "kernels/base/error.h"
#include "library/operations/align.h"

namespace sig {
namespace {

struct State {
  std::mutex mutex;
  Settings settings{align_input_properties()};
  Stats stats;
};

GQuark state_quark() { return g_quark_from_static_string("sig-align-pad"); }
State& state_of(gpointer pad) {
  return *static_cast<State*>(g_object_get_qdata(G_OBJECT(pad), state_quark()));
}

// A pad may be requested and set up while its element plays, so its properties are free until it has caps.
void set_pad_property(GObject* pad, guint id, const GValue* value, GParamSpec* /*spec*/) {
  const Property& property = align_input_properties().at(id - 1);
  const gchar* given = g_value_get_string(value);
  const std::string text = given != nullptr ? given : "";
  const bool is_in_use = gst_pad_has_current_caps(GST_PAD(pad)) != FALSE;
  // The caps may not have come yet, but a wrong value must still not end a running stream.
  const bool is_a_change = property.changes_while_playing && gst_pad_is_active(GST_PAD(pad)) != FALSE;
  try {
    const std::lock_guard lock(state_of(pad).mutex);
    Settings changed = state_of(pad).settings;
    if (is_in_use && !property.changes_while_playing && text != changed.text(property.name))
      throw UsageError(
          "it cannot change while the pad has caps; set it before linking, or in the READY state");
    changed.set(property.name, text);
    if (is_in_use || is_a_change) check_align_input(changed);
    state_of(pad).settings = std::move(changed);
  } catch (const Error& error) {
    const Message warning("{} of {} keeps its value: {}", Message::from_markup("`" + property.name + "`"),
                          GST_PAD_NAME(pad), error.diagnostic().whole());
    if (const auto element = own(gst_pad_get_parent_element(GST_PAD(pad))))
      post_diagnostic(element.get(), {Code::left_out, {}, warning});
  }
}

void get_pad_property(GObject* pad, guint /*id*/, GValue* value, GParamSpec* spec) {
  State& state = state_of(pad);
  const std::lock_guard lock(state.mutex);
  if (GST_VALUE_HOLDS_STRUCTURE(value)) return g_value_take_boxed(value, to_structure(state.stats).release());
  const std::string& text = state.settings.text(spec->name);
  g_value_set_string(value, text.empty() ? nullptr : text.c_str());
}

void init_pad_class(gpointer klass, gpointer /*data*/) {
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_pad_property;
  object_class->get_property = get_pad_property;
  guint id = 0;
  for (const Property& property : align_input_properties()) {
    const char* name = property.name.c_str();
    const int when = property.changes_while_playing ? GST_PARAM_MUTABLE_PLAYING : GST_PARAM_MUTABLE_READY;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): GStreamer adds flags of its own
    const auto flags = static_cast<GParamFlags>(G_PARAM_READWRITE | when);
    g_object_class_install_property(object_class, ++id,
                                    g_param_spec_string(name, name, property.help.c_str(), nullptr, flags));
  }
  g_object_class_install_property(object_class, ++id, stats_spec());
}

void init_pad(GTypeInstance* pad, gpointer /*klass*/) {
  g_object_set_qdata_full(G_OBJECT(pad), state_quark(), new State,
                          [](gpointer state) { delete static_cast<State*>(state); });
}

void init_child_proxy(gpointer interface, gpointer /*data*/) {
  auto* proxy = static_cast<GstChildProxyInterface*>(interface);
  proxy->get_child_by_index = [](GstChildProxy* element, guint index) {
    GST_OBJECT_LOCK(element);
    gpointer pad = g_list_nth_data(GST_ELEMENT(element)->sinkpads, index);
    if (pad != nullptr) gst_object_ref(pad);
    GST_OBJECT_UNLOCK(element);
    return static_cast<GObject*>(pad);
  };
  // The default would ask for each index in turn.
  proxy->get_child_by_name = [](GstChildProxy* element, const gchar* name) {
    GstPad* pad = g_str_equal(name, "src") ? nullptr : gst_element_get_static_pad(GST_ELEMENT(element), name);
    return reinterpret_cast<GObject*>(pad);
  };
  proxy->get_children_count = [](GstChildProxy* element) {
    GST_OBJECT_LOCK(element);
    const guint count = GST_ELEMENT(element)->numsinkpads;
    GST_OBJECT_UNLOCK(element);
    return count;
  };
}

}  // namespace

GType align_pad_type() {
  static const GType type =
      g_type_register_static_simple(GST_TYPE_PAD, "GstSigalignPad", sizeof(GstPadClass), init_pad_class,
                                    sizeof(GstPad), init_pad, GTypeFlags{});
  return type;
}

Settings pad_settings(GstPad* pad) {
  const std::lock_guard lock(state_of(pad).mutex);
  return state_of(pad).settings;
}

void set_pad_stats(GstPad* pad, const Stats& stats) {
  const std::lock_guard lock(state_of(pad).mutex);
  state_of(pad).stats = stats;
}

void add_child_proxy(GType element_type) {
  const GInterfaceInfo info{init_child_proxy, nullptr, nullptr};
  g_type_add_interface_static(element_type, GST_TYPE_CHILD_PROXY, &info);
}

}  // namespace sig
