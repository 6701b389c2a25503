#include "elements/formats/pad_source.h"

#include <gst/base/gstbasesrc.h>

#include <algorithm>

#include "elements/core/element.h"
#include "elements/core/handles.h"
#include "formats/io/arrival.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// Enough for upstream to read the next buffer of rows while this one is worked on.
constexpr size_t kMostQueuedBytes = 4 << 20;
// The approximate overhead of a queue entry. The queue thus holds 14 s of single lines at 1 kHz.
constexpr size_t kPlaceBytes = 256;
// gst_pad_pull_range counts in 32 bits.
constexpr size_t kLargestPull = 1 << 30;

// Filters such as identity break the rule that a buffer passed to gst_pad_pull_range is the one returned.
bool peer_fills_buffers(GstPad* pad) {
  const auto peer = own(gst_pad_get_peer(pad));
  const auto element = own(peer ? gst_pad_get_parent_element(peer.get()) : nullptr);
  return element && GST_IS_BASE_SRC(element.get());
}

// Copies a small buffer, because fdsrc allocates a whole block even for a read of one line.
Bytes compacted(Bytes bytes) {
  if (bytes.size >= 4096) return bytes;
  const auto copy = std::make_shared<std::vector<std::byte>>(bytes.data, bytes.data + bytes.size);
  return {copy, copy->data(), copy->size()};
}

}  // namespace

void PadSource::open() {
  GST_OBJECT_LOCK(pad_);
  pulls_ = GST_PAD_MODE(pad_) == GST_PAD_MODE_PULL;
  GST_OBJECT_UNLOCK(pad_);
  peer_fills_ = peer_fills_buffers(pad_);
  position_ = 0;
  size_.reset();
  last_piece_ = {};
  running_time_.reset();
  times_read_.reset();
  has_pts_ = false;
  if (!pulls_) {
    std::unique_lock lock(mutex_);
    wait_for_bytes(lock);
    has_pts_ = !queue_.empty() && queue_.front().piece.pts;
  } else if (gint64 size = -1; gst_pad_peer_query_duration(pad_, GST_FORMAT_BYTES, &size) && size >= 0) {
    size_ = size;
  }
}

PadSource::Peek PadSource::peek(size_t size, double seconds) {
  std::unique_lock lock(mutex_);
  const int64_t start = queue_.empty() ? end_time_ : queue_.front().piece.time;
  const auto seconds_between = [](int64_t from, int64_t to) { return static_cast<double>(to - from) / 1e9; };
  peeked_bytes_ = size;
  changed_.notify_all();
  changed_.wait_for(lock, std::chrono::duration<double>(seconds - seconds_between(start, arrival_time())),
                    [&] { return flow_ != GST_FLOW_OK || ended_ || queued_bytes_ >= size; });
  peeked_bytes_ = 0;
  if (flow_ != GST_FLOW_OK) throw Stopped{flow_};

  const int64_t now = ended_ ? end_time_ : arrival_time();
  Peek peek{{}, queued_bytes_, seconds_between(start, now), 0, ended_, interrupted_};
  int64_t last = start;
  for (const Queued& queued : queue_) {
    peek.pieces.push_back(queued.unread);
    peek.longest_pause = std::max(peek.longest_pause, seconds_between(last, queued.piece.time));
    last = queued.piece.time;
  }
  peek.longest_pause = std::max(peek.longest_pause, seconds_between(last, now));
  return peek;
}

bool PadSource::is_full() const {
  return queued_bytes_ >= peeked_bytes_ && queued_bytes_ + queue_.size() * kPlaceBytes >= kMostQueuedBytes;
}

void PadSource::set_live(bool live, Link link) {
  live_ = live;
  link_ = live && !pulls_ ? link : Link::stream;
  by_piece_ = link_ == Link::datagrams || (live && has_pts_);
}

size_t PadSource::read(std::span<std::byte> into) {
  size_t filled = 0;
  while (filled < into.size()) {
    const size_t count = pulls_ ? pull(into.subspan(filled)) : take(into.subspan(filled));
    filled += count;
    position_ += static_cast<int64_t>(count);
    if (count == 0 || live_) break;
  }
  return filled;
}

