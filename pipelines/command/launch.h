#pragma once

#include <gst/gst.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "elements/core/handles.h"

// One description of a pipeline serves both to run it and to print it.
namespace sig::command {

struct Stage {
  std::string element;
  std::map<std::string, std::string> properties;

  // The name that it was given, else its factory's.
  [[nodiscard]] const std::string& label() const {
    return properties.contains("name") ? properties.at("name") : element;
  }
};

// The stages between the sources and the sink. Branch N reads input N. Several branches meet at the pads
// `sink_0`, `sink_1`... of the trunk's first stage, which then has a name.
struct PipelinePlan {
  std::vector<std::vector<Stage>> branches;
  std::vector<Stage> trunk;
};

// A source for each branch, the `plan` and `sink` as arguments of gst-launch-1.0, with queues that give each
// stage a thread.
std::vector<std::string> launch_arguments(const std::vector<Stage>& sources, const PipelinePlan& plan,
                                          const Stage& sink);

// The pad of the trunk at which a branch ends.
std::string pad_of_branch(size_t branch);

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

// Which of several branches `element` is in. Nothing for the trunk, and in a pipeline of one branch.
std::optional<size_t> branch_of(GstElement* element);

// The pad by which data enters the pipeline's sink.
Owned<GstPad> sink_pad_of(const Pipeline& pipeline);

}  // namespace sig::command
