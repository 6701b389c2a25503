#include "formats/arrow/reader.h"

#include <algorithm>

#include "formats/arrow/block.h"
#include "formats/arrow/notes.h"
#include "formats/arrow/plan.h"
#include "formats/csv/csv.h"
#include "formats/csv/read/stamper.h"
#include "formats/io/ordered_tasks.h"
#include "formats/table/names.h"
#include "formats/table/sentinels.h"
#include "kernels/base/error.h"

namespace sig::arrow {
namespace {

csv::Options options_of(const Settings& settings) {
  const std::vector<Property> properties = csv_format().read_properties;
  Settings all(properties);
  for (const Property& property : properties) {
    if (settings.has(property.name)) all.set(property.name, settings.value(property.name));
  }
  all.set("decimal", std::string("point"));
  return csv::read_options(all);
}

Diagnostic by_row(Diagnostic diagnostic) {
  if (diagnostic.where.place.starts_with("line ")) diagnostic.where.place.replace(0, 4, "row");
  return diagnostic;
}

Field text_field(const std::string& name) {
  Field field;
  field.name = name;
  field.type = Type("u");
  field.is_spelled = true;
  return field;
}

// The planner asks a source only whether it is live.
struct NoBytes : ByteSource {
  size_t read(std::span<std::byte> /*into*/) override { return 0; }
  [[nodiscard]] std::optional<int64_t> size() const override { return std::nullopt; }
  void seek(int64_t /*position*/) override {}
  [[nodiscard]] bool is_live() const override { return false; }
};

class StreamReader final : public ColumnReader, private Reporter {
 public:
  StreamReader(InputStream stream, int64_t length, bool is_file, const Settings& settings,
               const ReadOptions& options, Reporter& reporter)
      : options_(options_of(settings)),
        batches_(std::move(stream), length, is_file),
        is_file_(is_file),
        hint_(options.hint),
        reporter_(reporter),
        tasks_(settings.integer("threads")) {
    options_.usual_time_unit = options.usual_time_unit;
  }

  Schema open() override {
    try {
      NoBytes source;
      plan_ = plan_table(batches_, options_, {source, *this, hint_, allocate_bytes});
    } catch (const Error& error) {
      throw_error(by_row(error.diagnostic()));
    }
    warn_of_other_types();
    batches_.select(needed_columns());
    stamper_.emplace(plan_);
    // The first row gives the offset from UTC.
    first_rows_ = next_rows();
    if (!first_rows_)
      throw Error("{}", plan_.filters.empty() ? Message("no row of the table has a time")
                                              : Message("no row of the table passes `where`"));
    Schema schema = plan_.schema;
    schema.time.utc_offset = stamper_->first_offset();
    csv::Style style = plan_.style;
    style.first_clock = stamper_->first_clock();
    csv::store_style(style, schema);
    if (is_file_) store_fields(fields(), schema);
    schema.sample_rows = first_rows_->count;
    schema.has_placeholder = schema.columns == 0;
    schema.columns = std::max<int64_t>(schema.columns, 1);
    return schema;
  }

  std::optional<Rows> next() override {
    return first_rows_ ? std::exchange(first_rows_, std::nullopt) : next_rows();
  }

  [[nodiscard]] int64_t rows_seen() const override {
    return plan_.filters.empty() ? batches_.rows_read() : 0;
  }

  [[nodiscard]] std::vector<bool> needed_columns() const override {
    std::vector<bool> is_needed(plan_.columns.size());
    for (size_t i = 0; i < is_needed.size(); ++i)
      is_needed[i] = plan_.columns[i].role != csv::Column::Role::unused;
    for (const csv::Filter& filter : plan_.filters) is_needed[filter.column] = true;
    return is_needed;
  }

  [[nodiscard]] Fields fields() const override {
    Fields found;
    for (size_t i = 0; i < plan_.columns.size(); ++i) {
      const csv::Column& column = plan_.columns[i];
      Field field = batches_.fields()[i];
      if (column.role == csv::Column::Role::time) {
        if (plan_.time.columns.size() == 1 && !options_.input_rate) found.time = std::move(field);
      } else if (column.role == csv::Column::Role::number) {
        found.values.push_back(column.is_declared ? Field() : std::move(field));
      } else if (column.role == csv::Column::Role::text) {
        found.carried.push_back(is_spelled(column, field.type) ? text_field(field.name) : std::move(field));
      }
    }
    return found;
  }

