// Handles missing cells for `linear`, `previous` and `nearest`. Only the results next to a missing cell need
// recomputing, so no track is gathered.

#include <algorithm>
#include <array>

#include "kernels/cpu/places.h"
#include "kernels/cpu/resample.h"
#include "kernels/cpu/scan.h"
#include "kernels/cpu/share_with_stats.h"

namespace sig::cpu {
namespace {

constexpr int64_t kBandTracks = 256;
constexpr int64_t kRunQueries = 256;

// Recomputes the results that are not finite in a band of tracks. Queries must come in order.
template <class T>
class Bridger {
 public:
  Bridger(const SplitWindow<T>& window, int64_t first_track)
      : window_(window), view_(window.view), first_track_(first_track) {}

  void run(int64_t first, JobStats& job_stats) {
    const int64_t count = std::min(kRunQueries, view_.queries - first);
    int64_t rows[kRunQueries];
    double shares[kRunQueries];
    place_queries(view_.row_knots, view_.knots, view_.positions.after(first),
                  {rows, static_cast<size_t>(count)}, shares);
    const int parts = view_.rules.tracks.parts;
    const int64_t channels = view_.channels();
    const int64_t first_channel = first_track_ * parts;
    const int64_t end_channel = std::min(first_channel + kBandTracks * parts, channels);
    const T* results = view_.output + first * channels;
    // A band of whole rows is searched in one piece.
    const int64_t height = end_channel - first_channel == channels ? count : 1;
    for (int64_t top = 0; top < count; top += height) {
      const T* end = results + (top + height - 1) * channels + end_channel;
      for (const T* at = results + top * channels + first_channel; (at = find_not_finite(at, end)) < end;
           ++at) {
        const int64_t j = (at - results) / channels;
        bridge((at - results) % channels / parts, first + j, rows[j], job_stats);
        // The second part of a complex cell is done too.
        if (parts == 2 && (at - results) % 2 == 0) ++at;
      }
    }
  }

 private:
  // The rows of a track's nearest samples before and after a query, or a row outside the window if there is
  // none. They are cached, so that a long run of missing cells is scanned once.
  struct Banks {
    int64_t before = 0;
    int64_t after = 0;
  };

  void bridge(int64_t index, int64_t query, int64_t row, JobStats& job_stats) {
    const Track track = view_.rules.tracks[index];
    auto& [before, after] = banks_[index - first_track_];
    if (row >= after) {
      for (before = row; before >= 0 && track.is_missing(window_.row(before));) --before;
      for (after = row + 1; after < view_.knots && track.is_missing(window_.row(after));) ++after;
    }
    int64_t knots[2] = {};
    double values[4] = {};
    int64_t count = 0;
    for (const int64_t i : {before, after}) {
      if (i < 0 || i == view_.knots) continue;
      std::copy_n(window_.row(i) + track.channels[0], track.parts, values + count * track.parts);
      knots[count++] = view_.row_knots[i];
    }
    const Curve<int64_t> curve{knots, values, nullptr, count, view_.longest_step(index), view_.rule(index)};
    int64_t k = -1;
    const Answer answer = view_.evaluate(curve, index, query, k);
    job_stats.outside += answer.is_outside ? 1 : 0;
    job_stats.spoiled += answer.is_spoiled<T>(curve.rule) ? 1 : 0;
    job_stats.bridge.word = std::max(job_stats.bridge.word, Bridge::of(answer.step, index).word);
  }

  const SplitWindow<T>& window_;
  const ColumnsView<T>& view_;
  int64_t first_track_;
  std::array<Banks, kBandTracks> banks_;
};

}  // namespace

template <class T>
void resample_holes(Threads& threads, const SplitWindow<T>& window, JobStats& job_stats) {
  const ColumnsView<T>& view = window.view;
  const int64_t bands = (view.curves + kBandTracks - 1) / kBandTracks;
  const int64_t runs = (view.queries + kRunQueries - 1) / kRunQueries;
  const auto work = [&](int64_t item, int64_t end, JobStats& own) {
    for (int64_t band = item / runs; item < end; ++band) {
      Bridger<T> bridger(window, band * kBandTracks);
      for (; item < std::min(end, (band + 1) * runs); ++item) bridger.run(item % runs * kRunQueries, own);
    }
  };
  share_with_stats(threads, bands * runs, 16 * view.channels() * view.queries / (bands * runs), job_stats,
                   work);
}

template void resample_holes(Threads&, const SplitWindow<float>&, JobStats&);
template void resample_holes(Threads&, const SplitWindow<double>&, JobStats&);

}  // namespace sig::cpu
