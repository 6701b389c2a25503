#include "formats/csv/detect/plan.h"

#include <algorithm>
#include <utility>

#include <ranges>
#include "formats/arrow/build.h"
#include "formats/arrow/notes.h"
#include "formats/table/labels.h"
#include "formats/table/names.h"
#include "kernels/base/error.h"
#include "kernels/points/coordinates.h"

namespace sig::csv {
namespace {

using Role = Column::Role;

std::optional<Decimal> reduced(std::string_view cell, Marks marks) {
  const auto number = read_number(cell, marks);
  const auto decimal = number ? decimal_of(*number) : std::nullopt;
  return decimal ? std::optional(decimal->reduced()) : std::nullopt;
}

// Makes one filter for each column. Several conditions on the same column are ORed.
std::vector<Filter> make_filters(const Options& options, const Layout& layout) {
  std::vector<Filter> filters;
  for (const Condition& condition : options.where) {
    const size_t column = find_columns(condition.column, layout.names, "where").front();
    auto filter = std::ranges::find(filters, column, &Filter::column);
    if (filter == filters.end()) filter = filters.insert(filter, {column, default_marks(options), {}, {}});
    filter->texts.push_back(condition.value);
    if (const auto number = reduced(condition.value, {})) filter->numbers.push_back(*number);
  }
  return filters;
}

std::vector<const Record*> passing(SampleRows rows, std::span<const Filter> filters) {
  std::vector<const Record*> kept;
  std::ranges::copy_if(rows, std::back_inserter(kept), [&](const Record* row) {
    return std::ranges::all_of(filters, [&](const Filter& filter) {
      return filter.passes(filter.column < row->cells.size() ? Cell(row->cells[filter.column]) : Cell());
    });
  });
  return kept;
}

// Profiles the rows that pass `where`. A column that is empty in those rows is profiled from all rows.
std::vector<Profile> make_profiles(SampleRows kept, SampleRows all, size_t width, const Options& options) {
  std::vector<Profile> profiles = profile_columns(kept, width, options);
  if (kept.size() == all.size()) return profiles;
  const std::vector<Profile> of_all = profile_columns(all, width, options);
  for (size_t column = 0; column < width; ++column) {
    if (profiles[column].filled() == 0) profiles[column] = of_all[column];
  }
  return profiles;
}

std::vector<bool> selection(const Options& options, const Layout& layout) {
  std::vector<bool> selected(layout.width, options.select.empty());
  for (const std::string& list : options.select) {
    for (const size_t column : find_columns(list, layout.names, "select")) selected[column] = true;
  }
  return selected;
}

// Whether the file stores the column as strings, even if they look like numbers or missing cells.
bool is_stored_as_text(const TablePlan& plan, const Profile& profile, size_t column, bool prefers_numbers) {
  if (plan.options.has_typed_cells && profile.zero_led && profile.points + profile.commas == 0) return true;
  // If no other column has values, strings that spell numbers are the values.
  const std::vector<bool>& strings = plan.layout.holds_strings;
  return column < strings.size() && strings[column] &&
         !(prefers_numbers && profile.numbers > 0 && !profile.zero_led);
}

void assign_types(TablePlan& plan, std::span<const Profile> profiles, StatedTypes stated, ReadHint hint,
                  bool prefers_numbers) {
  for (size_t i = 0; i < profiles.size(); ++i) {
    const std::string& name = plan.layout.names[i];
    Column& column = plan.columns[i];
    const bool is_knot = hint == ReadHint::regrid && read_number(name, {});
    column.type = profiles[i].type(name, plan.options.type.scalar, prefers_numbers || is_knot);
    // In a table of points, a column of long integers holds labels, not coordinates.
    if (hint == ReadHint::points && profiles[i].too_long && profiles[i].integers == profiles[i].numbers)
      column.type = ColumnType::text;
    if (is_stored_as_text(plan, profiles[i], i, prefers_numbers)) column.type = ColumnType::text;
    if (is_knot && column.type == ColumnType::text) column.type = ColumnType::number;
    column.is_empty = profiles[i].filled() == 0 && !is_knot;
    if (stated.empty()) continue;
    const bool is_identifier =
        column.type == ColumnType::text && (stated[i] == ColumnType::i64 || stated[i] == ColumnType::u64);
    if (!is_identifier) column.type = stated[i].value_or(ColumnType::text);
  }
  for (const auto& [names, choice] : plan.options.column_types) {
    for (const size_t i : find_columns(names, plan.layout.names, "column-type")) {
      Column& column = plan.columns[i];
      column.type =
          choice == "text" ? ColumnType::text : (choice == "i64" ? ColumnType::i64 : ColumnType::number);
      column.is_declared = true;
      column.is_empty = false;
    }
  }
}

void assign_roles(TablePlan& plan, std::span<const Profile> profiles, StatedTypes stated, ReadHint hint) {
  std::vector<bool> selected = selection(plan.options, plan.layout);
  for (size_t i = 0; i < stated.size(); ++i) selected[i] = selected[i] && stated[i];
  plan.columns.resize(profiles.size());
  const auto is_value = [&](size_t i) {
    return selected[i] && plan.columns[i].type != ColumnType::text &&
           std::ranges::count(plan.time.columns, i) == 0;
  };
  assign_types(plan, profiles, stated, hint, false);
  // If no column of values is left, the columns that looked like identifiers are the values.
  if (std::ranges::none_of(std::views::iota(size_t{0}, profiles.size()), is_value))
    assign_types(plan, profiles, stated, hint, true);
  for (size_t i = 0; i < profiles.size(); ++i) {
    Column& column = plan.columns[i];
    column.marks = profiles[i].marks;
    if (selected[i]) column.role = column.type != ColumnType::text ? Role::number : Role::text;
    column.quick = column.role == Role::number;
  }
  for (size_t i = 0; i < plan.time.columns.size(); ++i) {
    Column& column = plan.columns[plan.time.columns[i]];
    column.role = Role::time;
    column.index = i;
    column.quick =
        plan.time.kind == TimeColumns::Kind::number && plan.style.unit.factor == 1 && plan.time.parts.empty();
  }
  for (Column& column : plan.columns)
    column.quick = column.quick && column.marks.decimal != plan.layout.separator;
  for (Filter& filter : plan.filters) {
    plan.columns[filter.column].quick = false;
    filter.marks = plan.columns[filter.column].marks;
  }
}

// Gives a numeric name a decimal point, which is what sigregrid reads.
std::string name_of_numeric(const std::string& name, char decimal) {
  const auto knot = read_number(name, {decimal, Marks::Other::likely_decimal});
  return knot && name.find(',') != std::string::npos ? knot->text : name;
}

void make_schema(TablePlan& plan) {
  Schema& schema = plan.schema;
  const bool timed = plan.time.kind != TimeColumns::Kind::none;
  schema.type = plan.options.type;
  schema.time.timing = plan.options.input_rate ? Timing::regular : timed ? Timing::stamped : Timing::none;
  schema.time.rate = plan.options.input_rate.value_or(0);
  schema.time.tick_exp = plan.time.tick_exp;
  schema.time.may_wrap = plan.time.may_wrap;
  schema.time.is_unit_in_doubt = plan.time.is_unit_in_doubt;
  schema.columns = 0;
  const bool one_time_column =
      !plan.style.has_dates() || plan.time.columns.size() == 1 || !plan.time.parts.empty();
  uint32_t carried = 0;
  std::vector<bool> is_kept(plan.columns.size(), true);
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    Column& column = plan.columns[i];
    const std::string& name = plan.layout.names[i];
    if (column.role == Role::number) {
      column.index = schema.columns++;
      schema.types.push_back(column.type);
      if (plan.style.header) schema.names.push_back(name_of_numeric(name, plan.style.decimal));
    } else if (column.role == Role::text) {
      column.index = carried++;
      schema.side.push_back({name, ColumnType::text, schema.columns});
    } else if (column.role == Role::time && (!one_time_column || column.index == 0)) {
      schema.side.push_back(
          {one_time_column ? plan.style.time_name : name, ColumnType::time, schema.columns});
    } else {
      is_kept[i] = false;
    }
  }
  if (std::count(is_kept.begin(), is_kept.end(), false) > 0) schema.is_kept = std::move(is_kept);
  store_style(plan.style, schema);
  if (plan.options.input_rate && !plan.time.columns.empty()) schema.time.ignores_stamps = true;
}

// For the formats that have a place for them.
void store_units_row(TablePlan& plan) {
  const std::vector<std::string>& units = plan.layout.units;
  if (std::ranges::none_of(units, is_unit)) return;
  arrow::Fields fields;
  for (size_t i = 0; i < units.size(); ++i) {
    std::string_view unit = trimmed(units[i]);
    if ((unit.starts_with('[') && unit.ends_with(']')) ||
        (unit.starts_with('(') && unit.find(')') + 1 == unit.size()))
      unit = trimmed(unit.substr(1, unit.size() - 2));
    if (plan.columns[i].role != Role::number || unit.find_first_not_of('-') == std::string_view::npos)
      continue;
    arrow::Field& field = fields.values.emplace_back();
    field.name = plan.schema.names.at(plan.columns[i].index);
    field.metadata = arrow::metadata_entry("units", std::string(unit));
  }
  arrow::store_fields(fields, plan.schema);
}

void report_columns(const TablePlan& plan, std::span<const Profile> profiles, const ReadContext& context) {
  std::string carried;
  int64_t count = 0;
  bool doubt_reported = false;
  bool decoration_reported = false;
  for (size_t i = 0; i < profiles.size(); ++i) {
    const Role role = plan.columns[i].role;
    if (role == Role::text && ++count <= 3)
      carried += (count > 1 ? ", " : "") + describe_column(plan.layout.names, i);
    if (role == Role::text && !plan.columns[i].is_declared && 2 * profiles[i].decorated > profiles[i].words &&
        !std::exchange(decoration_reported, true)) {
      const Record& row = *profiles[i].decorated_row;
      context.reporter.warn(Code::guessed, at_line(row.line),
                            "{} is carried as text, because cells such as {} hold more than a number",
                            describe_column(plan.layout.names, i), shown(row.text(i)));
    }
    if ((role == Role::number || role == Role::time) && !doubt_reported && profiles[i].is_numeric()) {
      doubt_reported = report_doubt(profiles[i], i, plan.layout, context.reporter);
    }
  }
  if (count > 3) carried += fmt::format(" and {} more", count - 3);
  // A table with times and no numbers is valid, for `like` and for align.
  const bool only_times = plan.schema.time.timing == Timing::stamped && context.hint == ReadHint::resample;
  if (plan.schema.columns == 0 && !only_times) {
    throw Error(at_line(plan.layout.start_line),
                "there is no column of numbers{}; `separator`, `decimal` or `skip` may help",
                count > 0 ? ", only text in " + carried : " besides the time");
  }
  if (count > 0) context.reporter.summarize(carried + " carried as text");
}

// Strings of whole numbers are often labels, but those with fractions are seldom meant as text.
void doubt_stated_text(const TablePlan& plan, std::span<const Profile> profiles, Reporter& reporter) {
  for (size_t i = 0; i < profiles.size(); ++i) {
    const Column& column = plan.columns[i];
    if (column.role != Role::text || column.is_declared || !profiles[i].is_numeric() ||
        profiles[i].numbers == profiles[i].integers)
      continue;
    reporter.warn(
        Code::guessed,
        "{} holds numbers, but its type is text, so it is carried; `column-type='#{}=f64'` resamples it",
        describe_column(plan.layout.names, i), i + 1);
  }
}

// pandas writes the numbers of the rows under an empty name.
void doubt_row_numbers(const TablePlan& plan, const Profile& first, Reporter& reporter) {
  const auto& names = plan.layout.names;
  if (!names[0].empty() || names.back().empty() || plan.columns[0].role != Role::number ||
      first.integers != first.numbers || !named_point(plan.schema).empty()) {
    return;
  }
  reporter.warn(Code::guessed,
                "column 1 has no name and may number the rows, but it is taken as a coordinate; if it is "
                "none, save the table without it");
}

}  // namespace

