#pragma once

#include <deque>

#include "kernels/resample/angle_unwrapper.h"
#include "kernels/resample/bin_texts.h"
#include "kernels/resample/interpolator.h"
#include "kernels/resample/pending_columns.h"
#include "kernels/run/output_stage.h"

namespace sig {

// Joins the interpolated columns with the binned and filtered ones, and delivers the rows in order.
class ColumnJoin {
 public:
  ColumnJoin(const Schema& input, const OutputTimes& output_times, bool drops_missing,
             OutputStage& output_stage)
      : input_(input),
        output_times_(output_times),
        drops_missing_(drops_missing),
        output_stage_(output_stage) {}

  void add_pending_columns(PendingColumns& pending) { pending_columns_.push_back(&pending); }
  void set_bin_texts(BinTexts& texts) { bin_texts_ = &texts; }
  void set_angles(const AngleUnwrapper& angles) { angles_ = &angles; }
  // These channels become missing in a row where all the others are.
  void set_codes(std::vector<int32_t> channels) { codes_ = std::move(channels); }

  void add(Piece piece);
  // Queues the rows [first, end), which lie outside the signal. Each gets the cells of `text`, if any.
  void add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text);
  // Delivers the rows that all pending columns have reached. Unless `is_forced`, it stops at a full output.
  void release(bool is_forced = false);
  void clear() { waiting_.clear(); }

  [[nodiscard]] int64_t first_waiting() const {
    return waiting_.empty() ? INT64_MAX : waiting_.front().piece.rows.offset;
  }
  [[nodiscard]] bool has_delivered() const { return has_delivered_; }

 private:
  struct Waiting {
    Piece piece;
    bool is_outside;
  };

  // Delivers one job's worth of rows outside the signal, and returns the row after them.
  int64_t deliver_outside(const Rows& rows, int64_t end);
  void deliver(Piece piece);

  const Schema& input_;
  const OutputTimes& output_times_;
  std::vector<PendingColumns*> pending_columns_;
  BinTexts* bin_texts_ = nullptr;
  const AngleUnwrapper* angles_ = nullptr;
  std::vector<int32_t> codes_;
  bool drops_missing_;
  OutputStage& output_stage_;
  std::deque<Waiting> waiting_;
  bool has_delivered_ = false;
};

}  // namespace sig
