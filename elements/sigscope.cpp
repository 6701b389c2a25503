// gst-launch-1.0 sigtestsrc is-live=true columns=3 ! sigscope window=2s ! videoconvert ! autovideosink
//
// Each row's time is mapped to a PTS. A frame goes out when a row comes that lies past its end, or, if
// upstream is live and has stalled, when the clock passes that end.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/clock_time.h"
#include "elements/core/pad_answers.h"
#include "elements/core/private_query.h"
#include "elements/core/row_seconds.h"
#include "elements/core/upstream.h"
#include "elements/kinds.h"
#include "elements/scope/history.h"
#include "elements/scope/screen.h"
#include "elements/scope/video_pad.h"
#include "elements/transform/alarm.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig {
namespace {

// A gap that leaves the window empty for longer than this gets no frames.
constexpr int64_t kLongestBlank = 60 * GST_SECOND;
// Live, the frames may be this far behind the clock, and the rows this far behind the frames.
constexpr int64_t kMostLag = GST_SECOND / 2;
// Live rows that are further than this from their PTS move the picture at once, and others little by little.
constexpr int64_t kLongestSlew = GST_SECOND / 10;
constexpr int64_t kDrawingTime = 40 * GST_MSECOND;

long double window_of(const Settings& settings) {
  const std::string& text = settings.text("window");
  const Rational seconds = text.empty() ? 5 : parse_duration(text, "window");
  return to_long_double(seconds);
}

// Rows with no times take those of their buffer.
void stamp_by_pts(Rows& rows) {
  if (!rows.pts)
    throw Error("the rows have no times, and their buffers no PTS; give the parser `time` or `input-rate`");
  rows.times = allocate_bytes(rows.count * sizeof(int64_t));
  for (int64_t row = 0; row < rows.count; ++row)
    rows.times.as<int64_t>()[row] =
        to_int64(*rows.pts + Int128{rows.duration.value_or(0)} * row / rows.count);
}

class Scope : public Element {
 public:
  Scope(GstElement* element, const ElementKind& kind);

  void check() override { window_of(settings()); }
  void start() override { gst_segment_init(&segment_, GST_FORMAT_TIME); }
  void stop() override {
    alarm_.stop();
    forget_rows();
    input_.reset();
    history_.reset();
    video_.reset();
  }

 private:
  // The rows' time, in seconds, that lies at a PTS.
  struct Anchor {
    long double time;
    int64_t pts;
  };

  static Scope& of(gpointer element) { return static_cast<Scope&>(Element::of(element)); }

  [[nodiscard]] long double speed() const {
    return input_.value().time.timing == Timing::none ? 1 : std::abs(segment_.applied_rate);
  }
  [[nodiscard]] long double time_at(int64_t pts) const {
    return anchor_.value().time + static_cast<long double>(pts - anchor_.value().pts) * speed() / GST_SECOND;
  }
  [[nodiscard]] int64_t pts_at(long double time) const {
    const long double pts =
        anchor_.value().pts + std::round((time - anchor_.value().time) / speed() * GST_SECOND);
    return static_cast<int64_t>(std::clamp(pts, -4e18L, 4e18L));
  }
  [[nodiscard]] std::optional<int64_t> pts_by_clock() const;

  void set_caps(GstEvent* event);
  void set_segment(Owned<GstEvent> event);
  void negotiate();
  void feed(GstBuffer* buffer);
  void follow(const Rows& rows);
  void add_rows(const Rows& rows);
  [[nodiscard]] long double oldest_expected() const;
  void advance_to(int64_t pts);
  void push_frame();
  void set_alarm();
  void on_alarm();
  void forget_rows();
  void take_event(Owned<GstEvent> event);
  bool answer(GstPad* pad, GstQuery* query);

  GstPad* sink_ = add_pad("sink");
  GstPad* source_ = add_pad("src");
  VideoPad video_{source_};
  Alarm alarm_{[this] { on_alarm(); }};

