// sigdeform warps points by an embedded deformation graph.
//
//   gst-launch-1.0 filesrc location=cloud.ply ! sigplyparse ! sigdeform graph=graph.csv ! sigplyenc !
//   filesink location=bent.ply

#include "elements/sigdeform.h"

#include "elements/core/log.h"
#include "elements/core/upstream.h"
#include "elements/kinds.h"
#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/deform/deformer.h"

namespace sig {
namespace {

// Returns the number of rows in the file.
int64_t find_places(const std::string& path, NodePlaces& places, Reporter& reporter) {
  int64_t count = 0;
  scan_table(path, Purpose::points, reporter, [&](const Format& format, const Rows& rows) {
    places.take(format, point_columns(format), rows, count);
    count += rows.count;
  });
  return count;
}

// It has no graph if its nodes are rows of the input.
std::shared_ptr<const NodeTable> load_nodes(const Settings& settings, const NodeTable* earlier,
                                            Reporter& reporter) {
  const std::string& points = settings.text("points");
  auto table = std::make_shared<NodeTable>();
  table->path = settings.text("graph");
  table->neighbours = static_cast<int>(settings.integer("neighbours"));
  table->prefers_rows = !points.empty();
  scan_table(table->path, Purpose::points, reporter,
             [&](const Format& format, const Rows& rows) { table->add(format, rows); });
  table->check_count();
  const Graph* earlier_graph = earlier != nullptr ? earlier->graph.get() : nullptr;
  if (table->rows.empty()) {
    if (!points.empty())
      reporter.warn(fmt::format("--points is not used, since {} has no column named point", table->path));
    table->graph = make_graph(table->motions, table->neighbours, earlier_graph);
  } else if (!points.empty()) {
    NodePlaces places(*table);
    const int64_t count = find_places(points, places, reporter);
    table->graph = places.graph_of(*table, points, count, earlier_graph);
  }
  return table;
}

// Incomplete unless what feeds `element` is a file that can be read again. The parser gives its warnings.
NodePlaces read_ahead(GstElement* element, const NodeTable& table) {
  NodePlaces places(table);
  const auto path = upstream_name(own(gst_element_get_static_pad(element, "sink")).get());
  if (!path || !g_file_test(path->c_str(), G_FILE_TEST_IS_REGULAR)) return places;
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

// GObject notifies once all properties of one call are set, and also of a value that is the same.
Deform::Deform(GstElement* element, const ElementKind& kind) : Transform(element, kind) {
  void (*const changed)(GObject*, GParamSpec*, gpointer) = [](GObject*, GParamSpec* spec, gpointer data) {
    auto& self = *static_cast<Deform*>(data);
    if ((spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0) self.guarded([&] { self.reload(); });
  };
  g_signal_connect(element, "notify", G_CALLBACK(changed), this);
}

void Deform::start() {
  const std::scoped_lock lock(load_mutex_, news_mutex_);
  loaded_.reset();
  news_ = {};
}

void Deform::check_settings(const Settings& settings) {
  if (settings.text("graph").empty()) throw UsageError("deform needs --graph, the table of nodes");
}

std::optional<RowCost> Deform::prepare(const Settings& /*settings*/, const Format& input) {
  take_news();
  HeldWarnings warnings;
  {
    // The settings are read under the lock, so that no change falls between this and reload().
    const std::lock_guard lock(load_mutex_);
    if (!loaded_) loaded_ = load_nodes(settings(), nullptr, warnings);
    first_ = loaded_;
  }
  for (const std::string& text : warnings.texts) warn(text);
  return deform_cost(input, first_->neighbours);
}

std::unique_ptr<Stream> Deform::make_stream(const Settings& settings, const Format& input,
                                            const StreamContext& context) {
  DeformOptions options;
  options.table = std::move(first_);
  options.output_type = output_type(settings, input);
  options.next_table = [this] { return take_news(); };
  options.read_ahead = [this](const NodeTable& table) { return read_ahead(gst(), table); };
  return std::make_unique<Deformer>(context, input, std::move(options));
}

void Deform::reload() {
  const std::lock_guard lock(load_mutex_);
  if (!loaded_) return;
  HeldWarnings warnings;
  std::shared_ptr<const NodeTable> table;
  try {
    const Settings now = settings();
    check_settings(now);
    loaded_ = table = load_nodes(now, loaded_.get(), warnings);
  } catch (const Error& error) {
    warnings.texts = {fmt::format("the graph is not replaced: {}", error.what())};
  }
  const std::lock_guard news_lock(news_mutex_);
  // What was wrong on the way from one setting to another is of no interest.
  news_ = {table ? table : news_.table, std::move(warnings.texts)};
}

std::shared_ptr<const NodeTable> Deform::take_news() {
  std::unique_lock lock(news_mutex_);
  const News news = std::exchange(news_, {});
  lock.unlock();
  for (const std::string& text : news.warnings) warn(text);
  return news.table;
}

ElementKind sigdeform_kind() {
  ElementKind kind;
  kind.name = "sigdeform";
  kind.title = "Point deformer";
  kind.klass = "Filter/Effect";
  kind.description = "Warps points by an embedded deformation graph";
  kind.properties = {
      Property::text("graph", "The table of nodes: x, y, z (or point), r00 to r22, tx, ty, tz"),
      Property::text("points", "The file whose rows the graph's column point counts; by default the input"),
      Property::integer("neighbours", "How many of the nearest nodes move a point", 3, 1,
                        kMostNeighbours - 1),
  };
  for (Property& property : kind.properties) property.changes_while_playing = true;
  kind.make = make_transform<Deform>;
  return Transform::complete(std::move(kind));
}

}  // namespace sig
