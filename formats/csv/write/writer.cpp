#include "formats/csv/write/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/arrow/notes.h"
#include "formats/csv/cells.h"
#include "formats/csv/write/row_text.h"
#include "formats/io/ordered_tasks.h"
#include "formats/text/numbers.h"

namespace sig::csv {
namespace {

// A piece of this many cells takes about 0.2 ms, which pays for a task and a write.
constexpr int64_t kPieceCells = 16'384;
// Bounds the memory where single rows are longer than a piece.
constexpr int64_t kMostCellsInFlight = 1 << 20;

Style plain_style(const Style& input) {
  Style style;
  style.time_name = input.time_name;
  style.unit = input.unit;
  style.elapsed = input.elapsed;
  style.decimals = input.decimals;
  style.has_offset = input.has_offset || !input.zone.empty();
  if (!input.has_dates()) return style;
  style.patterns = {fmt::format("{}%H:%M:%S{}", input.has_day ? "%Y-%m-%dT" : "",
                                !style.has_offset ? ""
                                : input.is_utc()  ? "%Z"
                                                  : "%:z")};
  return style;
}

bool is_time(const SideColumn& column) { return column.type == ColumnType::time; }

// Whether `style=input` writes a header. An added time column needs one, or it would read back as samples. A
// header of only numbers would also read back as samples, so it is written only if the input was a table.
bool needs_header(const Schema& schema, const Style& style) {
  if (schema.time.timing != Timing::none &&
      (!is_from_table(schema) || std::ranges::none_of(schema.side, is_time)))
    return true;
  if (!style.header || schema.names.empty()) return false;
  const auto is_number = [](const std::string& name) { return read_number(name, {}).has_value(); };
  return is_from_table(schema) || !schema.side.empty() || schema.type.is_complex() ||
         !std::ranges::all_of(schema.names, is_number);
}

std::vector<Run> runs_of(const Schema& schema, const Style& style, bool plain) {
  std::vector<Run> runs;
  const auto wanted = std::max<int64_t>(std::ssize(style.patterns), 1);
  const bool timed = schema.time.timing != Timing::none;
  const bool in_place = timed && !plain && std::ranges::count_if(schema.side, is_time) == wanted;
  for (int64_t i = 0; timed && !in_place && i < wanted; ++i) {
    runs.push_back({Run::Kind::time, i, 1, style.time_name.empty() ? "time" : style.time_name});
  }
  int64_t values = 0;
  const auto add_values_to = [&](int64_t end) {
    if (end > values) runs.push_back({Run::Kind::values, values, end - values, ""});
    values = std::max(values, end);
  };
  int64_t times = 0;
  int64_t carried = 0;
  for (const SideColumn& column : schema.side) {
    add_values_to(std::min(column.before, schema.columns));
    if (!is_time(column)) {
      const bool is_text = column.type == ColumnType::text;
      runs.push_back({is_text ? Run::Kind::text : Run::Kind::number, carried++, 1, column.name});
    } else if (in_place) {
      runs.push_back({Run::Kind::time, times++, 1, column.name});
    }
  }
  add_values_to(schema.columns);
  return runs;
}

// As in a typed file, a column that was f32 stays so. Its further digits would be noise.
std::vector<uint8_t> single_columns(const Schema& schema) {
  if (schema.type != SampleType{Scalar::f64} || schema.has_new_type || !arrow::has_fields(schema)) return {};
  std::vector<uint8_t> is_single;
  const arrow::Fields fields = arrow::load_fields(schema);
  for (const arrow::Field& field : fields.values) {
    const bool was_single = field.type.kind == arrow::Type::floating && field.type.bits < 64;
    is_single.push_back(was_single && schema.type_of(std::ssize(is_single)) == ColumnType::number ? 1 : 0);
  }
  if (std::ranges::count(is_single, 1) == 0) is_single.clear();
  return is_single;
}

RowPlan make_row_plan(const Settings& settings, const Schema& schema, const Style& style,
                      bool has_time_first) {
  RowPlan plan = {style, runs_of(schema, style, has_time_first),
                  static_cast<int>(settings.integer("digits"))};
  if (plan.digits == 0) plan.is_single = single_columns(schema);
  return plan;
}

std::vector<std::string> header_names(const RowPlan& plan, const Schema& schema) {
  const bool had_names = !schema.names.empty() && load_style(schema).header;
  std::vector<std::string> names;
  for (const Run& run : plan.runs) {
    // In a space-separated table, one name covers both the date and the time of day.
    if (run.kind == Run::Kind::time && run.first > 0 && run.name.empty() && plan.style.separator == kSpaces)
      continue;
    if (run.kind != Run::Kind::values) {
      names.push_back(run.name.empty() && !had_names ? fmt::format("carried{}", run.first + 1) : run.name);
      continue;
    }
    for (int64_t i = run.first; i < run.first + run.count; ++i) {
      const std::string name =
          schema.names.empty() ? fmt::format("column{}", i + 1) : with_mark(schema.names[i], plan.style);
      names.push_back(schema.type.is_complex() ? name + ".re" : name);
      if (schema.type.is_complex()) names.push_back(name + ".im");
    }
  }
  return names;
}

Bytes header_of(const RowPlan& plan, const Schema& schema) {
  const std::vector<std::string> names = header_names(plan, schema);
  size_t most = plan.style.header_mark.size();
  for (const std::string& name : names) most += 2 * name.size() + 3;
  const Bytes bytes = allocate_bytes(most);
  char* const start = bytes.as<char>().data();
  char* out = std::ranges::copy(plan.style.header_mark, start).out;
  for (const std::string& name : names) {
    out = put_cell(out, name, plan.style.separator, out == start);
    *out++ = &name == &names.back() ? '\n' : plan.style.separator;
  }
  return bytes.slice(0, out - start);
}

class TableWriter : public Writer {
 public:
  TableWriter(RowPlan plan, bool has_header, int64_t threads, const Schema& schema,
              const WriteContext& context)
      : sink_(context.sink),
        may_lag_(context.may_lag || (is_from_table(schema) && !schema.is_live)),
        plan_(std::move(plan)),
        tasks_(threads) {
    if (has_header) header_ = header_of(plan_, schema);
  }

