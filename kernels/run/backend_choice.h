#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/backend.h"
#include "kernels/base/settings.h"
#include "kernels/run/row_cost.h"

namespace sig {

// backend, device, threads and in-flight.
std::vector<Property> backend_properties();

// Throws UsageError if the settings ask for a GPU that cannot be used.
void check_backend(const Settings& settings);

// The backend for a stream of `rows` rows, where that is known.
std::unique_ptr<Backend> choose_backend(const Settings& settings, const RowCost& cost,
                                        std::optional<int64_t> rows);

}  // namespace sig
