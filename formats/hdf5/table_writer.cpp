#include <algorithm>
#include <deque>

#include "formats/arrow/notes.h"
#include "formats/hdf5/catalog.h"
#include "formats/hdf5/cf.h"
#include "formats/hdf5/variable.h"
#include "formats/hdf5/writers.h"
#include "formats/table/labels.h"
#include "formats/text/numbers.h"

namespace sig::hdf5 {
namespace {

std::string code_of_field(const arrow::Field& field) {
  const arrow::Type& type = field.type;
  if (type.kind == arrow::Type::floating) return type.bits < 64 ? "f4" : "f8";
  return type.kind == arrow::Type::integer ? fmt::format("{}{}", type.is_signed ? 'i' : 'u', type.bits / 8)
                                           : "";
}

// `source` is the type that the column had in its file, if that is known.
std::string code_of_column(const Schema& schema, int64_t column, std::string source) {
  const ColumnType type = schema.type_of(column);
  if (schema.has_new_type) source.clear();
  if (type == ColumnType::boolean) return "i1";
  if (type != ColumnType::number) {
    if (!source.empty() && source[0] != 'f') return source;
    return type == ColumnType::u32 ? "u4" : (type == ColumnType::u64 ? "u8" : "i8");
  }
  if (source == "f4" && schema.type.scalar == Scalar::f64) return source;
  return fmt::format("{}{}", SampleType{schema.type.scalar}.name()[0], size_of(schema.type.scalar));
}

// "Temperature (°C)" and "speed [m/s]" state a unit.
std::string unit_in(const std::string& name) {
  const size_t open =
      name.ends_with(']') ? name.rfind('[') : (name.ends_with(')') ? name.rfind('(') : std::string::npos);
  const std::string unit = open == std::string::npos ? "" : name.substr(open + 1, name.size() - open - 2);
  return csv::is_unit(unit) && !csv::time_unit_named(unit) ? unit : "";
}

class VariablesWriter final : public Writer {
 public:
  VariablesWriter(const Schema& schema, const WriteContext& context)
      : reporter_(context.reporter),
        is_live_(context.is_live),
        file_(context.path, note_of(schema, "group"), kept_attributes(schema, "")),
        sources_(arrow::load_fields(schema)) {
    const auto time = std::ranges::find(schema.side, ColumnType::time, &SideColumn::type);
    if (schema.time.timing == Timing::none) {
      add_dimension(kRowDimension, {});
    } else {
      const std::string name =
          !schema.time.name.empty() ? schema.time.name : (time != schema.side.end() ? time->name : "");
      time_.emplace(file_, schema, name.empty() ? "time" : name);
      dimensions_.push_back({&time_->variable, {}, false});
      if (time == schema.side.end()) columns_.push_back({&time_->variable});
    }
    int64_t values = 0;
    for (const SideColumn& side : schema.side) {
      add_values(schema, values, side.before);
      values = std::max(values, side.before);
      if (side.type != ColumnType::time) add_text(schema, side);
      if (time_ && side.type == ColumnType::time && &side == &*time) columns_.push_back({&time_->variable});
    }
    add_values(schema, values, schema.columns);
    // Each variable is written on its own, so many of them need many rows to be fast.
    const int64_t row_bytes = 8 * (schema.columns * schema.type.parts + 1 + 4 * carried_);
    batch_rows_ =
        std::max({(2 << 20) / row_bytes, std::min<int64_t>(1024, (32 << 20) / row_bytes), int64_t{1}});
  }

  void finish() override {
    store();
    file_.flush();
  }

 private:
  struct Column {
    Variable* variable;
    int64_t first_channel = -1;
    int64_t text_index = -1;
    size_t second_dimension = 0;  // In `dimensions_`, if it is not 0.
    std::optional<DateCounts> dates = {};
  };
  struct Dimension {
    Variable* variable;
    std::vector<double> knots;
    bool is_bare;
  };

  [[nodiscard]] bool holds_long_integers() const override { return true; }

  size_t add_dimension(const std::string& name, std::vector<double> knots, bool is_bare = true) {
    Variable& variable = variables_.emplace_back(file_, name, is_bare ? "f4" : "i8");
    variable.is_coordinate = true;
    for (const double knot : knots) variable.add(knot);
    dimensions_.push_back({&variable, std::move(knots), is_bare});
    return dimensions_.size() - 1;
  }

  Variable& add_variable(const Schema& schema, const std::string& name, const std::string& code,
                         int64_t width) {
    Variable& variable = variables_.emplace_back(file_, name, code, width);
    variable.attributes.merge(kept_attributes(schema, name));
    if (const std::string unit = unit_in(name); !unit.empty()) variable.attributes.emplace("units", unit);
    return variable;
  }

  void add_text(const Schema& schema, const SideColumn& side) {
    const arrow::Field& source = sources_.carried[carried_];
    const std::string name =
        side.name.empty() && !schema.has_header ? fmt::format("carried{}", carried_ + 1) : side.name;
    const arrow::Type& type = source.type;
    const bool has_dates = type.kind == arrow::Type::timestamp || type.kind == arrow::Type::date;
    Variable& variable = add_variable(schema, name, has_dates ? "i8" : code_of_field(source), 0);
    Column& column = columns_.emplace_back(Column{&variable, -1, carried_++});
    if (has_dates) column.dates.emplace(variable, type.zone.empty() ? kNoZone : type.zone);
  }