 private:
  void report(Diagnostic diagnostic) override { reporter_.report(by_row(std::move(diagnostic))); }

  void warn_of_other_types() {
    const std::span<const Field> all = batches_.fields();
    std::vector<bool> is_selected(all.size(), options_.select.empty());
    for (const std::string& list : options_.select) {
      for (const size_t i : csv::find_columns(list, plan_.layout.names, "select")) is_selected[i] = true;
    }
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].type.kind != Type::other) continue;
      const std::string column = csv::describe_column(plan_.layout.names, i);
      const std::string& format = all[i].type.format;
      const std::string cause = format.starts_with('+') && format != "+r"
                                    ? "is nested"
                                    : fmt::format("has the Arrow type '{}'", format);
      if (plan_.columns[i].role == csv::Column::Role::time)
        throw Error("the time {} {}; `time` names another", column, cause);
      if (is_selected[i]) warn(Code::left_out, "{} {}, and is left out", column, cause);
    }
  }

  Chunk take(int64_t count) {
    return plan_.time.newest_first ? batches_.take_last(count) : batches_.take_first(count);
  }

  [[nodiscard]] csv::Block block_of(std::span<const Run> runs) const {
    csv::Block block = read_block(plan_, batches_.fields(), runs);
    if (plan_.time.newest_first) csv::reverse(block, plan_.schema);
    return block;
  }

  std::optional<csv::Block> next_block() {
    // The first block is the sample that the defaults go by. A short table starts no threads.
    if (count_ == 0) {
      const Chunk chunk = take(plan_.schema.sample_rows);
      return chunk.count > 0 ? std::optional(block_of(chunk.runs)) : std::nullopt;
    }
    const auto rows = static_cast<int64_t>(kBufferBytes / (plan_.columns.size() * sizeof(double)) + 1);
    while (!tasks_.is_full()) {
      Chunk chunk = take(rows);
      if (chunk.count == 0) break;
      tasks_.start([this, &runs = in_flight_.emplace_back(std::move(chunk)).runs] { return block_of(runs); });
    }
    if (tasks_.empty()) return std::nullopt;
    csv::Block block = tasks_.finish_oldest();
    in_flight_.pop_front();
    return block;
  }

  std::optional<Rows> next_rows() {
    while (std::optional<csv::Block> block = next_block()) {
      notices_.add(block->notices);
      Rows& rows = block->rows;
      if (rows.count == 0) continue;
      rows.offset = std::exchange(count_, count_ + rows.count);
      if (plan_.schema.time.timing == Timing::stamped) stamper_->stamp(*block);
      if (plan_.finds_sentinels) sentinels_.blank(rows, block->lowest);
      if (plan_.schema.columns == 0) {
        rows.values = allocate_bytes(rows.count * sizeof(double));
        std::ranges::fill(rows.values.as<double>(), 0);
      }
      return std::move(rows);
    }
    notices_.report(*this, true);
    sentinels_.warn(*this);
    return std::nullopt;
  }

  csv::Options options_;
  Batches batches_;
  bool is_file_;
  ReadHint hint_;
  Reporter& reporter_;
  csv::TablePlan plan_;
  csv::Sentinels sentinels_{plan_.schema};
  csv::Notices notices_;
  std::optional<csv::Stamper> stamper_;
  std::optional<Rows> first_rows_;
  int64_t count_ = 0;
  std::deque<Chunk> in_flight_;     // Kept here, so that only this thread releases batches.
  OrderedTasks<csv::Block> tasks_;  // Last, so that tasks end before what they use.
};

}  // namespace

std::vector<Property> read_properties() {
  // Several formats ask for these at every start.
  static const std::vector<Property> properties =
      table_properties_without({"type", "separator", "decimal", "skip", "header", "encoding"});
  return properties;
}

void check_read(const Settings& settings) { options_of(settings); }

std::unique_ptr<ColumnReader> make_reader(InputStream stream, const Settings& settings,
                                          const ReadOptions& options, Reporter& reporter) {
  return std::make_unique<StreamReader>(std::move(stream), 0, false, settings, options, reporter);
}

std::unique_ptr<ColumnReader> make_file_reader(InputStream stream, int64_t length, const Settings& settings,
                                               const ReadContext& context) {
  return std::make_unique<StreamReader>(std::move(stream), length, true, settings,
                                        ReadOptions{context.hint, context.usual_time_unit}, context.reporter);
}

}  // namespace sig::arrow
