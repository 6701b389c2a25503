#pragma once

#include "kernels/base/incidents.h"
#include "kernels/run/output_stage.h"
#include "kernels/series/key_split.h"
#include "kernels/series/spool.h"

namespace sig {

// Puts the results of all groups into one table. That has the input's columns or, with `pivot`, a set of
// columns for each group. Results wait in a Spool until they are released.
class GroupJoin {
 public:
  // The references must outlive this. The groups' results have `type`.
  GroupJoin(const StreamContext& context, const KeySplit& split, const ResampleOptions& options,
            SampleType type);

  // Adds a group, whose key is in `row` of the table.
  void add_group(const RowRef& row);
  [[nodiscard]] const std::string& label(size_t group) const { return groups_[group].label; }
  // Adds results, which have `schema`.
  void add(size_t group, const Schema& schema, const Rows& rows);
  // The time of the group's latest result, in ticks.
  [[nodiscard]] int64_t latest(size_t group) const { return groups_[group].latest; }

  // Outputs the results up to `time`, in order of time and then of group.
  void release_to(int64_t time);
  // Outputs all results of one group. Not for `pivot`.
  void release_group(size_t group);
  // Call after releasing. With `must_announce`, the output's schema is set even if there are no rows.
  void send(bool must_announce);
  // Lets results go back in time, for a new signal.
  void restart() { released_.reset(); }

  void report(bool is_end);

 private:
  struct Group {
    std::string label;
    std::vector<std::string> key_texts;                   // For each column of the key, if it is text,
    std::vector<std::pair<double, int16_t>> key_numbers;  // or else its value and residual.
    std::optional<int64_t> head;  // The time of its first waiting result, once that has been read.
    int64_t latest = INT64_MIN;
  };

  [[nodiscard]] Schema long_schema() const;
  [[nodiscard]] Schema wide_schema() const;
  void announce();
  std::optional<int64_t> head_of(size_t group);
  void open_row(int64_t time);
  // Moves the group's first waiting result into the open row.
  void fill_row(size_t group);
  void close_row();

  Reporter& reporter_;
  const KeySplit& split_;
  const ResampleOptions& options_;
  SampleType type_;
  OutputStage output_stage_;
  std::vector<Group> groups_;
  Spool spool_;
  std::optional<std::vector<ColumnType>> result_types_;  // Those of the first group with results,
  size_t typed_group_ = SIZE_MAX;                        // which is this one.
  std::optional<Schema> output_;
  size_t announced_groups_ = 0;
  std::optional<int64_t> released_;  // With `pivot`, the time of the last row.
  Incidents late_;

  // The rows that have not been sent.
  std::vector<int64_t> times_;
  std::vector<int32_t> offsets_;  // For a calendar.
  std::vector<double> values_;
  std::vector<int16_t> residuals_;
  TextCells texts_;
  size_t text_bytes_ = 0;
  std::vector<std::string> row_texts_;  // Of the open row.
  std::vector<std::byte> record_;
  int64_t sent_ = 0;
};

}  // namespace sig
