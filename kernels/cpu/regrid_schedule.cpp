#include "kernels/cpu/regrid_schedule.h"

#include <algorithm>
#include <bit>
#include <span>

namespace sig::cpu {

template <class T>
RegridSchedule schedule_regrid(std::shared_ptr<const RegridPlan> plan) {
  constexpr int kStageTaps = 64;
  RegridSchedule schedule;
  schedule.tiles = plan->tiles(4096);
  for (const Tile& tile : schedule.tiles) {
    const auto taps = std::span(plan->weights<T>().taps).subspan(tile.first_tap, tile.taps);
    std::vector<Stage>& stages = schedule.stages.emplace_back();
    Stage stage{};
    while (stage.taps < tile.taps) {
      // A remainder too short for a vector joins the last stage.
      const int32_t end = tile.taps - stage.taps < kStageTaps + 16 ? tile.taps : stage.taps + kStageTaps;
      int32_t lowest = stage.moments;
      for (; stage.taps < end; ++stage.taps) {
        if (taps[stage.taps].knot < 0) continue;
        // A bend at an end may use the moment before or after its interval's.
        const int32_t knot = taps[stage.taps].knot - tile.first_knot;
        stage.moments = std::max(stage.moments, std::min(knot + 3, tile.knots));
        lowest = std::min(lowest, knot - 1);
      }
      // The forward sweep runs a knot behind the values.
      stage.knots = std::min((stage.moments + plan->halo() + 16) / 16 * 16, tile.knots);
      stages.push_back(stage);
      const auto span = static_cast<unsigned>(stage.knots + 2 - lowest);
      schedule.ring_knots = std::max(schedule.ring_knots, static_cast<int>(std::bit_ceil(span)));
    }
  }
  schedule.plan = std::move(plan);
  return schedule;
}

template RegridSchedule schedule_regrid<float>(std::shared_ptr<const RegridPlan>);
template RegridSchedule schedule_regrid<double>(std::shared_ptr<const RegridPlan>);

}  // namespace sig::cpu
