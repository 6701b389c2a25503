#pragma once

#include <atomic>
#include <utility>
#include <vector>

#include "kernels/base/rows.h"

namespace sig {

// Lets a resampler work on audio that plays in reverse. Upstream then sends chunks from last to first, and a
// chunk is one or more buffers that run forwards. This turns the chunks into one signal whose time is
// mirrored, so that the filter runs across their borders, and turns the results back.
class AudioReverser {
 public:
  explicit AudioReverser(const Rational& rate) : rate_(rate) {}

  [[nodiscard]] bool has_chunk() const { return !chunk_.empty(); }
  // Whether `rows` belong to the chunk so far. If not, take() that chunk before they are added.
  [[nodiscard]] bool continues_chunk(const Rows& rows, bool is_discont) const;
  void add(Rows rows, bool is_discont);

  // Whether the chunk fails to end where the signal so far begins. If so, end the signal before take().
  [[nodiscard]] bool jumps() const;
  // Returns the chunk as the next rows of the mirrored signal.
  Rows take();
  void drop_chunk();
  // Ends the signal, and returns whether it had any rows.
  bool end_signal() { return std::exchange(has_signal_, false); }

  // Turns results of `schema` back, and gives them their PTS. They lie at the times that forward playback
  // has. This may run on another thread while the signal lasts.
  [[nodiscard]] Rows restore(const Schema& schema, const Rows& rows) const;

 private:
  Rational rate_;
  std::vector<Rows> chunk_;
  int64_t chunk_rows_ = 0;
  size_t chunk_bytes_ = 0;
  bool is_chunk_discont_ = false;
  bool has_signal_ = false;

  // The signal has the frames from first_frame_ up to end_frame_. Frame n has the PTS n / rate + shift_, and
  // becomes the row mirror_ - n.
  std::atomic<int64_t> first_frame_ = 0;
  int64_t end_frame_ = 0;
  int64_t mirror_ = 0;
  int64_t shift_ = 0;
};

}  // namespace sig
