#pragma once

#include "kernels/run/bad_rows.h"
#include "kernels/run/output_stage.h"
#include "kernels/run/row_cost.h"

namespace sig {

struct MatchOptions {
  int k = 1;
  int64_t checks = 0;
  double ratio = 0;  // 0 is no test.
  int threads = 1;   // That build the index; 0 is one for each core.
};

// The rows that queries are matched with.
class ReferenceRows {
 public:
  // `input` is the format of the queries.
  ReferenceRows(std::string path, const Schema& input, const MatchOptions& options);

  // Its errors do not name the file.
  void add(const Schema& schema, const Rows& rows);
  // Once, when all rows have been added.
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

// Gives for each row its nearest rows of a reference.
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
  // What the finished jobs met.
  struct Counts {
    uint64_t unanswered = 0;
    uint64_t matches = 0;
  };

  void check_type(SampleType type) const;
  [[nodiscard]] Queries queries_of(const Rows& rows);
  // `rows` come with the job's output as their values.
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
