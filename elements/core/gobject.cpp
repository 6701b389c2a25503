// The GObject type behind every ElementKind: its class, its properties and the life of its Element.

#include <algorithm>
#include <deque>

#include "elements/core/element.h"
#include "elements/core/handles.h"
#include "elements/core/side_event.h"
#include "elements/core/stats_property.h"

namespace sig {
namespace {

GQuark element_quark() { return g_quark_from_static_string("sig-element"); }
GQuark kind_quark() { return g_quark_from_static_string("sig-kind"); }

// An ElementKind and its enum tables, which GObject points into for the life of the process.
struct Registered {
  ElementKind kind;
  std::deque<std::vector<GEnumValue>> enumerations;
  GstElementClass* parent_class = nullptr;
};

Registered& registered(GType type) { return *static_cast<Registered*>(g_type_get_qdata(type, kind_quark())); }

const Property& property_of(GObject* object, guint id) {
  return registered(G_OBJECT_TYPE(object)).kind.properties.at(id - 1);
}

GType register_enumeration(Registered& owner, const Property& property) {
  auto& values = owner.enumerations.emplace_back();
  for (size_t i = 0; i < property.choices.size(); ++i)
    values.push_back({static_cast<gint>(i), property.choice_help[i].c_str(), property.choices[i].c_str()});
  values.push_back({});
  return g_enum_register_static(g_intern_string(("Gst-" + owner.kind.name + "-" + property.name).c_str()),
                                values.data());
}

GParamSpec* make_spec(Registered& owner, const Property& property) {
  const char* name = property.name.c_str();
  const std::string full_help = property.help + (property.is_list ? " (a list, with ; between items)" : "");
  const char* help = full_help.c_str();
  const int when = property.changes_while_playing ? GST_PARAM_MUTABLE_PLAYING : GST_PARAM_MUTABLE_READY;
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): GStreamer adds flags of its own
  const auto flags = static_cast<GParamFlags>(G_PARAM_READWRITE | when);
  if (!property.choices.empty()) {
    const auto initial = std::ranges::find(property.choices, std::get<std::string>(property.initial));
    return g_param_spec_enum(name, name, help, register_enumeration(owner, property),
                             static_cast<gint>(initial - property.choices.begin()), flags);
  }
  if (const auto* initial = std::get_if<bool>(&property.initial)) {
    return g_param_spec_boolean(name, name, help, *initial ? TRUE : FALSE, flags);
  }
  if (const auto* initial = std::get_if<double>(&property.initial)) {
    return g_param_spec_double(name, name, help, std::get<double>(property.least),
                               std::get<double>(property.most), *initial, flags);
  }
  if (const auto* initial = std::get_if<int64_t>(&property.initial)) {
    const int64_t least = std::get<int64_t>(property.least);
    const int64_t most = std::get<int64_t>(property.most);
    if (least < G_MININT || most > G_MAXINT)
      return g_param_spec_int64(name, name, help, least, most, *initial, flags);
    return g_param_spec_int(name, name, help, static_cast<gint>(least), static_cast<gint>(most),
                            static_cast<gint>(*initial), flags);
  }
  const auto& initial = std::get<std::string>(property.initial);
  return g_param_spec_string(name, name, help, initial.empty() ? nullptr : initial.c_str(), flags);
}

Property::Value from_gvalue(const Property& property, const GValue* value) {
  if (G_VALUE_HOLDS_ENUM(value)) return property.choices.at(g_value_get_enum(value));
  if (G_VALUE_HOLDS_BOOLEAN(value)) return g_value_get_boolean(value) != FALSE;
  if (G_VALUE_HOLDS_DOUBLE(value)) return g_value_get_double(value);
  if (G_VALUE_HOLDS_INT(value)) return int64_t{g_value_get_int(value)};
  if (G_VALUE_HOLDS_INT64(value)) return int64_t{g_value_get_int64(value)};
  const gchar* text = g_value_get_string(value);
  return std::string(text != nullptr ? text : "");
}

void to_gvalue(const Property& property, const Settings& settings, GValue* value) {
  const std::string& name = property.name;
  if (G_VALUE_HOLDS_ENUM(value)) {
    const auto index = std::ranges::find(property.choices, settings.text(name)) - property.choices.begin();
    g_value_set_enum(value, static_cast<gint>(index));
  } else if (G_VALUE_HOLDS_BOOLEAN(value)) {
    g_value_set_boolean(value, settings.flag(name) ? TRUE : FALSE);
  } else if (G_VALUE_HOLDS_DOUBLE(value)) {
    g_value_set_double(value, settings.real(name));
  } else if (G_VALUE_HOLDS_INT(value)) {
    g_value_set_int(value, static_cast<gint>(settings.integer(name)));
  } else if (G_VALUE_HOLDS_INT64(value)) {
    g_value_set_int64(value, settings.integer(name));
  } else {
    g_value_set_string(value, settings.text(name).empty() ? nullptr : settings.text(name).c_str());
  }
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* /*spec*/) {
  Element& element = Element::of(object);
  element.guarded([&] { element.set(property_of(object, id), from_gvalue(property_of(object, id), value)); });
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* /*spec*/) {
  Element& element = Element::of(object);
  if (GST_VALUE_HOLDS_STRUCTURE(value))
    return g_value_take_boxed(value, to_structure(element.stats()).release());
  element.guarded([&] { to_gvalue(property_of(object, id), element.settings(), value); });
}

GstStateChangeReturn change_state(GstElement* gst, GstStateChange change) {
  Element& element = Element::of(gst);
  GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;
  const GstFlowReturn flow = element.guarded([&] {
    if (change == GST_STATE_CHANGE_NULL_TO_READY) element.check();
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED) {
      element.update_stats([](Stats& stats) { stats = {}; });
      element.set_running(true);
      element.start();
    }
    result = registered(G_OBJECT_TYPE(gst)).parent_class->change_state(gst, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) element.stop();
  });
  if (flow != GST_FLOW_OK) result = GST_STATE_CHANGE_FAILURE;
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (change == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
    element.set_running(false);
  return result;
}

void add_template(GstElementClass* klass, const char* name, GstPadDirection direction,
                  const std::string& text) {
  if (text.empty()) return;
  const auto caps = own(gst_caps_from_string(text.c_str()));
  GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(klass,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps.get()));
}

