#include "formats/arrow/plan.h"

#include <algorithm>

#include "formats/table/names.h"
#include "formats/table/zone.h"
#include "formats/text/line_source.h"
#include "kernels/base/error.h"

namespace sig::arrow {
namespace {

using TimeKind = csv::TimeColumns::Kind;

// Spelling a whole MiB takes as long as resampling a million rows, and this many usually show the time.
constexpr int64_t kFewRows = 256;

// Dictionaries hold labels, whatever their type. Dates other than the time are carried, as in a text table.
std::optional<ColumnType> column_type_of(const Field& field) {
  const Type& type = field.type;
  if (type.kind == Type::other) return std::nullopt;
  if (field.index || type.is_string() || (type.is_temporal() && type.kind != Type::duration))
    return ColumnType::text;
  if (type.kind == Type::boolean) return ColumnType::boolean;
  if (type.kind == Type::decimal) return ColumnType::whole;
  if (type.kind == Type::floating || type.kind == Type::null) return ColumnType::number;
  return type.is_signed ? ColumnType::i64 : ColumnType::u64;
}

// One line for each row, up to about a MiB.
std::string spell_rows(const Chunk& chunk) {
  constexpr size_t kLongestCell = 256;
  std::string text;
  std::string room;
  for (const Run& run : chunk.runs) {
    for (int64_t row = run.first; row < run.end() && text.size() < csv::kBlockBytes; ++row) {
      const size_t start = text.size();
      for (const Column& column : run.batch->columns) {
        const std::string_view cell = column.spell(row, room).substr(0, kLongestCell);
        const size_t at = text.size();
        text.resize(at + 2 * cell.size() + 2);
        text.resize(csv::put_cell(&text[at], cell, ',', at == start) - text.data());
        text += ',';
      }
      std::replace_if(text.begin() + start, text.end(), csv::is_line_end, ' ');
      text.back() = '\n';
    }
  }
  return text;
}

csv::DateOrder find_order(Batches& batches, size_t column) {
  std::string room;
  for (size_t index = 0; const std::shared_ptr<const Batch> batch = batches.look_ahead(index); ++index) {
    for (int64_t row = 0; row < batch->array->length; ++row) {
      const csv::DateOrder order = csv::order_shown_by(batch->columns[column].spell(row, room));
      if (order != csv::DateOrder::unknown) return order;
    }
  }
  return csv::DateOrder::unknown;
}

// A plan from the first rows of a table.
class Attempt {
 public:
  Attempt(Batches& batches, int64_t rows, csv::Options options, const ReadContext& context)
      : batches_(batches),
        fields_(batches.fields()),
        options_(std::move(options)),
        context_(context),
        text_(spell_rows(batches.peek(rows))),
        count_(std::ranges::count(text_, '\n')),
        survey_{csv::Sample(text_, 1, ',', options_), {}, {}} {
    csv::Layout& layout = survey_.layout;
    layout.width = layout.least = layout.most = fields_.size();
    layout.header_line = layout.start_line = 1;
    for (const Field& field : fields_) layout.names.push_back(field.name);
    for (const csv::Record& record : survey_.sample.records()) survey_.rows.push_back(&record);
  }

  // The rows in the first MiB of the table as text.
  [[nodiscard]] int64_t sample_rows() const {
    return std::max<int64_t>(count_ * static_cast<int64_t>(csv::kBlockBytes) / std::ssize(text_), count_);
  }

  void plan() {
    const auto marked = std::ranges::find_if(fields_, &Field::is_marked_as_time);
    const bool is_free = options_.time.empty();
    if (is_free && marked != fields_.end()) choose_time(marked - fields_.begin());
    make();
    // A type says more than its text: it has its own unit and zone, and shows a time under any name.
    const csv::TimePlan& time = result.time;
    const auto typed =
        std::ranges::find_if(fields_, [](const Field& field) { return field.type.is_temporal(); });
    const Type first = time.columns.empty() ? Type() : fields_[time.columns[0]].type;
    if ((first.kind == Type::duration && options_.time_unit != "s") ||
        (is_free && !first.zone.empty() && time.columns.size() > 1)) {
      choose_time(time.columns[0]);
    } else if (is_free && (time.columns.empty() || time.guessed) && typed != fields_.end() &&
               needs_time(context_.hint) && !options_.input_rate) {
      choose_time(typed - fields_.begin());
    } else {
      return;
    }
    make();
  }