  // The sink pad's stream lock guards the rest.
  std::optional<Schema> input_;
  std::optional<History> history_;
  Screen screen_;
  GstSegment segment_{};
  std::optional<Anchor> anchor_;
  std::optional<long double> newest_;
  int64_t next_offset_ = 0;
  bool has_unseen_rows_ = false;
  bool is_live_ = false;
  std::atomic<int64_t> upstream_latency_ = 0;
};

Scope::Scope(GstElement* element, const ElementKind& kind) : Element(element, kind) {
  // Accept incomplete caps, so that the error can name the missing field.
  GST_PAD_SET_ACCEPT_INTERSECT(sink_);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink_);
  gst_pad_set_chain_function(sink_, [](GstPad*, GstObject* self, GstBuffer* buffer) {
    return of(self).guarded([&] { of(self).feed(own(buffer).get()); });
  });
  gst_pad_set_event_full_function(sink_, [](GstPad*, GstObject* self, GstEvent* event) {
    const GstEventType type = GST_EVENT_TYPE(event);
    const GstFlowReturn flow = of(self).guarded([&] { of(self).take_event(own(event)); });
    return flow == GST_FLOW_OK ? flow : flow_for_refused_event(type, flow);
  });
  gst_pad_set_event_function(source_, [](GstPad* pad, GstObject* self, GstEvent* event) -> gboolean {
    if (GST_EVENT_TYPE(event) != GST_EVENT_QOS) return gst_pad_event_default(pad, self, event);
    of(self).video_.take_qos(own(event).get());
    return TRUE;
  });
  for (GstPad* pad : {sink_, source_}) {
    gst_pad_set_query_function(pad, [](GstPad* asked, GstObject* self, GstQuery* query) -> gboolean {
      return of(self).answer(asked, query);
    });
  }
}

bool Scope::answer(GstPad* pad, GstQuery* query) {
  // The query is left unanswered, so that another branch of a tee can say better what the rows are for.
  // A file's time is looked for as in a plot. A sensor's rows need none, and a guess from two would be poor.
  if (auto* hints = parse_query<HintsQuery>(query)) {
    gint64 bytes = 0;
    const bool is_file = gst_pad_peer_query_duration(sink_, GST_FORMAT_BYTES, &bytes) && bytes > 0;
    if (is_file && hints->hint == ReadHint::table) hints->hint = ReadHint::report;
    return false;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) return true;
  // Upstream would count rows, where downstream means frames.
  GstFormat unit = GST_FORMAT_TIME;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) gst_query_parse_duration(query, &unit, nullptr);
  if (GST_QUERY_TYPE(query) == GST_QUERY_POSITION) gst_query_parse_position(query, &unit, nullptr);
  if (unit != GST_FORMAT_TIME || !gst_pad_query_default(pad, GST_OBJECT(gst()), query)) return false;
  if (pad == source_ && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
    GstClockTime least = 0;
    gst_query_parse_latency(query, nullptr, &least, nullptr);
    upstream_latency_ = static_cast<int64_t>(std::min<GstClockTime>(least, kLongestBlank));
    add_latency(query, video_.frame_duration() + kDrawingTime);
  }
  return true;
}

void Scope::take_event(Owned<GstEvent> event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_CAPS:
      return set_caps(event.get());
    case GST_EVENT_SEGMENT:
      return set_segment(std::move(event));
    case GST_EVENT_GAP: {
      GstClockTime start = 0;
      GstClockTime length = 0;
      gst_event_parse_gap(event.get(), &start, &length);
      if (anchor_)
        return advance_to(to_int64(Int128{start} + (GST_CLOCK_TIME_IS_VALID(length) ? length : 0)));
      break;
    }
    case GST_EVENT_EOS:
      alarm_.set(std::nullopt);
      // Upstream has finished, and will not report the flow.
      if (const GstFlowReturn flow = guarded([this] {
            if (has_unseen_rows_) push_frame();
          });
          flow != GST_FLOW_ERROR)
        report_flow(flow);
      break;
    case GST_EVENT_FLUSH_STOP:
      forget_rows();
      video_.forget_qos();
      gst_segment_init(&segment_, GST_FORMAT_TIME);
      break;
    default:
      break;
  }
  gst_pad_push_event(source_, event.release());
}