void init_class(gpointer klass, gpointer /*data*/) {
  Registered& owner = registered(G_TYPE_FROM_CLASS(klass));
  const ElementKind& kind = owner.kind;
  owner.parent_class = GST_ELEMENT_CLASS(g_type_class_peek_parent(klass));

  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  guint id = 0;
  for (const Property& property : kind.properties) {
    g_object_class_install_property(object_class, ++id, make_spec(owner, property));
  }
  if (kind.has_stats) g_object_class_install_property(object_class, ++id, stats_spec());

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  element_class->change_state = change_state;
  element_class->pad_added = [](GstElement*, GstPad* pad) {
    if (GST_PAD_IS_SINK(pad)) take_side_events(pad);
  };
  gst_element_class_set_metadata(element_class, kind.title.c_str(), kind.klass.c_str(),
                                 kind.description.c_str(), "The gst-sig project");
  add_template(element_class, "sink", GST_PAD_SINK, kind.sink_caps);
  add_template(element_class, "src", GST_PAD_SRC, kind.source_caps);
  if (kind.init_class != nullptr) kind.init_class(element_class);
}

void init_instance(GTypeInstance* instance, gpointer klass) {
  const ElementKind& kind = registered(G_TYPE_FROM_CLASS(klass)).kind;
  g_object_set_qdata_full(G_OBJECT(instance), element_quark(),
                          kind.make(GST_ELEMENT(instance), kind).release(),
                          [](gpointer element) { delete static_cast<Element*>(element); });
}

}  // namespace

Element& Element::of(gpointer element) {
  return *static_cast<Element*>(g_object_get_qdata(G_OBJECT(element), element_quark()));
}

Property strict_property() { return Property::flag("strict", "Make warnings errors"); }

bool register_element(GstPlugin* plugin, ElementKind kind) {
  const std::string name = kind.name;
  const std::string type_name = "GstS" + name.substr(1);  // Default instance names derive from this.
  // The command links the elements statically, and GStreamer may load the plugin into it as well.
  GType type = g_type_from_name(type_name.c_str());
  // A second factory would replace the first, and leave the class with a dangling pointer to it.
  if (type != G_TYPE_INVALID && gst_registry_check_feature_version(gst_registry_get(), name.c_str(), 0, 0, 0))
    return true;
  if (type == G_TYPE_INVALID) {
    GTypeQuery parent;
    g_type_query(kind.parent(), &parent);
    type = g_type_register_static_simple(parent.type, type_name.c_str(), parent.class_size, init_class,
                                         parent.instance_size, init_instance, GTypeFlags{});
    if (kind.init_type != nullptr) kind.init_type(type);
    kind.properties.push_back(strict_property());
    g_type_set_qdata(type, kind_quark(), new Registered{std::move(kind), {}, nullptr});
  }
  return gst_element_register(plugin, name.c_str(), GST_RANK_NONE, type) != FALSE;
}

}  // namespace sig
