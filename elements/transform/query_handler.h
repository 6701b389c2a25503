#pragma once

#include <mutex>
#include <optional>

#include "elements/core/element.h"
#include "elements/transform/effect.h"
#include "elements/transform/transform_output.h"

namespace sig {

// Answers a Transform's queries about caps, times and latency, which may come from any thread. Times are
// stream times. GST_FORMAT_DEFAULT counts rows, or frames of video.
class QueryHandler {
 public:
  QueryHandler(Element& element, GstPad* sink, GstPad* source, const TransformOutput& output)
      : element_(element), sink_(sink), source_(source), output_(output) {}

  // Called by the streaming thread with the latency in seconds and the output rows per input row.
  void publish(double look_ahead, const std::optional<Rational>& ratio);

  // A resampler proxies every audio field except the rate, in both directions. Any other transform tells
  // upstream what would suit downstream, such as the rates that a resampler there may choose from.
  void answer_caps(GstPad* pad, GstQuery* query, Effect effect);
  // Converts by the caps of `pad`.
  static bool answer_convert(GstPad* pad, GstQuery* query);
  bool answer_at_source(GstQuery* query, Effect effect);

 private:
  bool answer_duration(GstQuery* query);
  bool answer_position(GstQuery* query);
  bool answer_segment(GstQuery* query);

  Element& element_;
  GstPad* sink_;
  GstPad* source_;
  const TransformOutput& output_;
  std::mutex mutex_;
  GstClockTime look_ahead_ = 0;
  std::optional<Rational> ratio_;
};

}  // namespace sig
