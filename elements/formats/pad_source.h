#pragma once

#include <gst/gst.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "formats/io/reader.h"

namespace sig {

// The bytes that come in by a sink pad, pulled or pushed. Reading throws Stopped when the pad says to stop.
class PadSource : public ByteSource {
 public:
  // The bytes that have been pushed so far, and how they came.
  struct Peek {
    std::deque<Bytes> pieces;
    size_t size = 0;
    double seconds = 0;        // Since the first piece.
    double longest_pause = 0;  // In seconds. The present pause counts too.
    bool has_ended = false;
    bool was_interrupted = false;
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
  // The pipeline's running time when the last bytes that were read came. Nothing for bytes that are pulled.
  [[nodiscard]] std::optional<int64_t> running_time() const { return running_time_; }

  // For the thread that pushes. `add` waits while the queue is full, and returns the flow given to `stop`.
  GstFlowReturn add(Bytes bytes, int64_t running_time);
  void end(bool interrupted);

  // For any thread. `stop` wakes both sides, and holds until `restart`.
  void stop(GstFlowReturn flow);
  void restart();
  [[nodiscard]] int64_t position() const { return position_; }

 private:
  struct Queued {
    Bytes unread;
    LivePiece piece;
    int64_t running_time;
  };

  // Both return 0 only at the end.
  size_t pull(std::span<std::byte> into);
  size_t take(std::span<std::byte> into);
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
  std::atomic<bool> interrupted_ = false;
  std::optional<int64_t> size_;
  std::atomic<int64_t> position_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Queued> queue_;
  LivePiece newest_;
  size_t queued_bytes_ = 0;
  size_t peeked_bytes_ = 0;  // What peek() is waiting for. The queue takes that much, whatever its limit.
  bool ended_ = false;
  int64_t end_time_ = 0;  // By arrival_time().
  GstFlowReturn flow_ = GST_FLOW_FLUSHING;
};

}  // namespace sig