  // Whether more rows could hardly change the plan.
  [[nodiscard]] bool is_sure() const {
    constexpr int64_t kLeastChanges = 32;
    const csv::TimePlan& time = result.time;
    const auto is_blank = [&](const csv::Column& column) {
      return column.is_empty && !fields_[&column - result.columns.data()].type.is_string() &&
             column.type != ColumnType::number;
    };
    if (time.columns.empty() || time.guessed || !options_.where.empty() ||
        std::ranges::any_of(result.columns, is_blank))
      return false;
    int64_t changes = 0;
    for (size_t row = 1; row < survey_.rows.size(); ++row)
      changes +=
          survey_.rows[row]->text(time.columns[0]) != survey_.rows[row - 1]->text(time.columns[0]) ? 1 : 0;
    return changes >= kLeastChanges;
  }

  csv::TablePlan result;
  HeldWarnings held;

 private:
  void choose_time(size_t column) {
    options_.time = fmt::format("#{}", column + 1);
    if (fields_[column].type.is_temporal()) options_.time_format.clear();
    if (fields_[column].type.kind == Type::duration) options_.time_unit = "s";
  }

  void make() {
    if (survey_.rows.empty()) throw Error("the table's first rows have no values");
    csv::RestOfFile rest;
    rest.growth = static_cast<double>(batches_.least_length()) / static_cast<double>(count_);
    rest.find_order = [&](const csv::Layout& /*layout*/, size_t column) {
      return find_order(batches_, column);
    };
    std::vector<std::optional<ColumnType>> types(fields_.size());
    std::ranges::transform(fields_, types.begin(), column_type_of);
    held.warnings.clear();
    result = csv::make_plan(survey_, options_, rest, {context_.source, held, context_.hint, allocate_bytes},
                            types);
  }

  Batches& batches_;
  std::span<const Field> fields_;
  csv::Options options_;
  const ReadContext& context_;
  std::string text_;
  int64_t count_;
  csv::Survey survey_;
};

// The planner has seen a timestamp with a zone as text in UTC.
void fit_typed_time(csv::TablePlan& plan, const Type& type) {
  if (type.exponent == -9 || type.kind == Type::duration)
    plan.schema.time.tick_exp = plan.time.tick_exp =
        type.exponent == -9 ? -9 : std::max(plan.time.tick_exp, -9);
  if (type.zone.empty()) return;
  plan.time.kind = TimeKind::number;  // The Stamper has no local times to convert.
  if (plan.style.zone.empty() && type.zone != "UTC") plan.style.zone = type.zone;
  csv::store_style(plan.style, plan.schema);
}

}  // namespace

bool has_typed_time(const csv::TablePlan& plan, std::span<const Field> fields) {
  const csv::TimePlan& time = plan.time;
  return time.kind != TimeKind::none && time.columns.size() == 1 &&
         fields[time.columns[0]].type.is_temporal();
}

csv::TablePlan plan_table(Batches& batches, const csv::Options& options, const ReadContext& context) {
  if (options.time == "arrival" && std::ranges::count(batches.fields(), options.time, &Field::name) == 0)
    throw UsageError("`time=arrival` is for live rows");
  auto attempt = std::make_unique<Attempt>(batches, kFewRows, options, context);
  const int64_t sample_rows = attempt->sample_rows();
  const bool has_more = sample_rows > kFewRows && batches.rows_read() > kFewRows;
  bool is_settled = false;
  try {
    attempt->plan();
    is_settled = !has_more || attempt->is_sure();
  } catch (const Error&) {
    if (!has_more) throw;
  }
  if (!is_settled) {
    attempt = std::make_unique<Attempt>(batches, sample_rows, options, context);
    attempt->plan();
  }
  for (const Diagnostic& warning : attempt->held.warnings) context.reporter.report(warning);

  csv::TablePlan plan = std::move(attempt->result);
  const std::span<const Field> fields = batches.fields();
  plan.schema.sample_rows = sample_rows;
  if (has_typed_time(plan, fields)) fit_typed_time(plan, fields[plan.time.columns[0]].type);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (plan.columns[i].role == csv::Column::Role::number)
      plan.schema.names[plan.columns[i].index] = fields[i].name;
  }
  for (csv::Filter& filter : plan.filters) {
    if (fields[filter.column].type.kind != Type::boolean) continue;
    for (std::string& text : filter.texts)
      text = text == "1" ? "true" : (text == "0" ? "false" : csv::lower_case(text));
  }
  return plan;
}

}  // namespace sig::arrow
