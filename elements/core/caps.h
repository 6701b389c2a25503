#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"
#include "kernels/base/schema.h"

namespace sig {

// The template caps of every pad that carries rows.
constexpr const char* kSignalCaps =
    "application/x-signal, type=(string){u8,i8,u16,i16,i32,f32,f64,cu8,ci8,ci16,cf32,cf64}, "
    "columns=(int)[1,16777216], timing=(string){none,regular,stamped}";

// Whether the first structure of `caps` describes rows.
bool are_rows(const GstCaps* caps);

Owned<GstCaps> to_caps(const Schema& schema);

// Throws an Error that names any field that is missing or invalid.
Schema from_caps(const GstCaps* caps);

// Returns `wanted` if `caps` allow that type, else the first type that they allow.
SampleType type_for(const GstCaps* caps, SampleType wanted);

}  // namespace sig
