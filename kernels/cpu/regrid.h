#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cpu/threads.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cpu {

// Tiles whose knots, for one cache line of rows, stay in the first-level cache.
std::vector<Tile> regrid_tiles(const RegridPlan& plan);

// The fast path of regrid. Sets flags[row] where a row gave a NaN.
void regrid(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
            const RowsView<float>& view, uint8_t* flags);
void regrid(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
            const RowsView<double>& view, uint8_t* flags);

}  // namespace sig::cpu
