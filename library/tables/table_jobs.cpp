#include "library/tables/table_jobs.h"

#include <algorithm>
#include <filesystem>

#include "formats/arrow/writer.h"
#include "formats/table/time_bound.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/run/backend_choice.h"
#include "kernels/run/runner.h"
#include "library/operations/align.h"
#include "library/operations/align_offsets.h"
#include "library/operations/convert.h"
#include "library/operations/resample.h"
#include "library/options/input_options.h"

namespace sig {
namespace {

// Gathers the rows of a result.
class TableSink final : public RowSink {
 public:
  TableSink(const TableCall& call, int64_t expected_rows, cpu::Threads* threads) : call_(call) {
    const auto types = call.options.find("column-type");
    options_ = {expected_rows, threads,
                types == call.options.end() || types->second.find("=text") == std::string::npos};
  }

  // A stream may give its schema again, but no longer changes it once a file's rows flow.
  void set_schema(const Schema& schema) override {
    if (has_rows_ &&
        (schema.columns != schema_.columns || schema.side != schema_.side || schema.type != schema_.type))
      throw Error("the columns of the result have changed");
    if (!has_rows_) writer_.emplace(schema_ = schema, options_);
  }
  void push(Rows rows) override {
    call_.check_interrupt();
    if (rows.count == 0) return;
    has_rows_ = true;
    writer_.value().add(rows);
  }

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] arrow::Data finish(const arrow::Fields& sources) const {
    return writer_.value().finish(sources);
  }

 private:
  const TableCall& call_;
  arrow::ColumnWriter::Options options_;
  Schema schema_;
  std::optional<arrow::ColumnWriter> writer_;
  bool has_rows_ = false;
};

// A pivot names its columns KEY.NAME.
arrow::Fields pivoted(const arrow::Fields& sources, const Schema& result) {
  const auto source_of = [](const std::vector<arrow::Field>& fields, const std::string& name) {
    const arrow::Field* longest = nullptr;
    for (const arrow::Field& field : fields) {
      if (name.ends_with("." + field.name) &&
          (longest == nullptr || field.name.size() > longest->name.size()))
        longest = &field;
    }
    return longest != nullptr ? *longest : arrow::Field();
  };
  arrow::Fields fields{{}, {}, sources.time};
  for (const std::string& name : result.names) fields.values.push_back(source_of(sources.values, name));
  for (const SideColumn& side : result.side) {
    if (side.type != ColumnType::time) fields.carried.push_back(source_of(sources.carried, side.name));
  }
  return fields;
}

// Runs the operation `Verb` on one table.
template <class Verb>
class TableJob final : private Caller {
 public:
  TableJob(const char* name, const OptionTexts& options, TableInput input, const TableCall& call)
      : call_(call),
        settings_(hand_out_options(options, name, properties(), {}, {&input, 1})),
        input_(std::move(input)) {}

  Verb& operation() { return operation_; }

  arrow::Data run() {
    const Settings& settings = settings_.job;
    operation_.check(settings);
    const std::optional<ReadHint> hint = operation_.hint();
    OpenTable table(std::move(input_), settings_.inputs[0], "", {hint.value_or(ReadHint::table)},
                    call_.reporter);
    return with_source(table.name(), [&] {
      const Schema& input = table.schema();
      if (!input.passthrough.empty())
        table.reporter().warn(Code::left_out,
                              "a table holds only the vertices of a mesh, so these are left out: {}",
                              input.passthrough);
      const RowCost cost = operation_.prepare(settings, input, table.reporter()).value_or(RowCost{});
      std::unique_ptr<Backend> backend = choose_backend(settings, cost, table.expected_rows());
      TableSink sink(call_, hint ? 0 : table.expected_rows(), backend->threads());
      feed(table, std::move(backend), sink);
      const bool pivots = settings.has("pivot") && settings.flag("pivot");
      return sink.finish(pivots ? pivoted(table.fields(), sink.schema()) : table.fields());
    });
  }

 private:
  static std::vector<Property> properties() {
    std::vector<Property> all = Verb::properties();
    std::ranges::move(common_properties(), std::back_inserter(all));
    return all;
  }

  [[nodiscard]] Settings current_settings() const override { return settings_.job; }

  void feed(OpenTable& table, std::unique_ptr<Backend> backend, TableSink& sink) {
    const Settings& settings = settings_.job;
    const Runner::Options options{.most_in_flight = static_cast<size_t>(settings.integer("in-flight")),
                                  .device = static_cast<int>(settings.integer("device"))};
    JobQueue jobs;
    Runner runner(
        std::move(backend), jobs, sink, table.reporter(), table.schema(), options,
        [&](const StreamContext& context) { return operation_.start(settings, table.schema(), context); });
    try {
      while (const std::optional<Rows> rows = table.next()) {
        call_.check_interrupt();
        runner.feed(*rows);
      }
      runner.finish();
      runner.stream().report();
    } catch (...) {
      jobs.clear();
      throw;
    }
  }

