#include "kernels/deform/deformer.h"

#include "kernels/base/error.h"

namespace sig {
namespace {

Message points_advice() { return Message("give the file of the nodes' points as `points`"); }

// Estimates the memory that holding `rows` takes, including text and overhead.
size_t bytes_of(const Rows& rows) {
  return rows.values.size + rows.times.size + (rows.carried ? 32 * rows.carried->size() : 0) + 512;
}

// A moved cell is no longer the integer that its residual completed. Other columns keep theirs.
Rows without_moved_residuals(Rows rows, const PointColumns& columns) {
  if (rows.residuals.size == 0) return rows;
  const Bytes old = std::exchange(rows.residuals, allocate_bytes(rows.residuals.size));
  std::copy_n(old.data, old.size, rows.residuals.data);
  for (int64_t row = 0; row < rows.count; ++row) {
    const auto residuals = rows.residuals.as<int16_t>().subspan(row * columns.count);
    for (int axis = 0; axis < 3; ++axis) {
      residuals[columns.point[axis]] = 0;
      if (columns.has_normal()) residuals[columns.normal[axis]] = 0;
    }
  }
  return rows;
}

}  // namespace

RowCost deform_cost(const Schema& input, int neighbours) {
  return {.core_seconds = 25e-9 * (neighbours + 1),
          .bytes = 2 * static_cast<double>(input.row_bytes()),
          .is_f64 = true};
}

Deformer::Deformer(const StreamContext& context, const Schema& input, DeformOptions options)
    : reporter_(context.reporter),
      input_(input),
      options_(std::move(options)),
      columns_(std::make_shared<PointColumns>(point_columns(input))),
      output_stage_(context, input.type, options_.output_type),
      rows_per_job_(rows_per_job(std::max(input.row_bytes(), input.columns * options_.output_type.size()))) {
  adopt(options_.table);
  Schema output = input;
  output.type = options_.output_type;
  for (int axis = 0; axis < 3 && !output.types.empty(); ++axis) {
    output.types[columns_->point[axis]] = ColumnType::number;
    if (columns_->has_normal()) output.types[columns_->normal[axis]] = ColumnType::number;
  }
  output_stage_.set_schema(output);
}

void Deformer::adopt(const std::shared_ptr<const NodeTable>& table) {
  if (columns_->has_normal()) table->check_invertible();
  std::shared_ptr<const Graph> graph = table->graph;
  if (!graph) {
    NodePlaces places(*table, &places_);
    int64_t first = first_held_;
    for (const Rows& rows : held_)
      places.take(input_, *columns_, rows, std::exchange(first, first + rows.count));
    if (const auto node = places.first_unknown(*table, next_row_)) {
      throw Error(in_source(table->path, table->lines[*node]), "point {} of the input has gone by; {}",
                  table->rows[*node], points_advice());
    }
    if (places.is_complete()) graph = places.graph_of(*table, "the input", next_row_, graph_.get());
    places_ = std::move(places);
  }
  waits_ = !graph;
  if (graph) graph_ = graph;
  options_.table = table;
}

void Deformer::replace_graph() {
  const auto table = options_.next_table();
  if (!table) return;
  try {
    adopt(table);
    ++replacements_;
  } catch (const Error& error) {
    reporter_.warn(Code::left_out, "the graph is not replaced: {}", error.diagnostic().whole());
  }
}

void Deformer::feed(const Rows& rows) {
  // After a seek, the row number comes from the buffer's offset.
  if (std::exchange(was_reset_, false)) first_held_ = next_row_ = rows.offset;
  replace_graph();
  const bool agrees = places_.take(input_, *columns_, rows, next_row_);
  if (has_read_ahead_ && !agrees) {
    throw Error("the nodes' rows were read ahead in the file, but differ from those that came; {}",
                points_advice());
  }
  next_row_ += rows.count;
  held_.push_back(rows);
  held_bytes_ += bytes_of(rows);
  if (waits_ && !places_.is_complete() && held_bytes_ > options_.usual_held) read_ahead();
  if (!waits_ || places_.is_complete()) return release();
  if (held_bytes_ > options_.most_held) {
    throw Error("the rows that wait for the last node of {} are past the limit of {} MiB; {}",
                options_.table->path, options_.most_held >> 20, points_advice());
  }
}

// The file is read with default options and bypasses upstream elements, so its rows may differ.
void Deformer::read_ahead() {
  const auto read = std::exchange(options_.read_ahead, nullptr);
  if (!read) return;
  NodePlaces found = read(*options_.table);
  if (!found.is_complete() || !found.agrees_with(places_)) return;
  places_ = std::move(found);
  has_read_ahead_ = true;
}

void Deformer::release() {
  if (waits_) graph_ = places_.graph_of(*options_.table, "the input", next_row_, graph_.get());
  waits_ = false;
  held_bytes_ = 0;
  first_held_ = next_row_;
  for (Rows& rows : std::exchange(held_, {})) submit(std::exchange(rows, {}));
}

void Deformer::submit(const Rows& rows) {
  for (int64_t first = 0; first < rows.count; first += rows_per_job_) {
    const Rows part = slice(input_, rows, first, std::min(rows_per_job_, rows.count - first));
    output_stage_.submit(DeformTask{graph_, columns_, part.count}, {Bytes{}, part.values},
                         without_moved_residuals(part, *columns_));
  }
}

void Deformer::finish() {
  if (!held_.empty()) release();
  const NodeTable& table = *options_.table;
  if (has_read_ahead_ && !table.graph && !was_reset_ && std::ranges::max(table.rows) >= next_row_) {
    reporter_.warn(
        Code::left_missing,
        "the input ended before the row of the last node of {}, which was read ahead in the file; {}",
        table.path, points_advice());
  }
}

void Deformer::reset() {
  held_.clear();
  held_bytes_ = 0;
  was_reset_ = true;
}

void Deformer::report() {
  // New caps end a stream with no finish(), and its rows must not vanish.
  if (!held_.empty()) release();
  output_stage_.report();
  const NodeTable& table = *options_.table;
  const auto name = [&](int axis) {
    const int column = columns_->point[axis];
    return input_.names.empty() ? std::to_string(column + 1) : input_.names[column];
  };
  reporter_.summarize(fmt::format("points in columns {}, {}, {}{}", name(0), name(1), name(2),
                                  columns_->has_normal() ? " with normals" : ""));
  reporter_.summarize(fmt::format("the nearest {} of {} by {}", table.neighbours,
                                  counted(table.motions.size(), "node", "nodes"),
                                  graph_ && graph_->search->grid.side[0] > 0 ? "grid" : "k-d tree"));
  if (const uint64_t count = std::exchange(replacements_, 0); count > 0)
    reporter_.summarize(fmt::format("graph replaced {}", counted(count, "time", "times")));
}

}  // namespace sig
