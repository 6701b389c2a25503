#pragma once

#include <algorithm>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cpu/moments.h"
#include "kernels/cpu/share_with_stats.h"

// The general path of regrid, a query at a time. It takes the rows that regrid_curves() leaves.
namespace sig::cpu {

template <class View>
class CurveWorker {
  using Knot = typename View::Knot;

 public:
  explicit CurveWorker(const View& view) : view_(view) {}

  void run(int64_t index, JobStats& job_stats) {
    const Rule rule = view_.rule(index);
    gather(index, rule);
    for (int64_t i = 0; i < std::ssize(knots_); ++i) {
      if (is_in_order(knots_.data(), i)) continue;
      job_stats.first_disordered = std::min<uint64_t>(job_stats.first_disordered, index);
      return;
    }
    moments_.resize(rule.method == Method::spline ? values_.size() : 0);
    const Curve<Knot> curve{
        knots_.data(), values_.data(), moments_.data(), std::ssize(knots_), view_.longest_step(index), rule};
    if (rule.method == Method::spline) solve_moments(curve, View::kStages, moments_.data(), job_stats);

    int64_t k = -1;
    double longest = 0;
    for (int64_t j = 0; j < view_.queries; ++j) {
      const Answer answer = view_.evaluate(curve, index, j, k);
      job_stats.outside += answer.is_outside ? 1 : 0;
      job_stats.spoiled += answer.is_spoiled<typename View::Sample>(rule) ? 1 : 0;
      longest = std::max(longest, answer.step);
    }
    job_stats.bridge.word = std::max(job_stats.bridge.word, Bridge::of(longest, index).word);
  }

 private:
  void gather(int64_t index, const Rule& rule) {
    knots_.clear();
    values_.clear();
    const bool is_falling = view_.is_falling(index);
    for (int64_t i = 0; i < view_.knots; ++i) {
      Knot knot{};
      Value value{};
      if (!view_.read(index, is_falling ? view_.knots - 1 - i : i, knot, value)) continue;
      knots_.push_back(knot);
      for (int p = 0; p < rule.parts; ++p) values_.push_back(value.part[p]);
    }
  }

  const View& view_;
  std::vector<Knot> knots_;
  std::vector<double> values_;
  std::vector<double> moments_;
};

template <class View>
void run_curves(Threads& threads, const View& view, const uint8_t* flags, JobStats& job_stats) {
  std::vector<int64_t> wanted;
  for (int64_t index = 0; index < view.curves; ++index) {
    if (view.is_wanted(index, flags)) wanted.push_back(index);
  }
  const auto work = [&](int64_t first, int64_t end, JobStats& own) {
    CurveWorker<View> worker(view);
    for (int64_t i = first; i < end; ++i) worker.run(wanted[i], own);
  };
  share_with_stats(threads, std::ssize(wanted), 64 * (view.knots + view.queries), job_stats, work);
}

}  // namespace sig::cpu
