#pragma once

#include <deque>

#include "kernels/stream/delivery.h"
#include "kernels/stream/interpolator.h"
#include "kernels/stream/overlay.h"

namespace sig {

// Makes output rows, in order, of their interpolated columns and of those that wait in overlays.
class Assembler {
 public:
  Assembler(const Format& input, const Timetable& timetable, bool drops_missing, Delivery& delivery)
      : input_(input), timetable_(timetable), drops_missing_(drops_missing), delivery_(delivery) {}

  void add_overlay(Overlay& overlay) { overlays_.push_back(&overlay); }

  // Whether results pass through the host, which makes them f64 on their way.
  [[nodiscard]] static bool uses_host(bool has_overlays, bool drops_missing) {
    return has_overlays || drops_missing;
  }

  void add(Piece piece);
  // Rows `first` to `end` lie outside the signal. Each gets the carried cells of `text`, which may be null.
  void add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text);
  // Delivers the rows that every overlay has settled, while there is room or else with `is_forced`.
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

  // Delivers one job of them, and returns the row after it.
  int64_t deliver_outside(const Rows& rows, int64_t end);
  void deliver(Piece piece);

  const Format& input_;
  const Timetable& timetable_;
  std::vector<Overlay*> overlays_;
  bool drops_missing_;
  Delivery& delivery_;
  std::deque<Waiting> waiting_;
  bool has_delivered_ = false;
};

}  // namespace sig