  void add_values(const Schema& schema, int64_t column, int64_t end) {
    const int parts = schema.type.parts;
    while (column < end && !schema.has_placeholder) {
      if (const int64_t width = add_matrix(schema, column, end); width > 0) {
        column += width;
        continue;
      }
      const std::string name =
          schema.names.empty() ? fmt::format("column{}", column + 1) : schema.names[column];
      const std::string code =
          code_of_column(schema, column, schema.names.empty() ? "" : code_of_field(sources_.values[column]));
      for (int part = 0; part < parts; ++part) {
        Variable& variable =
            add_variable(schema, parts == 1 ? name : name + (part == 0 ? ".re" : ".im"), code, 0);
        if (const auto unit =
                schema.names.empty() ? std::nullopt : sources_.values[column].metadata_value("units"))
          variable.attributes.emplace("units", *unit);
        variable.is_boolean = schema.type_of(column) == ColumnType::boolean;
        columns_.push_back({&variable, column * parts + part});
      }
      ++column;
    }
  }

  // Columns that are named by knots, or that were one variable, become one with a second dimension. Returns
  // their count.
  int64_t add_matrix(const Schema& schema, int64_t first, int64_t end) {
    if (schema.names.empty() || schema.type.is_complex()) return 0;
    const std::string& leader = schema.names[first];
    size_t dot = leader.find('.');
    while (dot != std::string::npos && note_of(schema, "dimension", leader.substr(0, dot)).empty())
      dot = leader.find('.', dot + 1);
    const std::string prefix = leader.substr(0, dot + 1);
    std::vector<double> knots;
    bool is_index = !prefix.empty();
    for (int64_t column = first; column < end && schema.names[column].starts_with(prefix); ++column) {
      const auto knot = csv::read_number(schema.names[column].substr(prefix.size()),
                                         {'.', csv::Marks::Other::never_decimal});
      if (!knot) break;
      knots.push_back(csv::value_of<double>(*knot));
      is_index = is_index && knots.back() == static_cast<double>(column - first);
    }
    std::string name = prefix.empty() ? note_of(schema, "knots") : leader.substr(0, dot);
    if (knots.size() < (name.empty() ? 2 : 1)) return 0;
    if (name.empty()) name = "values";
    std::string dimension = note_of(schema, "dimension", name);
    if (dimension.empty()) dimension = "knot";
    size_t index = std::ranges::find_if(dimensions_,
                                        [&](const Dimension& other) {
                                          return other.variable->name() == dimension && other.knots == knots;
                                        }) -
                   dimensions_.begin();
    if (index == dimensions_.size()) {
      index = add_dimension(dimension, knots, is_index);
      dimensions_[index].variable->attributes = kept_attributes(schema, dimension);
    }
    const std::string code = code_of_column(schema, first, note_of(schema, "type", name));
    columns_.push_back({&add_variable(schema, name, code, std::ssize(knots)), first, -1, index});
    return std::ssize(knots);
  }

  void write_rows(const Schema& schema, const Rows& rows) override {
    if (time_) time_->add(schema, rows, reporter_);
    for (Column& column : columns_) {
      if (column.first_channel >= 0) column.variable->add(schema, rows, column.first_channel);
      for (int64_t row = 0; column.text_index >= 0 && row < rows.count; ++row) {
        const std::string_view text = rows.carried ? (*rows.carried)[row * carried_ + column.text_index] : "";
        column.dates ? column.dates->add_text(text, sources_.carried[column.text_index].type.exponent)
                     : column.variable->add_text(text);
      }
    }
    held_rows_ += rows.count;
    if (is_live_) return finish();
    if (held_rows_ >= batch_rows_) store();
  }

  void store() {
    if (chunk_rows_ == 0) chunk_rows_ = std::clamp<int64_t>(is_live_ ? 1024 : held_rows_, 1, batch_rows_);
    bool has_changed = false;
    for (const Dimension& dimension : dimensions_)
      has_changed |=
          dimension.variable->store(dimension.knots.empty() ? chunk_rows_ : std::ssize(dimension.knots));
    for (const Column& column : columns_) has_changed |= column.variable->store(chunk_rows_);
    if (!time_) dimensions_[0].variable->skip(held_rows_);
    held_rows_ = 0;
    if (has_changed) describe();
  }

  void describe() {
    std::vector<Dimensions> all;
    for (size_t i = 0; i < dimensions_.size(); ++i) {
      Variable& variable = *dimensions_[i].variable;
      variable.describe();
      OutputFile::make_scale(variable.id(), variable.name(), dimensions_[i].is_bare, static_cast<int>(i));
    }
    for (const Column& column : columns_) {
      column.variable->describe();
      all.push_back({column.variable->id(), {dimensions_[0].variable->id()}});
      if (column.second_dimension > 0)
        all.back().scales.push_back(dimensions_[column.second_dimension].variable->id());
    }
    OutputFile::attach(all);
  }

  Reporter& reporter_;
  bool is_live_;
  OutputFile file_;
  arrow::Fields sources_;
  std::optional<TimeVariable> time_;
  std::deque<Variable> variables_;
  std::vector<Dimension> dimensions_;  // The first is that of the rows.
  std::vector<Column> columns_;
  int64_t carried_ = 0;
  int64_t batch_rows_ = 1;
  int64_t chunk_rows_ = 0;
  int64_t held_rows_ = 0;
};

}  // namespace

std::unique_ptr<Writer> write_table(const Schema& schema, const WriteContext& context) {
  return std::make_unique<VariablesWriter>(schema, context);
}

}  // namespace sig::hdf5