bool Filter::passes(const Cell& cell) const {
  const bool escaped = cell.quoted && cell.text.find('"') != std::string_view::npos;
  if (escaped ? std::ranges::count(texts, cell.unquoted()) > 0
              : std::ranges::count(texts, trimmed(cell.text)) > 0) {
    return true;
  }
  const auto value = numbers.empty() ? std::nullopt : reduced(cell.text, marks);
  return value && std::ranges::count(numbers, *value) > 0;
}

TablePlan make_plan(const Survey& survey, const Options& options, const RestOfFile& remainder,
                    const ReadContext& context, StatedTypes stated) {
  TablePlan plan;
  plan.options = options;
  plan.layout = survey.layout;
  plan.live = context.source.is_live();
  plan.has_points = context.hint == ReadHint::points;
  plan.finds_sentinels = !plan.live && context.hint != ReadHint::table && !options.keeps_sentinels;
  const Layout& layout = plan.layout;
  for (const Diagnostic& warning : layout.warnings) context.reporter.report(warning);

  plan.filters = make_filters(options, layout);
  std::vector<const Record*> rows = passing(survey.rows, plan.filters);
  if (rows.empty()) rows = survey.rows;
  std::vector<Profile> profiles = make_profiles(rows, survey.rows, layout.width, options);
  plan.style.separator = layout.separator;
  plan.style.decimal = settle_marks(profiles, layout, options);
  if (plan.style.decimal == ',' && !options.doubtful_missing.empty()) {
    context.reporter.warn(
        Code::guessed,
        "`missing={}` is taken as two numbers; write one with a point, or give `missing` for each",
        options.doubtful_missing);
  }
  plan.style.header = layout.header_line > 0;
  plan.style.header_mark = layout.header_mark;
  plan.style.is_order_given = options.date_order != DateOrder::unknown;
  plan.style.is_unit_given = !options.time_unit.empty();
  plan.time =
      plan_time({layout, rows, profiles, options, context.hint}, remainder, plan.style, context.reporter);
  const bool is_all_values =
      layout.most == layout.width && std::ranges::all_of(profiles, [](const Profile& profile) {
        return profile.filled() > 0 && 2 * profile.words < profile.filled();
      });
  if (plan.live && is_all_values) plan.quotes = Quotes::until_number;

  plan.has_numeric_names = std::ranges::any_of(
      layout.names, [](const std::string& name) { return read_number(name, {}).has_value(); });
  assign_roles(plan, profiles, stated, context.hint);
  make_schema(plan);
  store_units_row(plan);
  if ((!stated.empty() || !layout.holds_strings.empty()) && context.hint == ReadHint::resample)
    doubt_stated_text(plan, profiles, context.reporter);
  report_columns(plan, profiles, context);
  if (plan.has_points) doubt_row_numbers(plan, profiles[0], context.reporter);
  if (plan.schema.columns > 0) check_columns(plan.schema.columns);
  return plan;
}

}  // namespace sig::csv
