// Two sensors may agree at any time scale: one is noisy, another drifts. So the traces are correlated in each
// octave, and the octave with the most significant peak decides. The shift is then refined in the octave that
// pins it down best. A motion of a few tones has too few independent samples to be significant in any octave,
// so a fit that is almost exact, and the only such fit, counts too.

#include "kernels/align/offset/match.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/align/offset/band.h"
#include "kernels/align/offset/correlator.h"

namespace sig {
namespace {

constexpr double kLeastBins = 16;
constexpr double kCloseFit = 0.9;  // Correlations.
constexpr double kExactFit = 0.995;

double seconds_of(const Trace& trace) { return static_cast<double>(trace.end()) * trace.step(); }

// The top of the parabola through three evenly spaced values.
struct Vertex {
  explicit Vertex(const std::array<double, 3>& y)
      : curvature(2 * y[1] - y[0] - y[2]),
        place((y[2] - y[0]) / (2 * curvature)),
        height(y[1] + place * (y[2] - y[0]) / 4) {}

  double curvature;  // Positive at a maximum.
  double place;      // In steps from the middle value.
  double height;
};

// A maximum of the correlation's magnitude.
struct Peak {
  double shift = 0;
  double correlation = 0;
  double bins = 0;  // That overlap. Bins where both traces are quiet count for less.

  // Fisher's z, in standard deviations of chance, if `memory` bins make one independent sample. Five of those
  // are used up by the fit. A correlation above 0.99 counts no more, since its last digits depend on where
  // the bins happen to fall.
  [[nodiscard]] double significance(double memory) const {
    return std::atanh(std::min(std::abs(correlation), 0.99)) * std::sqrt(std::max(bins / memory - 5, 0.0));
  }
  // Smaller misfits than the least depend on where the bins happen to fall.
  [[nodiscard]] double misfit() const { return std::max(1 - std::abs(correlation), 0.0005); }
};

// Takes the sums for one shift after another, and keeps the best peaks. Shifts between two changes of the
// correlation's sign form a lobe, which counts as one peak.
class PeakList {
 public:
  explicit PeakList(double width) : width_(width) {}

  // Each shift is one bin less than the one before. Both signals have a variance of 1.
  void add(double shift, const PairSums& sums) {
    constexpr double kLeastEnergy = 1e-6;  // Well above the rounding of the FFT.
    const bool counts =
        sums.count >= kLeastBins / 2 && std::min(sums.energy_x(), sums.energy_y()) > kLeastEnergy;
    last_ = {last_[1], last_[2], counts ? sums.correlation() : NAN};
    const double sign = last_[1] < 0 ? -1 : 1;
    if (sign * last_[1] > sign * last_[0] && sign * last_[1] >= sign * last_[2]) {
      const Vertex top(last_);
      const Peak peak{shift + (1 - top.place) * width_, top.height, last_bins_};
      if (peak.significance(1) > lobe_.significance(1)) lobe_ = peak;
    }
    if (sign * last_[2] <= 0 || !counts) end_lobe();
    last_bins_ = counts ? std::min(sums.count, std::max(sums.energy_x(), sums.energy_y())) : 0;
  }

  // Judges by the misfit alone, among the overlaps of at least `least_bins`. Flat if that tells nothing.
  [[nodiscard]] Match judge_misfits(double least_bins) const {
    constexpr double kRivalMisfits = 5;
    const Peak best = closest(least_bins, NAN);
    const Peak rival = closest(std::min(least_bins, best.bins / 2), best.shift);
    if (std::abs(best.correlation) >= kExactFit && rival.misfit() >= kRivalMisfits * best.misfit())
      return {Match::Verdict::clear, best.shift, best.correlation, rival.shift};
    if (std::abs(best.correlation) < kCloseFit || rival.misfit() > 2 * best.misfit()) return {};
    return {Match::Verdict::ambiguous, best.shift, best.correlation, rival.shift};
  }

  // The peak with the least misfit among those of at least `least_bins`, except the one at `except_shift`.
  [[nodiscard]] Peak closest(double least_bins, double except_shift) const {
    Peak found;
    for (const Peak& peak : peaks_) {
      if (peak.bins >= least_bins && peak.shift != except_shift &&
          std::pair(peak.misfit(), -peak.bins) < std::pair(found.misfit(), -found.bins))
        found = peak;
    }
    return found;
  }

