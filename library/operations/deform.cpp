#include "library/operations/deform.h"

#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/base/log.h"
#include "kernels/deform/deformer.h"

namespace sig {
namespace {

// Returns the number of rows in the file.
int64_t find_places(const std::string& path, NodePlaces& places, Reporter& reporter) {
  int64_t count = 0;
  scan_table(path, ReadHint::points, reporter, [&](const Schema& schema, const Rows& rows) {
    places.take(schema, point_columns(schema), rows, count);
    count += rows.count;
  });
  return count;
}

// Loads the node table. Its `graph` stays null if the nodes are rows of the input.
std::shared_ptr<const NodeTable> load_nodes(const Settings& settings, const NodeTable* earlier,
                                            Reporter& reporter) {
  const std::string& points = settings.text("points");
  auto table = std::make_shared<NodeTable>();
  table->path = settings.text("graph");
  table->neighbours = static_cast<int>(settings.integer("neighbours"));
  table->prefers_rows = !points.empty();
  scan_table(table->path, ReadHint::points, reporter,
             [&](const Schema& schema, const Rows& rows) { table->add(schema, rows); });
  table->check_count();
  const Graph* earlier_graph = earlier != nullptr ? earlier->graph.get() : nullptr;
  if (table->rows.empty()) {
    if (!points.empty())
      reporter.warn(Code::left_out, "`points` is not used, since {} has no column named point", table->path);
    table->graph = make_graph(table->motions, table->neighbours, earlier_graph);
  } else if (!points.empty()) {
    NodePlaces places(*table);
    const int64_t count = find_places(points, places, reporter);
    table->graph = places.graph_of(*table, points, count, earlier_graph);
  }
  return table;
}

// Reads the nodes' points from the input file. The result is incomplete if there is no readable file.
// Warnings are dropped, since the stream's own reader reports them.
NodePlaces read_ahead(const std::optional<std::string>& path, const NodeTable& table) {
  NodePlaces places(table);
  if (!path) return places;
  try {
    HeldWarnings ignored;
    find_places(*path, places, ignored);
  } catch (const Error& error) {
    log_debug("not reading ahead: {}", error.what());
    return NodePlaces(table);
  }
  return places;
}

}  // namespace

std::vector<Property> DeformOperation::properties() {
  std::vector<Property> all = {
      Property::text("graph", "The table of nodes: x, y, z (or point), r00 to r22, tx, ty, tz"),
      Property::text("points", "The file whose rows the graph's column point counts; by default the input"),
      Property::integer("neighbours", "How many of the nearest nodes move a point", 3, 1,
                        kMostNeighbours - 1),
  };
  for (Property& property : all) property.changes_while_playing = true;
  return all;
}

void DeformOperation::forget_graph() {
  const std::scoped_lock lock(load_mutex_, news_mutex_);
  loaded_.reset();
  news_ = {};
}

void DeformOperation::check(const Settings& settings) const {
  if (settings.text("graph").empty()) throw UsageError("deform needs `graph`, the table of nodes");
}

std::optional<RowCost> DeformOperation::prepare(const Settings& /*settings*/, const Schema& input,
                                                Reporter& reporter) {
  take_news(reporter);
  HeldWarnings held;
  {
    // The settings are read under the lock, so that no change falls between this and reload().
    const std::lock_guard lock(load_mutex_);
    if (!loaded_) loaded_ = load_nodes(caller().current_settings(), nullptr, held);
    first_ = loaded_;
  }
  for (const Diagnostic& warning : held.warnings) reporter.report(warning);
  return deform_cost(input, first_->neighbours);
}

std::unique_ptr<Stream> DeformOperation::make_stream(const Settings& /*settings*/, const Schema& input,
                                                     const StreamContext& context) {
  DeformOptions options;
  options.table = std::move(first_);
  options.output_type = caller().output_type(input.type);
  options.next_table = [this, &reporter = context.reporter] { return take_news(reporter); };
  options.read_ahead = [this](const NodeTable& table) { return read_ahead(caller().input_file(), table); };
  return std::make_unique<Deformer>(context, input, std::move(options));
}

void DeformOperation::reload() {
  const std::lock_guard lock(load_mutex_);
  if (!loaded_) return;
  HeldWarnings held;
  std::shared_ptr<const NodeTable> table;
  try {
    const Settings now = caller().current_settings();
    check(now);
    loaded_ = table = load_nodes(now, loaded_.get(), held);
  } catch (const Error& error) {
    held = {};
    held.warn(Code::left_out, "the graph is not replaced: {}", error.diagnostic().whole());
  }
  const std::lock_guard news_lock(news_mutex_);
  // Replaces unreported warnings, which may come from a state between two property changes.
  news_ = {table ? table : news_.table, std::move(held.warnings)};
}

std::shared_ptr<const NodeTable> DeformOperation::take_news(Reporter& reporter) {
  std::unique_lock lock(news_mutex_);
  const News news = std::exchange(news_, {});
  lock.unlock();
  for (const Diagnostic& warning : news.warnings) reporter.report(warning);
  return news.table;
}

}  // namespace sig
