#include "elements/plot/envelope.h"

#include <iterator>

namespace sig {

std::vector<Envelope::Bin> Envelope::merged(int shift) const {
  std::vector<Bin> wider;
  wider.reserve(bins_.size());
  for (const auto& [key, bin] : bins_) {
    if (wider.empty() || wider.back().first.knot >> shift != bin.first.knot >> shift) {
      wider.push_back(bin);
    } else {
      take(wider.back(), bin);
    }
  }
  return wider;
}

void Envelope::forget_before(int64_t knot) {
  const auto kept = bins_.lower_bound(knot >> shift_);
  if (kept != bins_.begin()) bins_.erase(bins_.begin(), std::prev(kept));
  current_ = nullptr;
}

void Envelope::move_to(int64_t knot) {
  constexpr size_t kMostBins = 4096;
  while (bins_.size() >= kMostBins) {
    const std::vector<Bin> wider = merged(++shift_);
    bins_.clear();
    for (const Bin& bin : wider) bins_.emplace_hint(bins_.end(), bin.first.knot >> shift_, bin);
  }
  current_ = &bins_.try_emplace(knot >> shift_, Bin{{knot, NAN}, {knot, NAN}}).first->second;
}

}  // namespace sig