  // Ends the list, and returns its two most significant peaks.
  std::array<Peak, 2> finish(double memory) {
    end_lobe();
    peaks_.resize(std::max<size_t>(peaks_.size(), 2));
    sort_first(2, memory);
    return {peaks_[0], peaks_[1]};
  }

 private:
  static constexpr size_t kKept = 256;

  void end_lobe() {
    if (lobe_.bins > 0) peaks_.push_back(lobe_);
    lobe_ = {};
    if (peaks_.size() < 16 * kKept) return;
    sort_first(kKept, 1);
    peaks_.resize(kKept);
  }
  void sort_first(size_t count, double memory) {
    std::ranges::partial_sort(
        peaks_, peaks_.begin() + static_cast<ptrdiff_t>(count), std::greater(),
        [&](const Peak& peak) { return std::pair(peak.significance(memory), peak.significance(1)); });
  }

  double width_;
  std::array<double, 3> last_ = {NAN, NAN, NAN};  // Correlations.
  double last_bins_ = 0;
  Peak lobe_;
  std::vector<Peak> peaks_;
};

// The best match in one band.
struct Finding {
  Match match;
  double significance = -1;
  double width = 0;
  Match by_misfit = {};
  Peak twin = {};         // The closest other fit with about as long an overlap.
  int64_t liveliest = 0;  // Of the shorter trace.
};

std::vector<double> standardized(std::vector<double> values, double mean, double deviation) {
  for (double& value : values) value = (value - mean) / deviation;
  return values;
}

Match::Verdict judge(double significance, double rival, double correlation, double tries) {
  // The best of n tries by chance is about sqrt(2 ln n). The margin and the least correlation allow for real
  // signals, whose bursts and spikes make chance more likely than it is in Gaussian noise.
  constexpr double kMargin = 3;
  constexpr double kLeastCorrelation = 0.3;
  constexpr double kMostRival = 0.8;
  const bool is_chance = significance < std::sqrt(2 * std::log(std::max(tries, 2.0))) + kMargin;
  if (is_chance && std::abs(correlation) < kCloseFit) return Match::Verdict::weak;
  if (std::abs(correlation) < kLeastCorrelation) return Match::Verdict::weak;
  if (rival >= kMostRival * significance) return Match::Verdict::ambiguous;
  return is_chance ? Match::Verdict::weak : Match::Verdict::clear;
}

// Whether one short event, such as a spike in each signal, gives half of the sum of the products or more.
bool rests_on_one_event(std::span<const double> x, std::span<const double> y) {
  constexpr size_t kEventBins = 12;
  std::vector<double> sums = {0};
  for (size_t i = 0; i < x.size(); ++i)
    sums.push_back(sums.back() + (std::isnan(x[i] + y[i]) ? 0 : x[i] * y[i]));
  for (size_t i = kEventBins; i < sums.size(); ++i) {
    if ((sums[i] - sums[i - kEventBins]) / sums.back() >= 0.5) return true;
  }
  return false;
}

// Bartlett's sum for the bins that overlap, up to a limited lag. Tones of different pitch have nothing in
// common as a whole, yet they keep in step for a while, and only this shows how few independent samples that
// gives.
double memory_of_overlap(std::span<const double> x, std::span<const double> y) {
  constexpr size_t kMostLag = 64;
  const auto products = [&](size_t lag) {
    double xx = 0;
    double yy = 0;
    for (size_t i = lag; i < x.size(); ++i) {
      if (std::isnan(x[i] + y[i] + x[i - lag] + y[i - lag])) continue;
      xx += x[i] * x[i - lag];
      yy += y[i] * y[i - lag];
    }
    return xx * yy;
  };
  const double own = products(0);
  double sum = own;
  for (size_t lag = 1; lag <= kMostLag; ++lag) sum += 2 * products(lag);
  return own > 0 ? sum / own : 1;
}

// The bins that an overlap needs for a close fit to be no chance: enough for the pattern, whose variance is
// 1, to swing up or down many times. None will do if the swings are too fast for a peak's height to be exact.
double long_overlap(std::span<const double> pattern, double count) {
  constexpr double kLeastSwings = 16;
  constexpr double kLeastBinsInSwing = 8;
  double swings = 0;
  double side = 0;
  for (const double value : pattern) {
    if (!(std::abs(value) > 0.5) || value * side > 0) continue;
    side = value;
    ++swings;
  }
  return swings > 0 && count >= kLeastBinsInSwing * swings ? kLeastSwings * count / swings : INFINITY;
}

// Slides `shorter`, or its liveliest part if it has too many bins, along all of `longer`.
Finding search(const Trace& shorter, const Trace& longer, double width) {
  const Band a(shorter, width);
  const Band b(longer, width);
  const int64_t start = a.survey().liveliest;
  const Band::Survey whole = b.survey();
  std::vector<double> pattern = a.read(start, a.bins_from(start));
  PairSums own;
  for (const double value : pattern) own.add(value, 0);
  const double deviation = std::sqrt(own.energy_x() / own.count);
  if (own.count < kLeastBins || !(deviation > shorter.resolution()) || whole.deviation == 0) return {};
  pattern = standardized(std::move(pattern), own.x / own.count, deviation);

  const Correlator correlator(pattern);
  const int64_t lead = (std::ssize(pattern) - 1) * b.stride();
  PeakList peaks(width);
  double squares = 0;
  for (int64_t first = -lead; first < longer.end(); first += correlator.places() * b.stride()) {
    first = std::max(first, b.skip_gap(first) - lead);
    int64_t sample = first;
    for (const PairSums& sums : correlator.slide(
             standardized(b.read(first, correlator.block_size()), whole.mean, whole.deviation))) {
      peaks.add(a.time_of(static_cast<double>(start)) - b.time_of(static_cast<double>(sample)), sums);
      squares += sums.xy * sums.xy;
      sample += b.stride();
    }
  }
  // Bartlett's sum over the products of the two autocorrelations equals that over the squared correlations.
  double memory = std::max(squares / (own.count * whole.count), 1.0);
  const auto [best, rival] = peaks.finish(memory);
  const int64_t under =
      std::llround((a.time_of(static_cast<double>(start)) - b.time_of(0) - best.shift) / longer.step());
  const std::vector<double> matched =
      standardized(b.read(under, std::ssize(pattern)), whole.mean, whole.deviation);
  const bool is_fluke = std::abs(best.correlation) < kCloseFit && rests_on_one_event(pattern, matched);
  memory = std::max(memory, memory_of_overlap(pattern, matched));
  const double significance = is_fluke ? 0 : best.significance(memory);
  const Match::Verdict verdict =
      judge(significance, rival.significance(memory), best.correlation, (own.count + whole.count) / memory);
  return {{verdict, best.shift, best.correlation, rival.shift},
          significance,
          width,
          peaks.judge_misfits(long_overlap(pattern, own.count)),
          peaks.closest(0.75 * best.bins, best.shift),
          start};
}

// The sums over all of `a`, whose sample 0 lies on sample `lag` of `b`.
PairSums sums_at(const Band& a, const Band& b, int64_t lag) {
  PairSums sums;
  for (int64_t first = a.skip_gap(0); first < INT64_MAX;) {
    const int64_t count = a.bins_from(first);
    const std::vector<double> x = a.read(first, count);
    const std::vector<double> y = b.read(lag + first / a.stride() * b.stride(), count);
    for (int64_t i = 0; i < count; ++i) sums.add(x[i], y[i]);
    first = a.skip_gap(first + count * a.stride());
  }
  return sums;
}

struct Estimate {
  double shift;
  double doubt;  // Proportional to the standard error.
};

// Climbs from the shift of `near` to the top of the correlation in one band.
std::optional<Estimate> climb(const Band& a, const Band& b, const Match& near) {
  constexpr int kMostTries = 6;
  const double sign = near.correlation < 0 ? -1 : 1;
  const int64_t reach = std::max<int64_t>(b.stride() / 4, 1);
  int64_t lag = std::llround((a.time_of(0) - b.time_of(0) - near.shift) / b.trace().step());
  for (int tries = 0; tries < kMostTries; ++tries) {
    const PairSums middle = sums_at(a, b, lag);
    const Vertex top({sign * sums_at(a, b, lag - reach).correlation(), sign * middle.correlation(),
                      sign * sums_at(a, b, lag + reach).correlation()});
    if (middle.count < kLeastBins || !(top.curvature > 0 && top.height > 0)) break;
    const double move = std::clamp(top.place, -2.0, 2.0) * static_cast<double>(reach);
    if (std::abs(move) > std::max(0.6, static_cast<double>(reach) / 8)) {
      lag += std::llround(move);
      continue;
    }
    const double misfit = std::abs(1 - top.height * top.height) + 1e-6;
    const double bins = static_cast<double>(reach) / static_cast<double>(b.stride());
    const double width = static_cast<double>(b.stride()) * b.trace().step();
    return Estimate{a.time_of(0) - b.time_of(static_cast<double>(lag) + move),
                    width * std::sqrt(misfit / middle.count) * bins * bins / top.curvature};
  }
  return std::nullopt;
}

// Goes on to finer bands, or else to coarser ones, for as long as they give a more exact shift.
double refine(const Trace& shorter, const Trace& longer, const Finding& found, double finest) {
  Match best = found.match;
  double doubt = INFINITY;
  const auto improves = [&](double width) {
    const auto estimate = climb(Band(shorter, width), Band(longer, width), best);
    if (!estimate || estimate->doubt >= doubt) return false;
    best.shift = estimate->shift;
    doubt = estimate->doubt;
    return true;
  };
  improves(found.width);
  double width = found.width;
  while (width > finest && improves(std::max(width / 4, finest))) width /= 4;
  while (width >= found.width && 2 * width * kLeastBins < seconds_of(shorter) && improves(2 * width))
    width *= 2;
  return best.shift;
}

// Drops the most significant findings for as long as their bands hold aliases, and returns the next.
Finding most_significant(const Trace& shorter, std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, &Finding::significance);
  while (!findings.empty() && findings.back().match.verdict != Match::Verdict::flat &&
         Band(shorter, findings.back().width).holds_aliases(findings.back().liveliest))
    findings.pop_back();
  return findings.empty() ? Finding{} : findings.back();
}

// A clear match by significance comes first, then one by misfit, then a motion that repeats.
Finding decide(const Trace& shorter, std::vector<Finding> findings) {
  Finding best = most_significant(shorter, findings);
  // Sharp edges that repeat fall differently between the samples each time, which favours one shift by
  // chance.
  const auto repeats = [](const Finding& found) { return std::abs(found.twin.correlation) >= kExactFit; };
  if (std::abs(best.twin.correlation) >= kCloseFit && std::ranges::any_of(findings, repeats))
    best.match = {Match::Verdict::ambiguous, best.match.shift, best.match.correlation, best.twin.shift};
  if (best.match.verdict == Match::Verdict::clear) return best;
  for (const Match::Verdict verdict : {Match::Verdict::clear, Match::Verdict::ambiguous}) {
    for (const Finding& found : findings) {
      if (found.by_misfit.verdict == verdict && !Band(shorter, found.width).holds_aliases(found.liveliest))
        return {.match = found.by_misfit, .width = found.width};
    }
  }
  return best;
}

}  // namespace

