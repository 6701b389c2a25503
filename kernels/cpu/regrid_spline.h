#pragma once

#include <cstdint>

#include "kernels/base/threads.h"
#include "kernels/cpu/regrid_schedule.h"

namespace sig::cpu {

// The fast path of the spline. Sets flags[row] where a row holds a NaN or an infinity.
void regrid(Threads& threads, const RegridSchedule& schedule, const RowsView<float>& view, uint8_t* flags);
void regrid(Threads& threads, const RegridSchedule& schedule, const RowsView<double>& view, uint8_t* flags);

}  // namespace sig::cpu
