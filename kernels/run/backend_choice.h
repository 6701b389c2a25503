#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/backend.h"
#include "kernels/base/settings.h"
#include "kernels/run/row_cost.h"

namespace sig {

// The properties `backend`, `device`, `threads` and `in-flight`.
std::vector<Property> backend_properties();

// Throws UsageError if the settings ask for a GPU that cannot be used.
void check_backend(const Settings& settings);

// Creates the backend that `backend` names, or for `auto` the faster one. `rows` is the stream's length.
std::unique_ptr<Backend> choose_backend(const Settings& settings, const RowCost& cost,
                                        std::optional<int64_t> rows);

}  // namespace sig