  void write_rows(const Schema& schema, const Rows& rows) override {
    write_header();
    const int64_t row_cells = schema.columns * schema.type.parts + 1;
    const int64_t piece_rows = std::max<int64_t>(kPieceCells / row_cells, 1);
    // A short file or a live row starts no threads.
    if (tasks_.empty() && rows.count * row_cells <= kPieceCells) {
      sink_.write(text_of_rows(plan_, schema, rows, 0, rows.count));
      return;
    }
    if (!schema_ || *schema_ != schema) schema_ = std::make_shared<const Schema>(schema);
    const int64_t pieces = (rows.count + piece_rows - 1) / piece_rows;
    for (int64_t piece = 0; piece < pieces; ++piece) {
      while (tasks_.is_full() || tasks_.size() * row_cells > kMostCellsInFlight) write_oldest();
      tasks_.start(
          [this, held = schema_, rows, first = rows.count * piece / pieces,
           end = rows.count * (piece + 1) / pieces] { return text_of_rows(plan_, *held, rows, first, end); });
    }
    if (!may_lag_) finish();
  }

  void finish() override {
    write_header();
    while (!tasks_.empty()) write_oldest();
  }

 private:
  [[nodiscard]] bool holds_long_integers() const override { return true; }

  void write_header() {
    if (header_.size > 0) sink_.write(std::exchange(header_, {}));
  }
  void write_oldest() { sink_.write(tasks_.finish_oldest()); }

  ByteSink& sink_;
  bool may_lag_;  // Also true after a CSV reader that is not live, since that reads ahead anyway.
  RowPlan plan_;
  Bytes header_;                          // Until it is written.
  std::shared_ptr<const Schema> schema_;  // A copy, which tasks can keep.
  OrderedTasks<Bytes> tasks_;             // Last, so that tasks end before what they use.
};

}  // namespace

std::unique_ptr<Writer> make_writer(const Settings& settings, const Schema& schema,
                                    const WriteContext& context) {
  const bool plain = settings.text("style") == "plain";
  RowPlan plan =
      make_row_plan(settings, schema, plain ? plain_style(load_style(schema)) : load_style(schema), plain);
  const bool has_header = plain || needs_header(schema, plan.style);
  return std::make_unique<TableWriter>(std::move(plan), has_header, settings.integer("threads"), schema,
                                       context);
}

std::unique_ptr<Writer> make_json_writer(const Settings& settings, const Schema& schema,
                                         const WriteContext& context) {
  RowPlan plan = make_row_plan(settings, schema, plain_style(load_style(schema)), false);
  plan.keys = json_keys(header_names(plan, schema));
  return std::make_unique<TableWriter>(std::move(plan), false, settings.integer("threads"), schema, context);
}

}  // namespace sig::csv
