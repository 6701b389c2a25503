// What a column's name says about it. Names match as whole words, in any letter case.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/plan/tracks.h"

namespace sig {

// Whether the four names from `first` on are those of a quaternion's parts.
bool names_quaternion(const std::vector<std::string>& names, size_t first);

bool names_id(std::string_view name);
bool names_device(std::string_view name);
bool names_trigger(std::string_view name);
bool names_code(std::string_view name);

// The angle that a name such as "yaw [deg]" stands for, if any.
std::optional<Angle> angle_named(std::string_view name);

}  // namespace sig
