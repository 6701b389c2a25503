#pragma once

#include <gst/gst.h>

#include <string>

#include "kernels/base/diagnostic.h"
#include "pipelines/command/files.h"

// The messages of a pipeline's bus, in the command's words.
namespace sig::command {

std::string factory_of(GstMessage* message);
// The name that the sender was given, else its factory's.
std::string label_of(GstMessage* message);

// The place of the input that `element` reads; 0 for an element that is behind them all.
size_t input_of(gpointer element);

// An error or a warning, with the name of the file that it is about.
Diagnostic describe(GstMessage* message, const Inputs& inputs, const std::string& output_name);

// Throws UsageError if an element refuses its properties. Nothing is read or written.
void check_settings(const PipelinePlan& plan);

}  // namespace sig::command
