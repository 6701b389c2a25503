#pragma once

#include "kernels/knn/match_options.h"
#include "kernels/run/bad_rows.h"
#include "kernels/run/output_stage.h"

namespace sig {

// The rows that queries are matched with.
class ReferenceRows {
 public:
  // `input` is the schema of the queries.
  ReferenceRows(std::string path, const Schema& input, const MatchOptions& options);

  // Appends reference rows. The caller adds the file's name to any Error.
  void add(const Schema& schema, const Rows& rows);
  // Builds the index. Call once, after all rows have been added.
  void build(Reporter& reporter);

  [[nodiscard]] RowCost cost() const;

 private:
  friend class KnnStream;

  std::string path_;
  MatchOptions options_;
  std::vector<int64_t> input_columns_;
  std::vector<std::string> input_names_;
  bool has_other_order_ = false;
  Scalar scalar_ = Scalar::f64;
  std::vector<Bytes> pieces_;
  int64_t rows_ = 0;
  std::shared_ptr<const NeighbourIndex> index_;
};

// Outputs the indices and distances of each input row's k nearest reference rows.
class KnnStream : public Stream {
 public:
  KnnStream(const StreamContext& context, const Schema& input, ReferenceRows reference,
            SampleType output_type);

  void feed(const Rows& rows) override;
  void report() override;
  void warn_so_far() override {
    if (bad_rows_) bad_rows_->warn(reporter_, false);
  }

 private:
  struct Queries {
    Scalar scalar;
    Bytes values;
  };
  // Totals over the finished jobs, for the summary.
  struct Counts {
    uint64_t unanswered = 0;
    uint64_t matches = 0;
  };

  void check_type(SampleType type) const;
  [[nodiscard]] Queries queries_of(const Rows& rows);
  // Applies the ratio test to a job's output in `rows.values`, and converts it to the output type.
  Rows complete(Rows rows);

  Output& output_;
  Reporter& reporter_;
  Schema input_;
  ReferenceRows reference_;
  const NeighbourIndex& index_;
  OutputStage output_stage_;
  Counts counts_;
  std::optional<BadRows> bad_rows_;  // When live.
};

}  // namespace sig
