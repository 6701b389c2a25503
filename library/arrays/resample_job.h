#pragma once

#include "kernels/arrays/array.h"
#include "library/operations/resample.h"
#include "library/options/option_text.h"

namespace sig {

// What the options ask of resampling arrays. Axis 0 of an array is time, and each index of the other axes is
// a column of regular rows.
class ResampleJob : private Caller {
 public:
  // Throws UsageError.
  explicit ResampleJob(OptionTexts options);
  ResampleJob(const ResampleJob&) = delete;
  ResampleJob& operator=(const ResampleJob&) = delete;
  ~ResampleJob() override = default;

  [[nodiscard]] const OptionTexts& option_texts() const { return option_texts_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] bool is_live() const { return settings_.flag("live"); }

  [[nodiscard]] Schema schema(ElementType type, int64_t columns) const;
  [[nodiscard]] ElementType result_type(ElementType type) const;
  // With the method decided.
  [[nodiscard]] ResampleOptions options(const Schema& schema) const;

  // The numbers of the output rows of a signal of `length` rows. Unset if they depend on its values, or if
  // the options name columns. If set, any group of columns can be resampled apart from the others.
  [[nodiscard]] std::optional<IndexRange> output_rows(int64_t length) const;

  // For `whole_start`, see Target.
  std::unique_ptr<Stream> make_stream(const Schema& schema, const StreamContext& context,
                                      std::optional<int64_t> whole_start);

 private:
  [[nodiscard]] Settings current_settings() const override { return settings_; }

  OptionTexts option_texts_;
  Settings settings_;
  ResampleOperation operation_{*this};
};

}  // namespace sig
