#include "elements/app/support.h"

#include <mutex>

#include "elements/core/caps.h"

namespace sig {
namespace {

std::vector<std::string> text_names_of(const Schema& schema) {
  std::vector<std::string> names;
  for (const SideColumn& column : schema.side) {
    if (column.type != ColumnType::time) names.push_back(column.name);
  }
  return names;
}

struct KeptWithCaps {
  Owned<GstStructure> fields;  // A copy, since the owner of writable caps may change them.
  std::shared_ptr<const ParsedCaps> parsed;
};

}  // namespace

StringList::StringList(std::vector<std::string> strings) : strings_(std::move(strings)) {
  for (const std::string& string : strings_) pointers_.push_back(string.c_str());
  pointers_.push_back(nullptr);
}

ParsedCaps::ParsedCaps(const GstCaps* caps)
    : schema(from_caps(caps)), names(schema.names), text_names(text_names_of(schema)) {}

std::shared_ptr<const ParsedCaps> parse_caps(const GstCaps* caps) {
  if (caps == nullptr) throw Error("the caps are NULL");
  if (!gst_caps_is_fixed(caps) || !are_rows(caps))
    throw Error("the caps must be application/x-signal, with one value for each field");
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  auto* object = GST_MINI_OBJECT_CAST(caps);
  const GQuark key = g_quark_from_static_string("sig-app-parsed");

  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto* kept = static_cast<KeptWithCaps*>(gst_mini_object_get_qdata(object, key));
  if (kept != nullptr && gst_structure_is_equal(kept->fields.get(), fields)) return kept->parsed;
  auto parsed = std::make_shared<const ParsedCaps>(caps);
  gst_mini_object_set_qdata(object, key, new KeptWithCaps{own(gst_structure_copy(fields)), parsed},
                            [](gpointer held) { delete static_cast<KeptWithCaps*>(held); });
  return parsed;
}

const char* checked_text(const char* text, const char* what) {
  if (text == nullptr) throw Error("{} is NULL", what);
  if (!g_utf8_validate(text, -1, nullptr)) throw Error("{} is not UTF-8", what);
  return text;
}

}  // namespace sig
