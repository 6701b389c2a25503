#pragma once

#include <string>
#include <string_view>

#include "kernels/base/rational.h"

// Rates and durations as users write and read them.
namespace sig {

// A rate above zero in Hz: "100", "48k", "2.5GHz", "30000/1001". Throws UsageError naming `flag`.
Rational parse_rate(std::string_view text, std::string_view flag);

// A duration above zero in seconds: "10ms", "15min", "1d". Throws UsageError naming `flag`.
Rational parse_duration(std::string_view text, std::string_view flag);

// As parse_duration(), but also accepts zero and negative durations.
Rational parse_signed_duration(std::string_view text, std::string_view flag);

// For messages: "100 Hz", or below 1 Hz, "every 15 min".
std::string describe_rate(double hertz);

// For messages: "12.5 ms", "3 h".
std::string describe_seconds(double seconds);

}  // namespace sig
