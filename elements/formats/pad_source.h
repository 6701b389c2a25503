#pragma once

#include <gst/gst.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "formats/io/reader.h"

namespace sig {

// A ByteSource on a sink pad, in pull or push mode. Reads throw Stopped when the pad flushes or stops.
class PadSource : public ByteSource {
 public:
  // The bytes pushed so far, and the timing of their arrival. A piece is one buffer.
  struct Peek {
    std::deque<Bytes> pieces;
    size_t size = 0;
    double seconds = 0;        // Since the first piece.
    double longest_pause = 0;  // In seconds. The present pause counts too.
    bool has_ended = false;
    bool was_interrupted = false;
  };

  // In running time.
  struct Times {
    int64_t start;
    std::optional<int64_t> end = {};
  };

  explicit PadSource(GstPad* pad) : pad_(pad) {}

  size_t read(std::span<std::byte> into) override;
  [[nodiscard]] std::optional<int64_t> size() const override { return size_; }
  void seek(int64_t position) override { position_ = position; }
  [[nodiscard]] bool is_live() const override { return live_; }
  [[nodiscard]] Link link() const override { return link_; }
  void read_by_piece() override { by_piece_ = true; }
  [[nodiscard]] LivePiece last_piece() const override { return last_piece_; }
  [[nodiscard]] bool is_between_pieces() const override { return position_ == last_piece_.end; }
  LivePiece wait_for_piece(int64_t number, std::chrono::milliseconds patience) override;
  [[nodiscard]] bool was_cut_off() const override { return interrupted_ || link_ == Link::device; }

  // For the reading thread, before it reads. Waits until upstream runs, and so can answer queries.
  void open();
  // Before any read: waits for `size` bytes or the end, but only until `seconds` after the first piece.
  Peek peek(size_t size, double seconds);
  // Whether the last byte has been pushed.
  bool has_ended();
  void set_live(bool live, Link link);
  // Whether the first buffer has a PTS.
  [[nodiscard]] bool has_pts() const { return has_pts_; }
  // The running time at which the most recently read bytes were captured, or else arrived. Nothing in pull
  // mode.
  [[nodiscard]] std::optional<int64_t> running_time() const { return running_time_; }
  // The source's own times of the bytes read since the last call. If live, of those from the last buffer.
  std::optional<Times> take_times() { return std::exchange(times_read_, std::nullopt); }

  // For the thread that pushes. `add` waits while the queue is full, and returns the flow given to `stop`.
  GstFlowReturn add(Bytes bytes, const std::optional<Times>& captured, int64_t arrived);
  void end(bool interrupted);

  // Thread-safe. stop() wakes the reading and the pushing thread, and stays in effect until restart().
  void stop(GstFlowReturn flow);
  void restart();
  [[nodiscard]] int64_t position() const { return position_; }

 private:
  struct Queued {
    Bytes unread;
    LivePiece piece;
    int64_t running_time;
    std::optional<int64_t> duration;
  };

  // Both return 0 only at the end.
  size_t pull(std::span<std::byte> into);
  size_t take(std::span<std::byte> into);
  void note_read(const Queued& queued, size_t count);
  void wait_for_bytes(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] bool is_full() const;

  GstPad* pad_;
  bool pulls_ = false;
  bool peer_fills_ = false;
  bool live_ = false;
  Link link_ = Link::stream;
  bool by_piece_ = false;
  LivePiece last_piece_;
  std::optional<int64_t> running_time_;
  bool has_pts_ = false;
  std::optional<Times> times_read_;
  std::atomic<bool> interrupted_ = false;
  std::optional<int64_t> size_;
  std::atomic<int64_t> position_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Queued> queue_;
  LivePiece newest_;
  size_t queued_bytes_ = 0;
  size_t peeked_bytes_ = 0;  // The size that peek() waits for. It overrides the queue's limit.
  bool ended_ = false;
  int64_t end_time_ = 0;  // By arrival_time().
  GstFlowReturn flow_ = GST_FLOW_FLUSHING;
};

}  // namespace sig
