#pragma once

#include <gst/gst.h>

#include "kernels/base/diagnostic.h"

namespace sig {

// Posts an error, a warning or a `sig-summary` element message. Its text names options as properties. The
// details of an error or warning, and the summary's own structure, have the fields `code`, `source`, `place`
// and `options`.
void post_diagnostic(GstElement* sender, const Diagnostic& diagnostic);

// Null for a message that post_diagnostic() did not make. It lives as long as the message.
const Diagnostic* diagnostic_of(GstMessage* message);

}  // namespace sig
