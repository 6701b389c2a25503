#pragma once

#include <gst/gst.h>

#include "kernels/base/diagnostic.h"

namespace sig {

// Posts a diagnostic as an error, a warning or a `sig-summary` element message, with options spelled as
// properties. The fields `code`, `source`, `place` and `options` are in the details of an error or warning. A
// summary has these fields and `text` in its own structure.
void post_diagnostic(GstElement* sender, const Diagnostic& diagnostic);

// Returns the diagnostic, which `message` owns, or null if post_diagnostic() did not make the message.
const Diagnostic* diagnostic_of(GstMessage* message);

}  // namespace sig