size_t PadSource::pull(std::span<std::byte> into) {
  const int64_t left = size_.value_or(INT64_MAX) - position_;
  if (left <= 0) return 0;
  const size_t size = std::min({into.size(), kLargestPull, static_cast<size_t>(left)});
  const auto wrapper =
      own(gst_buffer_new_wrapped_full(GstMemoryFlags{}, into.data(), size, 0, size, nullptr, nullptr));
  GstBuffer* filled = peer_fills_ && size_ ? wrapper.get() : nullptr;
  const GstFlowReturn flow = gst_pad_pull_range(pad_, position_, size, &filled);
  if (flow == GST_FLOW_EOS && size_ && !live_) {
    throw Error("the input stops after {} of the {} bytes that it had at the start", position(), *size_);
  }
  if (flow == GST_FLOW_EOS) return 0;
  if (flow != GST_FLOW_OK) throw Stopped{flow};
  if (filled != wrapper.get()) return gst_buffer_extract(own(filled).get(), 0, into.data(), size);
  // At the end of a file, filesrc fills part of the buffer and leaves its size: only the end offset tells.
  return std::min<guint64>(gst_buffer_get_size(filled), GST_BUFFER_OFFSET_END(filled) - position());
}

void PadSource::wait_for_bytes(std::unique_lock<std::mutex>& lock) {
  changed_.wait(lock, [this] { return flow_ != GST_FLOW_OK || ended_ || !queue_.empty(); });
  if (flow_ != GST_FLOW_OK) throw Stopped{flow_};
}

bool PadSource::has_ended() {
  const std::lock_guard lock(mutex_);
  return ended_;
}

LivePiece PadSource::wait_for_piece(int64_t number, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience,
                    [&] { return flow_ != GST_FLOW_OK || ended_ || newest_.number >= number; });
  return newest_;
}

// A buffer's duration is shared evenly among its bytes.
void PadSource::note_read(const Queued& queued, size_t count) {
  const bool is_new = queued.piece.number != last_piece_.number;
  const LivePiece& piece = last_piece_ = queued.piece;
  const auto time_with = [&](size_t bytes_left) {
    const Int128 passed =
        Int128{queued.duration.value_or(0)} * (piece.size - static_cast<int64_t>(bytes_left));
    return queued.running_time + static_cast<int64_t>((passed + piece.size / 2) / piece.size);
  };
  if (!times_read_ || (live_ && is_new)) {
    running_time_ = std::max(running_time_.value_or(0), time_with(queued.unread.size));
    if (piece.pts) times_read_ = Times{time_with(queued.unread.size)};
  }
  if (queued.duration) last_piece_.pts_read = time_with(queued.unread.size - count);
  if (times_read_) times_read_->end = last_piece_.pts_read;
}

size_t PadSource::take(std::span<std::byte> into) {
  std::unique_lock lock(mutex_);
  wait_for_bytes(lock);
  if (queue_.empty() && interrupted_ && !live_) throw Error("the input was interrupted before its end");
  size_t filled = 0;
  while (filled < into.size() && !queue_.empty()) {
    Bytes& front = queue_.front().unread;
    const size_t count = std::min(front.size, into.size() - filled);
    note_read(queue_.front(), count);
    std::copy_n(front.data, count, into.data() + filled);
    filled += count;
    front = front.slice(count, front.size - count);
    if (front.size == 0) queue_.pop_front();
    if (by_piece_) break;
  }
  queued_bytes_ -= filled;
  changed_.notify_all();
  return filled;
}

GstFlowReturn PadSource::add(Bytes bytes, const std::optional<Times>& captured, int64_t arrived) {
  const int64_t time = arrival_time();
  bytes = compacted(std::move(bytes));
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return flow_ != GST_FLOW_OK || !is_full(); });
  if (flow_ != GST_FLOW_OK || bytes.size == 0) return flow_;
  queued_bytes_ += bytes.size;
  const auto size = static_cast<int64_t>(bytes.size);
  newest_ = {newest_.number + 1, time, size, newest_.end + size};
  if (captured) newest_.pts = captured->start;
  const auto duration =
      captured && captured->end ? std::optional(*captured->end - captured->start) : std::nullopt;
  queue_.push_back({std::move(bytes), newest_, newest_.pts.value_or(arrived), duration});
  lock.unlock();
  changed_.notify_all();
  return GST_FLOW_OK;
}

void PadSource::end(bool interrupted) {
  const std::lock_guard lock(mutex_);
  interrupted_ = interrupted;
  ended_ = true;
  end_time_ = arrival_time();
  changed_.notify_all();
}

void PadSource::stop(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  flow_ = flow;
  queue_.clear();
  queued_bytes_ = 0;
  changed_.notify_all();
}

void PadSource::restart() {
  const std::lock_guard lock(mutex_);
  flow_ = GST_FLOW_OK;
  ended_ = false;
  interrupted_ = false;
  newest_ = {};
}

}  // namespace sig
