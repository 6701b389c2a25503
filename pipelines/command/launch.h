#pragma once

#include <gst/gst.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "elements/core/handles.h"
#include "elements/core/location.h"

// One description of a pipeline serves both to run it and to print it.
namespace sig::command {

// One element of a launch line, with its properties as text.
struct Stage {
  std::string element;
  std::map<std::string, std::string> properties;

  // The element's `name` property if set, else its factory name.
  [[nodiscard]] const std::string& label() const {
    return properties.contains("name") ? properties.at("name") : element;
  }
  // Whether this is a sigNAMEsrc or sigNAMEsink.
  [[nodiscard]] bool opens_file() const {
    return element.starts_with("sig") && properties.contains(kLocation);
  }
};

// The stages between the sources and the sink. Branch N reads input N. Several branches meet at the pads
// `sink_0`, `sink_1`... of the trunk's first stage, which then has a name.
struct PipelinePlan {
  std::vector<std::vector<Stage>> branches;
  std::vector<Stage> trunk;
  std::string output_format = {};
};

// Returns the gst-launch-1.0 arguments for `sources` (one per branch), `plan` and `sink`. A queue after each
// stage gives the next stage its own thread. A stage that opens its file needs no source or sink.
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

// Returns the branch that `element` is in. Nothing for the trunk, or if the pipeline has only one branch.
std::optional<size_t> branch_of(GstElement* element);

// The pad by which data enters the pipeline's sink.
Owned<GstPad> sink_pad_of(const Pipeline& pipeline);

}  // namespace sig::command
