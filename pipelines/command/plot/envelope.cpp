#include "pipelines/command/plot/envelope.h"

namespace sig::command {

void Envelope::move_to(int64_t knot) {
  constexpr size_t kMostBins = 4096;
  while (bins_.size() >= kMostBins) {
    std::map<int64_t, Bin> wider;
    for (const auto& [key, bin] : bins_) {
      const auto [place, is_new] = wider.emplace(key >> 1, bin);
      if (!is_new) take(place->second, bin);
    }
    bins_ = std::move(wider);
    ++shift_;
  }
  current_ = &bins_.try_emplace(knot >> shift_, Bin{{knot, NAN}, {knot, NAN}}).first->second;
}

}  // namespace sig::command