void Scope::set_caps(GstEvent* event) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  const Schema given = from_caps(caps);
  Schema timed = given;
  if (given.time.timing == Timing::none) timed.time = {.timing = Timing::stamped};
  if (input_ && history_ && input_->columns == given.columns && input_->names == given.names &&
      input_->type.parts == given.type.parts) {
    history_->set_schema(timed);
  } else {
    if (has_unseen_rows_) push_frame();
    const Settings now = settings();
    history_.emplace(timed, now.text("select"), window_of(now));
    screen_ = {};
    if (const int64_t more = history_->columns_left_out(); more > 0)
      warn(Code::left_out, "{} not drawn; `select` chooses others",
           counted(more, "column is", "columns are"));
  }
  input_ = given;
  negotiate();
}

void Scope::set_segment(Owned<GstEvent> event) {
  if (has_unseen_rows_) push_frame();
  anchor_.reset();
  gst_event_copy_segment(event.get(), &segment_);
  if (segment_.format != GST_FORMAT_TIME) gst_segment_init(&segment_, GST_FORMAT_TIME);
  GstEvent* in_time = gst_event_new_segment(&segment_);
  gst_event_set_seqnum(in_time, gst_event_get_seqnum(event.get()));
  gst_pad_push_event(source_, in_time);
}

void Scope::negotiate() {
  if (video_.negotiate()) gst_element_post_message(gst(), gst_message_new_latency(GST_OBJECT(gst())));
}

void Scope::feed(GstBuffer* buffer) {
  if (!input_ || !history_) throw Error("{}", kNoCaps);
  Rows rows = to_rows(*input_, buffer, next_offset_);
  next_offset_ = to_int64(Int128{rows.offset} + rows.count);
  if (rows.count == 0) return;
  if (input_->time.timing == Timing::none) stamp_by_pts(rows);
  const long double first = history_->seconds().of(rows, 0);
  const bool is_first = !anchor_;
  if (is_first) {
    // A recording of live rows may be read as fast as a file, so only upstream's own answer counts.
    const auto query = own(gst_query_new_latency());
    gboolean is_live = FALSE;
    if (answer(source_, query.get())) gst_query_parse_latency(query.get(), &is_live, nullptr, nullptr);
    is_live_ = is_live != FALSE;
    anchor_ = {first, rows.pts.value_or(to_int64(segment_.start))};
    video_.start_at(anchor_->pts);
    if (first < oldest_expected()) history_->clear();
    newest_.reset();
  } else if (!is_live_ && rows.pts && GST_BUFFER_IS_DISCONT(buffer)) {
    anchor_ = {first, std::max(*rows.pts, video_.start())};
  }
  if (is_live_) follow(rows);
  add_rows(rows);
  if (!is_live_) return;
  // Behind a source such as fdsrc, the clock starts only once the sink has a frame.
  if (is_first && !pts_by_clock()) push_frame();
  set_alarm();
}

// The PTS whose rows should have come by now.
std::optional<int64_t> Scope::pts_by_clock() const {
  const auto now = running_time_of(gst());
  const GstClockTime pts =
      now ? gst_segment_position_from_running_time(&segment_, GST_FORMAT_TIME, *now) : GST_CLOCK_TIME_NONE;
  return pts <= G_MAXINT64 ? std::optional(static_cast<int64_t>(pts) - upstream_latency_) : std::nullopt;
}

// A sensor's clock drifts, and may be reset. So the last row is kept at the end of its buffer.
void Scope::follow(const Rows& rows) {
  const long double last = history_.value().seconds().of(rows, rows.count - 1);
  const auto clock = pts_by_clock();
  if (!rows.pts && !clock) return;
  const int64_t start = rows.pts.value_or(clock.value_or(0));
  const int64_t so_far = clock ? std::max<int64_t>(*clock + upstream_latency_ - start, 0) : 0;
  const int64_t target =
      std::max(start + std::min(rows.duration.value_or(0), so_far), video_.start() - kMostLag);
  const int64_t pts = pts_at(last);
  anchor_ = {last, std::abs(target - pts) > kLongestSlew ? target : pts + (target - pts) / 16};
  if (last >= oldest_expected()) return;
  history_.value().clear();
  newest_.reset();
}

