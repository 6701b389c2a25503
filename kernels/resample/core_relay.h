#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/resample/resample_core.h"

namespace sig {

// Feeds ordered rows to a ResampleCore, and hands the signal on to a new core when the output times change.
//
// For a while both cores get the rows. The seam lies far enough ahead for the new one to have all the samples
// that its first output needs, and the old one runs on until it has given every row before the seam. So each
// result is that of an unbroken signal, and no rows need be kept in case of a change.
class CoreRelay final : public OrderedSink {
 public:
  // As for ResampleCore.
  CoreRelay(const StreamContext& context, const Schema& input, const ResampleOptions& options);

  // The core that gives the output now.
  [[nodiscard]] ResampleCore& core() const { return later_ ? later_->core : *first_; }

  // Changes to these options from the next rows on, in place of any change that is under way. `input` may
  // differ only in the types of its columns. Throws Error, and changes nothing, if the two do not suit each
  // other. Returns the longest jump for the RowOrderer.
  int64_t change(Schema input, ResampleOptions options);

  void preview(const Rows& rows) override;
  void feed(const Rows& rows, bool more_follows) override;
  void end_signal(bool is_last) override;
  void clear();

  // As in ResampleCore.
  void give_up();
  void count(Stats& stats) const;
  [[nodiscard]] double look_ahead(int64_t rows_upstream) const;

 private:
  struct Setup {
    Schema input;
    ResampleOptions options;
  };
  struct Leg {
    Leg(const StreamContext& context, Setup given)
        : setup(std::move(given)), core(context, setup.input, setup.options) {}

    Setup setup;
    ResampleCore core;
  };

  void start_next(const Rows& rows);
  [[nodiscard]] Position<int64_t> continue_grid(Target& target, const Rational& step, int64_t earliest) const;
  void feed_next(const Rows& rows);
  void hand_over();
  void drop_next();
  void forget_signal();

  StreamContext context_;
  std::unique_ptr<ResampleCore> first_;  // It stays, since the RowOrderer uses its tracks.
  std::unique_ptr<Leg> later_;           // Its latest successor.
  std::unique_ptr<Leg> asked_;           // A change that has not begun.
  std::unique_ptr<Leg> next_;            // A change that is under way.
  int64_t seam_knot_ = 0;
  std::vector<Rows> held_;  // The rows from seam_knot_ on, whose results must wait for those of the old core.
  // The last change, if its grid was made to pass through the seam. The next signal gets it as it was asked
  // for.
  std::unique_ptr<Setup> unshifted_;
  Stats earlier_;  // Of the cores that have handed over.
};

}  // namespace sig
