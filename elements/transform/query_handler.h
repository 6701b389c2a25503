#pragma once

#include <mutex>
#include <optional>

#include "elements/core/element.h"
#include "elements/core/output_pad.h"

namespace sig {

// Answers a Transform's caps, duration, position and latency queries, which may come from any thread.
class QueryHandler {
 public:
  QueryHandler(Element& element, GstPad* sink, GstPad* source, const OutputPad& output)
      : element_(element), sink_(sink), source_(source), output_(output) {}

  // Called by the streaming thread with the latency in seconds and the output rows per input row.
  void publish(double look_ahead, const std::optional<Rational>& ratio);

  // A resampler proxies every audio field except the rate, in both directions. Any other transform proxies
  // only the rate that downstream asks for, which a resampler upstream may need.
  void answer_caps(GstPad* pad, GstQuery* query, bool resamples);
  bool answer_at_source(GstQuery* query, bool resamples);

 private:
  bool answer_duration(GstQuery* query);

  Element& element_;
  GstPad* sink_;
  GstPad* source_;
  const OutputPad& output_;
  std::mutex mutex_;
  GstClockTime look_ahead_ = 0;
  std::optional<Rational> ratio_;
};

}  // namespace sig
