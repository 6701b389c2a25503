#include "elements/formats/pacer.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "elements/core/downstream.h"
#include "elements/core/element.h"
#include "elements/core/handles.h"
#include "elements/core/row_seconds.h"
#include "kernels/base/quantity.h"

namespace sig {
namespace {

constexpr const char* kPadOffset = "time-offset";

PadVerdict judge_aligner(GstPad* pad) {
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(pad), kPadOffset);
  return spec != nullptr && spec->value_type == G_TYPE_STRING ? PadVerdict::found : PadVerdict::look_beyond;
}

long double time_offset_of(GstPad* aligner_pad) {
  gchar* text = nullptr;
  g_object_get(aligner_pad, kPadOffset, &text, nullptr);
  const Rational seconds = text != nullptr ? parse_signed_duration(own(text).get(), kPadOffset) : Rational();
  return to_long_double(seconds);
}

// The median of a row's knot and its neighbours', so that one garbled stamp cannot stall the replay.
int64_t steady_knot(const Rows& rows, int64_t row) {
  const auto [before, after] =
      std::minmax({rows.knot(std::max<int64_t>(row - 1, 0)), rows.knot(std::min(row + 1, rows.count - 1))});
  return std::clamp(rows.knot(row), before, after);
}

}  // namespace

// Replays that share an anchor. It is settled once each has offered its first time, or has left.
class Pacer::Group {
 public:
  // The group that is waiting to begin at `aligner`.
  static std::shared_ptr<Group> at(GstElement* aligner) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const GQuark quark = g_quark_from_static_string("sig-replays");
    const auto* known = static_cast<std::weak_ptr<Group>*>(g_object_get_qdata(G_OBJECT(aligner), quark));
    if (auto group = known != nullptr ? known->lock() : nullptr; group && !group->anchor()) return group;
    auto group = std::make_shared<Group>();
    g_object_set_qdata_full(G_OBJECT(aligner), quark, new std::weak_ptr<Group>(group),
                            [](gpointer held) { delete static_cast<std::weak_ptr<Group>*>(held); });
    return group;
  }

  void join(const Pacer* member) {
    const std::lock_guard lock(mutex_);
    awaited_.insert(member);
  }
  void offer(const Pacer* member, const std::optional<Anchor>& first) {
    const std::lock_guard lock(mutex_);
    awaited_.erase(member);
    if (!first) return;
    const Anchor so_far = anchor_.value_or(*first);
    anchor_ = {std::min(so_far.seconds, first->seconds), std::max(so_far.running_time, first->running_time)};
  }
  std::optional<Anchor> anchor() {
    const std::lock_guard lock(mutex_);
    return awaited_.empty() ? anchor_ : std::nullopt;
  }

 private:
  std::mutex mutex_;
  std::set<const Pacer*> awaited_;
  std::optional<Anchor> anchor_;
};

void Pacer::restart(GstPad* source) {
  leave();
  const auto pad = source != nullptr ? find_downstream(source, judge_aligner) : nullptr;
  const auto aligner = own(pad ? gst_pad_get_parent_element(pad.get()) : nullptr);
  time_offset_ = aligner ? time_offset_of(pad.get()) : 0;
  group_ = aligner ? Group::at(aligner.get()) : std::make_shared<Group>();
  group_->join(this);
  anchor_.reset();
  last_pts_ = next_release_ = 0;
}

void Pacer::leave() {
  if (group_) group_->offer(this, std::nullopt);
}

int64_t Pacer::wait_until_playing() { return wait_until(0); }

Pacer::Anchor Pacer::wait_for_anchor(long double first_seconds) {
  int64_t now = wait_until_playing();
  group_->offer(this, Anchor{first_seconds + time_offset_, now});
  for (;; now = wait_until(now + GST_MSECOND)) {
    if (const auto anchor = group_->anchor()) return {anchor->seconds - time_offset_, anchor->running_time};
  }
}

Rows Pacer::take_due(const Schema& schema, const Rows& rows, int64_t first, double pace) {
  const RowSeconds seconds(schema.time);
  const bool is_stamped = seconds.is_stamped;
  const auto seconds_of = [&](int64_t row) {
    return seconds.at_knot(is_stamped ? steady_knot(rows, row) : rows.offset + row);
  };
  const Anchor anchor = anchor_ ? *anchor_ : wait_for_anchor(seconds_of(first));
  anchor_ = anchor;
  // A row that is older than those before it is due at once.
  const auto due = [&](int64_t row) {
    const long double wait = (seconds_of(row) - anchor.seconds) * GST_SECOND / pace;
    return std::max(anchor.running_time + static_cast<int64_t>(std::clamp(std::round(wait), 0.0L, 4e18L)),
                    last_pts_);
  };

  const int64_t pts = due(first);
  const int64_t now = wait_until(std::max(pts, next_release_));
  next_release_ = now + kLatency;
  int64_t end = first + 1;
  if (!is_stamped) {
    const long double count = static_cast<long double>(now - pts) * pace / GST_SECOND / seconds.unit;
    end += static_cast<int64_t>(std::clamp<long double>(count, 0, rows.count - end));
  }
  while (end < rows.count && due(end) <= now) ++end;
  if (end == rows.count) next_release_ = 0;  // The next block may be due already.
  Rows part = slice(schema, rows, first, end - first);
  part.pts = pts;
  part.duration = std::max<int64_t>(due(is_stamped ? end - 1 : end) - pts, 0);
  last_pts_ = pts;
  return part;
}

int64_t Pacer::wait_until(int64_t time) {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return is_playing_ || flow_ != GST_FLOW_OK; });
    if (flow_ != GST_FLOW_OK) throw Stopped{flow_};
    const auto clock = own(gst_element_get_clock(element_));
    if (!clock) return time;  // As for a sink, no clock means no waiting.
    const GstClockTime base = gst_element_get_base_time(element_);
    const int64_t now = GST_CLOCK_DIFF(base, gst_clock_get_time(clock.get()));
    if (now >= time) return now;
    GstClockID wait = wait_ = gst_clock_new_single_shot_id(clock.get(), base + time);
    lock.unlock();
    gst_clock_id_wait(wait, nullptr);
    lock.lock();
    gst_clock_id_unref(std::exchange(wait_, nullptr));
  }
}

void Pacer::wake() {
  if (wait_ != nullptr) gst_clock_id_unschedule(wait_);
  changed_.notify_all();
}

void Pacer::set_playing(bool is_playing) {
  const std::lock_guard lock(mutex_);
  is_playing_ = is_playing;
  wake();
}

void Pacer::interrupt(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  flow_ = flow;
  wake();
}

void Pacer::check() const {
  const std::lock_guard lock(mutex_);
  if (flow_ != GST_FLOW_OK) throw Stopped{flow_};
}

}  // namespace sig
