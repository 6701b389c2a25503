#pragma once

#include "kernels/deform/node_table.h"
#include "kernels/run/output_stage.h"
#include "kernels/run/row_cost.h"

namespace sig {

struct DeformOptions {
  std::shared_ptr<const NodeTable> table;
  SampleType output_type;
  // Asked before each buffer. Null keeps the graph.
  std::function<std::shared_ptr<const NodeTable>()> next_table = [] { return nullptr; };
  // Looks the rows of a table up in the input's file, if there is one. What it finds is checked as rows pass.
  std::function<NodePlaces(const NodeTable&)> read_ahead;

  // Bytes of input that may wait for the rows of nodes, before reading ahead and in all.
  size_t usual_held = 64 << 20;
  size_t most_held = 256 << 20;
};

RowCost deform_cost(const Schema& input, int neighbours);

// Moves points by a graph. Where its nodes are rows of the input, rows wait until the last of those has come.
class Deformer : public Stream {
 public:
  Deformer(const StreamContext& context, const Schema& input, DeformOptions options);

  void feed(const Rows& rows) override;
  void finish() override;
  void reset() override;
  void report() override;

 private:
  // Changes nothing if it throws.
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

  std::shared_ptr<const Graph> graph_;  // An earlier one, or none, while it waits.
  bool waits_ = false;
  NodePlaces places_;
  bool has_read_ahead_ = false;
  std::vector<Rows> held_;
  size_t held_bytes_ = 0;
  int64_t first_held_ = 0;  // The input's row, also when none is held.
  int64_t next_row_ = 0;
  bool was_reset_ = false;
  uint64_t replacements_ = 0;
};

}  // namespace sig