// An older row than this means that the rows' clock has started again.
long double Scope::oldest_expected() const {
  return newest_ ? *newest_ - std::max(history_.value().window(), 1.0L) : -INFINITY;
}

void Scope::add_rows(const Rows& rows) {
  History& history = history_.value();
  const RowSeconds& seconds = history.seconds();
  const auto is_far = [&](int64_t row) {
    const long double time = seconds.of(rows, row);
    if (is_live_) return pts_at(time) > anchor_.value().pts + kMostLag;
    return time < oldest_expected() || time > time_at(video_.end() + kLongestBlank) + history.window();
  };
  for (int64_t row = 0, end = 0; row < rows.count; row = end) {
    const long double time = seconds.of(rows, row);
    end = row + 1;
    // One garbled stamp must not move the picture, nor must live rows from before their clock was reset.
    if (is_far(row) && (is_live_ || (end < rows.count && !is_far(end)))) continue;
    if (!is_live_ && time < oldest_expected()) {
      if (has_unseen_rows_) push_frame();
      history.clear();
      newest_.reset();
      anchor_ = {time, video_.start()};
    }
    advance_to(pts_at(time));
    const long double edge = time_at(video_.end());
    end = seconds.end_of_run(rows, row, rows.count, oldest_expected(), edge);
    history.add(rows, row, end, edge - history.window());
    newest_ = std::max(newest_.value_or(time), seconds.of(rows, end - 1));
    has_unseen_rows_ = true;
  }
}

// Pushes the frames that end by `pts`.
void Scope::advance_to(int64_t pts) {
  if (time_at(pts - kLongestBlank) - history_.value().window() > time_at(video_.end())) {
    if (has_unseen_rows_) push_frame();
    video_.skip_to(pts);
  }
  while (video_.end() <= pts) push_frame();
}

void Scope::push_frame() {
  negotiate();
  has_unseen_rows_ = false;
  const long double now = time_at(video_.end());
  video_.push(segment_, [&](std::byte* pixels, int width, int height) {
    screen_.draw(history_.value(), now, pixels, width, height);
  });
}

void Scope::set_alarm() {
  const auto clock = pts_by_clock();
  const int64_t wait = clock ? video_.end() - *clock : std::min(video_.frame_duration(), kMostLag);
  // The least wait lets waiting rows in.
  alarm_.set(static_cast<double>(std::max<int64_t>(wait, 2 * GST_MSECOND)) / GST_SECOND);
}

// If downstream has stopped the stream, the alarm is not set again, and the next frame of feed() says so.
void Scope::on_alarm() {
  GST_PAD_STREAM_LOCK(sink_);
  guarded([this] {
    if (!alarm_.take() || !anchor_) return;
    if (const auto clock = pts_by_clock(); clock && *clock >= video_.end()) {
      video_.skip_to(*clock - kMostLag);
      push_frame();
    }
    set_alarm();
  });
  GST_PAD_STREAM_UNLOCK(sink_);
}

void Scope::forget_rows() {
  if (history_) history_->clear();
  screen_ = {};
  anchor_.reset();
  newest_.reset();
  next_offset_ = 0;
  has_unseen_rows_ = false;
}

}  // namespace

ElementKind sigscope_kind() {
  ElementKind kind;
  kind.name = "sigscope";
  kind.title = "Signal scope";
  kind.klass = "Visualization";
  kind.description = "Draws the latest rows as video: 800 by 450 pixels at 25 frames a second by default";
  kind.sink_caps = kSignalCaps;
  kind.source_caps = VideoPad::kCaps;
  Property window = Property::text("window", "The time that a frame shows, such as 20ms or 1min");
  window.initial = std::string("5s");
  kind.properties = {window, Property::list("select", "Draw only these columns: names, globs, #N or #N-M")};
  kind.make = [](GstElement* element, const ElementKind& made) {
    return std::make_unique<Scope>(element, made);
  };
  return kind;
}

}  // namespace sig
