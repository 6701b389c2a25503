#pragma once

#include <gst/gst.h>

#include <string>

#include "kernels/base/diagnostic.h"
#include "pipelines/command/files.h"

// Turns a pipeline's bus messages into the command's diagnostics.
namespace sig::command {

std::string factory_of(GstMessage* message);
// The sender's `name` property if it was set, else its factory name. Matches Stage::label().
std::string label_of(GstMessage* message);

// Returns the index of the input that `element` reads, or 0 for an element in the trunk.
size_t input_of(gpointer element);

// An error or a warning, with the name of the file that it is about.
Diagnostic describe(GstMessage* message, const Inputs& inputs, const std::string& output_name);

// Throws UsageError if an element refuses its properties. Nothing is read or written.
void check_settings(const PipelinePlan& plan);

}  // namespace sig::command
