#pragma once

#include <memory>
#include <vector>

#include "kernels/plan/regrid_plan.h"

namespace sig::cpu {

// How many of a tile's knots, moments and taps are done after a stage.
struct Stage {
  int32_t knots;  // A multiple of 16, or all.
  int32_t moments;
  int32_t taps;
};

// The CPU spline takes a tile in short stages through a ring buffer of knots. For a sorted grid the ring
// stays in the L1 cache, which a whole tile of 16 rows would overflow three times.
struct RegridSchedule {
  std::shared_ptr<const RegridPlan> plan;
  std::vector<Tile> tiles;
  std::vector<std::vector<Stage>> stages;  // For each tile.
  int ring_knots = 16;                     // A power of two.
};

template <class T>
RegridSchedule schedule_regrid(std::shared_ptr<const RegridPlan> plan);

}  // namespace sig::cpu