Match find_match(const Trace& first, const Trace& second) {
  const bool is_swapped = seconds_of(second) < seconds_of(first);
  const Trace& shorter = is_swapped ? second : first;
  const Trace& longer = is_swapped ? first : second;
  const double finest = std::max(first.step(), second.step());
  std::vector<Finding> findings;
  for (int octave = std::ilogb(std::max(seconds_of(shorter) / finest / kLeastBins, 0.5)); octave >= 0;
       --octave) {
    const double width = std::ldexp(finest, octave);
    // Finer bands see only a part of the shorter trace, and take the most time.
    if (seconds_of(shorter) / width > Band::kMostBins &&
        most_significant(shorter, findings).match.verdict == Match::Verdict::clear)
      break;
    findings.push_back(search(shorter, longer, width));
  }
  Finding best = decide(shorter, std::move(findings));
  Match& match = best.match;
  if (match.verdict == Match::Verdict::clear) match.shift = refine(shorter, longer, best, finest);
  if (is_swapped) match = {match.verdict, -match.shift, match.correlation, -match.rival_shift};
  return match;
}

bool has_motion(const Trace& trace) {
  for (int octave = 0; static_cast<double>(trace.end() >> octave) >= kLeastBins; ++octave) {
    if (Band(trace, std::ldexp(trace.step(), octave)).survey().deviation > 0) return true;
  }
  return false;
}

}  // namespace sig