  const TableCall& call_;
  TableSettings settings_;
  TableInput input_;
  Verb operation_{*this};
};

// Every input is read to its end, for its warnings and its span.
void feed_aligner(Aligner& aligner, std::deque<OpenTable>& tables, const TableCall& call) {
  std::vector<bool> has_ended(tables.size());
  for (bool has_fed = true; std::exchange(has_fed, false);) {
    for (size_t i = 0; i < tables.size(); ++i) {
      if (has_ended[i] || !aligner.wants(i)) continue;
      call.check_interrupt();
      const std::optional<Rows> rows = tables[i].next();
      rows ? aligner.feed(i, *rows, 0) : aligner.end(i);
      has_ended[i] = !rows;
      has_fed = true;
    }
  }
  if (!aligner.is_over()) throw std::logic_error("align stopped before the end of its inputs");
}

// Gives the inputs the offsets that `offset-from` asks for. A file is read twice, and a frame or pipe is
// held.
void find_offsets(const TableSettings& settings, std::deque<OpenTable>& tables,
                  std::span<InputDescription> described, const TableCall& call) {
  std::vector<OffsetFinder::Input> asked;
  for (size_t i = 0; i < tables.size(); ++i) {
    const Settings& own = settings.inputs[i].own;
    const std::string& columns = (own.text(kOffsetFrom).empty() ? settings.job : own).text(kOffsetFrom);
    if (!columns.empty()) asked.push_back({i, tables[i].name(), columns, own.text("time-offset")});
  }
  if (asked.empty()) return;
  OffsetFinder finder(settings.job, asked.size(), call.check_interrupt);
  for (const OffsetFinder::Input& input : asked) {
    const TableSettings::Input& own = settings.inputs[input.place];
    if (std::error_code ignored; own.format != nullptr && !std::filesystem::is_fifo(input.name, ignored)) {
      finder.read_file(input, *own.format, own.read);
      continue;
    }
    const std::deque<Rows>& all = tables[input.place].read_ahead();
    finder.read(input, tables[input.place].schema(), [&all, next = all.begin()]() mutable {
      return next == all.end() ? std::nullopt : std::optional(*next++);
    });
  }
  for (const OffsetFinder::Found& found : finder.find(call.reporter)) {
    described[found.place].time_offset = parse_signed_duration(found.time_offset, kOffsetFrom);
    call.reporter.summarize(found.summary);
  }
}

arrow::Fields joined_fields(const std::deque<OpenTable>& tables) {
  arrow::Fields joined{{}, {}, tables.front().fields().time};
  size_t columns = 0;
  for (const OpenTable& table : tables) {
    const arrow::Fields& own = table.fields();
    if (!own.values.empty()) joined.values.resize(columns);
    joined.values.insert(joined.values.end(), own.values.begin(), own.values.end());
    joined.carried.insert(joined.carried.end(), own.carried.begin(), own.carried.end());
    columns += joined_columns(table.schema());
  }
  return joined;
}

}  // namespace

arrow::Data read_table(std::vector<TableInput> inputs, const TableCall& call) {
  return TableJob<ConvertOperation>("read", call.options, std::move(inputs[0]), call).run();
}

arrow::Data resample_table(std::vector<TableInput> inputs, const TableCall& call) {
  OptionTexts options = call.options;
  TableInput* like = inputs.size() > 1 ? &inputs[1] : nullptr;
  if (like != nullptr && !options.emplace("like", like->stream ? "like" : like->path).second)
    throw UsageError("`like` is given twice");
  if (std::ranges::none_of(std::array{"rate", "every", "like", "ratio"},
                           [&](const char* name) { return options.contains(name); }))
    throw UsageError("resample needs `rate`, `every`, `like` or `ratio`");
  if (options.contains("select") && options.contains("by"))
    options["select"] = select_with_key(options["select"], options["by"]);
  TableJob<ResampleOperation> job("resample", options, std::move(inputs[0]), call);
  if (like == nullptr || !like->stream) return job.run();
  job.operation().set_like([&](const Schema& input, Reporter& reporter, const TakeRows& take) {
    TableSettings::Input settings{nullptr, Settings(arrow::read_properties()), Settings({})};
    share_time_flags(input, settings.read);
    OpenTable table(std::move(*like), settings, "like", {ReadHint::resample, given_time_unit(input)},
                    reporter);
    warn_of_other_times(input, table.schema(), table.reporter());
    while (std::optional<Rows> rows = table.next()) take(table.schema(), std::move(*rows));
  });
  return job.run();
}

arrow::Data align_tables(std::vector<TableInput> inputs, const TableCall& call) {
  const std::string too_few = "align needs two or more tables; for one, use resample";
  if (inputs.empty()) throw UsageError("{}", too_few);
  std::vector<Property> properties = align_properties();
  std::vector<Property> own_properties = align_input_properties();
  properties.push_back(own_properties.emplace_back(offset_from_property()));
  const TableSettings settings = hand_out_to_streams(call.options, properties, own_properties, inputs);
  if (inputs.size() < 2) throw UsageError("{}", too_few);
  parse_align_options(settings.job);
  std::deque<OpenTable> tables;
  std::vector<InputDescription> described;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TableSettings::Input& own = settings.inputs[i];
    check_align_input(own.own);
    const std::string file = inputs[i].path;
    const OpenTable& table = tables.emplace_back(std::move(inputs[i]), own, fmt::format("input {}", i + 1),
                                                 ReadOptions{ReadHint::resample}, call.reporter);
    described.push_back(
        describe_align_input(settings.job, own.own, table.schema(), file, i + 1, call.reporter));
  }
  find_offsets(settings, tables, described, call);
  warn_of_align_inputs(described, call.reporter);
  AlignOptions options = fit_align_options(settings.job, described, false);
  options.resample.output_type =
      sample_type_named(settings.job.text("output-type")).value_or(joined_schema(described).type);

  const std::unique_ptr<Backend> backend = choose_backend(settings.job, {}, std::nullopt);
  const Target& target = options.resample.target;
  TableSink sink(call, target.rate || target.calendar ? 0 : tables.front().expected_rows(),
                 backend->threads());
  DirectOutput output(*backend, sink);
  Aligner aligner({output, call.reporter}, std::move(described), std::move(options), 0);
  feed_aligner(aligner, tables, call);
  aligner.report();
  return sink.finish(joined_fields(tables));
}

}  // namespace sig
