#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/arrow/stream.h"
#include "formats/mcap/cdr.h"
#include "formats/mcap/plan.h"
#include "kernels/base/bytes.h"

namespace sig::mcap {

// Decodes messages by a plan, into one batch of Arrow columns.
class BatchDecoder {
 public:
  // A sequence that has another length than in the plan.
  struct Change {
    const Step* step;
    uint32_t length;
  };

  explicit BatchDecoder(const DecodingPlan& plan);

  [[nodiscard]] size_t rows() const { return row_; }
  [[nodiscard]] bool is_full() const { return row_ == capacity_ || text_bytes_ >= 1 << 20; }
  // Returns the first change that the message shows.
  std::optional<Change> add(std::string_view message);

  // Each row's header.stamp in nanoseconds. Empty if the type has none.
  [[nodiscard]] const std::vector<int64_t>& stamps() const { return stamps_; }
  // Appends the plan's columns. Those that are not read have the null type.
  void finish(std::vector<arrow::Data>& columns);

 private:
  struct Texts {
    std::vector<int32_t> offsets = {0};
    std::string bytes;
  };

  void run(std::span<const Step> steps, CdrReader& reader);
  void store_numbers(const Step& step, uint32_t count, CdrReader& reader);
  template <class T>
  void scatter(const char* from, uint32_t count, bool swaps, std::byte* to) const;
  void store_text(const Step& step, CdrReader& reader);
  void store_sequence(const Step& step, CdrReader& reader);
  void store_null(size_t column);
  [[nodiscard]] arrow::Data finish_column(size_t column);

  const DecodingPlan& plan_;
  size_t capacity_ = 0;
  // For a number, where its column starts in `numbers_`. For a string, its index in `texts_`.
  std::vector<size_t> places_;
  Bytes numbers_;
  std::vector<Texts> texts_;
  std::vector<std::vector<uint8_t>> validity_;  // For each column; empty until it has a null.
  std::vector<int64_t> stamps_;
  size_t row_ = 0;
  size_t text_bytes_ = 0;
  std::optional<Change> change_;
};

}  // namespace sig::mcap
