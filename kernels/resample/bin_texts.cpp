#include "kernels/resample/bin_texts.h"

#include <utility>

namespace sig {

void BinTexts::feed(const Rows& rows) {
  if (is_open_) bin_.go_to(bin_.row());
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t knot = rows.knot(row);
    if (is_open_ && knot <= bin_.last_knot()) continue;
    std::exchange(is_open_, true) ? bin_.advance_to(knot) : bin_.go_to(bin_.row_of(knot));
    if (times_.count_wanted(bin_.row(), bin_.row() + 1) > 0)
      texts_.emplace_back(bin_.row(), slice(input_, rows, row, 1).carried);
  }
}

void BinTexts::apply(Rows& rows) {
  const int64_t width = input_.carried_columns();
  auto cells = std::make_shared<TextCells>();
  for (int64_t row = 0; row < rows.count; ++row) {
    while (!texts_.empty() && texts_.front().first < rows.offset + row) texts_.pop_front();
    const bool has_own = !texts_.empty() && texts_.front().first == rows.offset + row;
    for (int64_t c = 0; c < width; ++c)
      cells->add(has_own ? (*texts_.front().second)[c] : (*rows.carried)[row * width + c]);
  }
  rows.carried = std::move(cells);
}

}  // namespace sig
