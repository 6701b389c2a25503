#include "formats/arrow/notes.h"

#include <glib.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <span>
#include <string_view>

namespace sig::arrow {
namespace {

// Each note lists fields as texts of the form SIZE:BYTES, in Base64, since notes must be UTF-8.
constexpr const char* kValuesNote = "arrow-values";
constexpr const char* kCarriedNote = "arrow-carried";
constexpr const char* kTimeNote = "arrow-time";

void put_text(std::string& list, std::string_view text) {
  ((list += std::to_string(text.size())) += ':') += text;
}

std::string take_text(std::string_view& list) {
  size_t size = 0;
  const size_t digits = std::from_chars(list.data(), list.data() + list.size(), size).ptr - list.data();
  list.remove_prefix(std::min(digits + 1, list.size()));
  const std::string_view text = list.substr(0, size);
  list.remove_prefix(text.size());
  return std::string(text);
}

void store_note(const char* key, std::span<const Field> fields, Schema& schema) {
  std::string list;
  for (const Field& field : fields) {
    if (field.type.kind == Type::other && field.metadata.empty()) continue;
    std::string categories;
    for (const std::string& category : field.categories) put_text(categories, category);
    for (const std::string& text :
         {field.name, field.metadata, field.type.format, field.index.value_or(Type()).format,
          std::string(field.is_ordered ? "ordered" : ""), categories})
      put_text(list, text);
  }
  const std::unique_ptr<gchar, void (*)(gpointer)> text(
      g_base64_encode(reinterpret_cast<const guchar*>(list.data()), list.size()), g_free);
  if (!list.empty()) schema.notes[key] = text.get();
}

class FieldsByName {
 public:
  // join_fields() adds a tab and a label to the key.
  FieldsByName(const std::string& key, const Schema& schema) {
    for (auto note = schema.notes.lower_bound(key);
         note != schema.notes.end() && note->first.starts_with(key); ++note)
      add(note->second, note->first == key ? "" : note->first.substr(note->first.rfind('\t') + 1) + '.');
  }

  Field operator[](const std::string& name) const {
    const auto found = fields_.find(name);
    return found != fields_.end() ? found->second : Field();
  }

 private:
  void add(std::string bytes, const std::string& prefix) {
    if (bytes.size() < 2) return;
    gsize size = 0;
    g_base64_decode_inplace(bytes.data(), &size);
    for (std::string_view list(bytes.data(), size); !list.empty();) {
      Field field;
      field.name = take_text(list);
      field.metadata = take_text(list);
      field.type = Type(take_text(list));
      if (const Type index(take_text(list)); index.kind == Type::integer) field.index = index;
      field.is_ordered = !take_text(list).empty();
      const std::string categories = take_text(list);
      for (std::string_view rest = categories; !rest.empty();) field.categories.push_back(take_text(rest));
      field.is_spelled = true;
      add_as(field.name, field);
      if (!prefix.empty()) add_as(prefix + field.name, field);
    }
  }

  // Columns that share a name cannot be told apart.
  void add_as(const std::string& name, const Field& field) {
    if (const auto [entry, is_new] = fields_.emplace(name, field); !is_new) entry->second = Field();
  }

  std::map<std::string, Field> fields_;
};

}  // namespace

void store_fields(const Fields& fields, Schema& schema) {
  store_note(kValuesNote, fields.values, schema);
  store_note(kCarriedNote, fields.carried, schema);
  store_note(kTimeNote, {&fields.time, 1}, schema);
}

void join_fields(const Schema& input, const std::string& label, bool is_first, Schema& joined) {
  const auto is_of_columns = [](const auto& note) {
    return note.first.starts_with(kValuesNote) || note.first.starts_with(kCarriedNote);
  };
  if (is_first) std::erase_if(joined.notes, is_of_columns);
  for (const auto& note : input.notes) {
    if (is_of_columns(note)) joined.notes[note.first + '\t' + label] = note.second;
  }
}

bool has_fields(const Schema& schema) {
  const auto note = schema.notes.lower_bound("arrow-");
  return note != schema.notes.end() && note->first.starts_with("arrow-");
}

Fields load_fields(const Schema& schema) {
  Fields fields{{}, {}, FieldsByName(kTimeNote, schema)[schema.time.name]};
  const FieldsByName values(kValuesNote, schema);
  for (const std::string& name : schema.names) fields.values.push_back(values[name]);
  const FieldsByName carried(kCarriedNote, schema);
  for (const SideColumn& side : schema.side) {
    if (side.type == ColumnType::time) continue;
    Field& field = fields.carried.emplace_back(carried[side.name]);
    if (side.type == ColumnType::text) continue;
    field = values[side.name];
    if (field.type.kind != Type::floating && field.type.kind != Type::integer) {
      field = Field();
      field.type = Type("l");  // It gives way to f64 if the cells need that.
    }
    field.is_spelled = true;
  }
  return fields;
}

}  // namespace sig::arrow
