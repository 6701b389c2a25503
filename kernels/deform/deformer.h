#pragma once

#include "kernels/deform/node_table.h"
#include "kernels/run/output_stage.h"
#include "kernels/run/row_cost.h"

namespace sig {

struct DeformOptions {
  std::shared_ptr<const NodeTable> table;
  SampleType output_type;
  // Called before each buffer. Returns a replacement graph, or null to keep the current one.
  std::function<std::shared_ptr<const NodeTable>()> next_table = [] { return nullptr; };
  // Reads the nodes' points from the input file, if any. They are checked against the rows that arrive.
  std::function<NodePlaces(const NodeTable&)> read_ahead;

  // Limits on the bytes held while waiting for nodes: `usual_held` triggers read_ahead, `most_held` throws.
  size_t usual_held = 64 << 20;
  size_t most_held = 256 << 20;
};

RowCost deform_cost(const Schema& input, int neighbours);

// Warps points by a deformation graph. If its nodes are rows of the input, all rows wait for the last node.
class Deformer : public Stream {
 public:
  Deformer(const StreamContext& context, const Schema& input, DeformOptions options);

  void feed(const Rows& rows) override;
  void finish() override;
  void reset() override;
  void report() override;

 private:
  // Switches to the graph of `table`. Changes nothing if it throws.
  void adopt(const std::shared_ptr<const NodeTable>& table);
  void replace_graph();
  void read_ahead();
  void release();
  void submit(const Rows& rows);

  Reporter& reporter_;
  Schema input_;
  DeformOptions options_;
  std::shared_ptr<const PointColumns> columns_;
  OutputStage output_stage_;
  int64_t rows_per_job_;

  std::shared_ptr<const Graph> graph_;  // While waits_ is true, the previous graph or null.
  bool waits_ = false;
  NodePlaces places_;
  bool has_read_ahead_ = false;
  std::vector<Rows> held_;
  size_t held_bytes_ = 0;
  int64_t first_held_ = 0;  // The row number of the first held row, or of the next row if none is held.
  int64_t next_row_ = 0;
  bool was_reset_ = false;
  uint64_t replacements_ = 0;
};

}  // namespace sig
