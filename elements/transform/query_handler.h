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

  // The streaming thread publishes how long rows are held, in seconds, and the rows out for each row in.
  void publish(double look_ahead, const std::optional<Rational>& ratio);

  // A converter passes on only the rate that downstream asks for, which a resampler upstream may need. A
  // resampler passes on all fields of audio but the rate, in both directions.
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
