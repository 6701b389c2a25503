#pragma once

#include <gst/gst.h>

#include "elements/core/handles.h"
#include "kernels/base/schema.h"

namespace sig {

// The template of every pad that takes or gives rows.
constexpr const char* kSignalCaps =
    "application/x-signal, type=(string){u8,i8,u16,i16,i32,f32,f64,cu8,ci8,ci16,cf32,cf64}, "
    "columns=(int)[1,16777216], timing=(string){none,regular,stamped}";

Owned<GstCaps> to_caps(const Schema& schema);

// Throws Error that names the field which is absent or wrong.
Schema from_caps(const GstCaps* caps);

// `wanted` if `caps` allow it, else the first type that they do.
SampleType type_for(const GstCaps* caps, SampleType wanted);

// The rate that `caps` ask for, or that they allow nearest to `wanted`.
std::optional<Rational> rate_for(const GstCaps* caps, const std::optional<Rational>& wanted);

}  // namespace sig
