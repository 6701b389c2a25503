#pragma once

#include <gst/gst.h>

#include <map>
#include <string>
#include <vector>

#include "elements/core/handles.h"

// One description of a pipeline serves both to run it and to print it.
namespace sig::command {

struct Stage {
  std::string element;
  std::map<std::string, std::string> properties;
  // Whether a queue follows. wavparse gives buffers of 40 ms, which cost less to work on than to hand over.
  bool has_queue = true;
};

// `source`, the `stages` and `sink` as arguments of gst-launch-1.0, with queues that give each stage a
// thread.
std::vector<std::string> launch_arguments(const Stage& source, const std::vector<Stage>& stages,
                                          const Stage& sink);

// One line that a POSIX shell splits into `arguments`.
std::string shell_line(const std::vector<std::string>& arguments);

struct StopPipeline {
  void operator()(GstElement* pipeline) const {
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
  }
};
using Pipeline = std::unique_ptr<GstElement, StopPipeline>;

Pipeline make_pipeline(const std::vector<std::string>& arguments);

// The pad by which data enters the pipeline's sink.
Owned<GstPad> sink_pad_of(const Pipeline& pipeline);

}  // namespace sig::command
