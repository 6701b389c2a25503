// How an Aligner makes rows of its inputs' results.

#include <algorithm>

#include "kernels/align/aligner.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/times/calendar.h"

namespace sig {
namespace {

// Some of an input's values, and where they go in the joined rows.
struct Patch {
  Bytes values;
  int64_t rows;
  int64_t first;  // The index of their first scalar in the joined rows.
};

void write(const Patch& patch, Scalar scalar, int64_t stride, std::span<double> joined) {
  with_scalar(scalar, [&]<class T>(T) {
    const auto values = patch.values.as<const T>();
    const int64_t width = std::ssize(values) / patch.rows;
    for (int64_t row = 0; row < patch.rows; ++row)
      std::copy_n(values.data() + row * width, width, joined.data() + patch.first + row * stride);
  });
}

// Copies the residuals of `part` into `joined`, from cell `first` on.
void add_residuals(const Rows& part, int64_t first, int64_t stride, Rows& joined) {
  if (joined.residuals.size == 0) joined.residuals = zero_residuals(joined.count * stride);
  const auto residuals = part.residuals.as<const int16_t>();
  const int64_t width = std::ssize(residuals) / part.count;
  for (int64_t row = 0; row < part.count; ++row)
    std::copy_n(&residuals[row * width], width, &joined.residuals.as<int16_t>()[first + row * stride]);
}

// An epoch time gets its date too.
std::string describe_moment(const Rational& seconds, int utc_offset) {
  const std::string number = fmt::format("{:.15g} s", seconds.to_double());
  const std::string time = describe_time(seconds, utc_offset);
  return time == number ? number : fmt::format("{} ({})", time, number);
}

}  // namespace

// The span in effect. It is `automatic` only while live inputs set it.
Span Aligner::span() const {
  if (options_.span != Span::automatic) return options_.span;
  if (has_only_frames()) return Span::frames;
  if (!is_live_) return Span::common;
  const bool has_live_rows = std::ranges::any_of(sources_, [](const Source& source) {
    return source.aligned.input().is_live && (source.aligned.arrivals().span() || !source.aligned.is_done());
  });
  return has_live_rows ? Span::automatic : Span::all;
}

bool Aligner::sets_span(const Source& source, Span span) {
  if (span == Span::frames) return source.slot == 0;
  return span != Span::automatic || source.aligned.input().is_live;
}

int64_t Aligner::first_row() const {
  const Span span = this->span();
  std::optional<int64_t> first;
  for (const Source& source : sources_) {
    const int64_t own = source.aligned.first();
    if (span == Span::common ? source.joined_late : !sets_span(source, span)) continue;
    if (own != AlignedInput::kNoRow) {
      first = span == Span::common ? std::max(first.value_or(own), own) : std::min(first.value_or(own), own);
    } else if (span != Span::common && source.aligned.passed() == AlignedInput::kNoRow) {
      return AlignedInput::kNoRow;
    }
  }
  if (span == Span::automatic || span == Span::frames) return first.value_or(AlignedInput::kNoRow);
  // All the original inputs may have been removed, so falls back to an input that joined later.
  for (auto source = sources_.begin(); !first && source != sources_.end(); ++source) {
    if (source->aligned.first() != AlignedInput::kNoRow) first = source->aligned.first();
  }
  return first.value_or(AlignedInput::kNoRow);
}

// Returns the row after the last output row, or INT64_MAX while that is unknown.
int64_t Aligner::end_row() const {
  if (absent_passed_) return INT64_MAX;
  const Span span = this->span();
  int64_t common = INT64_MAX;
  int64_t any = AlignedInput::kNoRow;
  for (const Source& source : sources_) {
    const int64_t end = source.aligned.is_done() ? source.aligned.settled() : INT64_MAX;
    if (sets_span(source, span)) any = std::max(any, end);
    if (!source.is_removed) common = std::min(common, end);
  }
  if (list_ && !list_->is_open()) any = std::min(any, list_->end());
  return span == Span::common ? std::min(common, any) : any;
}

// Emits the rows that no input holds back. Returns whether it made progress.
bool Aligner::join() {
  if (is_over_) return false;
  const int64_t before = next_;
  const int64_t last = end_row();
  int64_t end = absent_passed_.value_or(last);
  for (const Source& source : sources_) end = std::min(end, source.aligned.passed());
  if (!has_begun_) next_ = std::max(next_, first_row());
  deliver([&] {
    while (next_ != AlignedInput::kNoRow && next_ < end) {
      if (!has_begun_) announce();
      skip_empty(end);
      if (next_ < end) emit(end);
    }
  });
  // Dropping rows before the span moves no output, but it lets a full input go on.
  bool has_made_room = false;
  for (Source& source : sources_) {
    ResultQueue& results = source.aligned.results();
    const bool was_full = results.is_full();
    results.drop_before(next_);
    has_made_room = has_made_room || (was_full && !results.is_full());
  }
  if (list_) list_->drop_before(next_);
  // With every input removed, others may yet come.
  is_over_ = (next_ >= last || (next_ == AlignedInput::kNoRow && last != INT64_MAX && end == last)) &&
             !std::ranges::all_of(sources_, &Source::is_removed);
  return is_over_ || next_ != before || has_made_room;
}

// Runs `body`. If it throws, rows may be missing from the output, so no more follow.
void Aligner::deliver(const std::function<void()>& body) {
  try {
    body();
  } catch (...) {
    is_over_ = true;
    throw;
  }
}

void Aligner::announce() {
  has_begun_ = true;
  origin_row_ = next_ == AlignedInput::kNoRow ? 0 : next_;
  if (output_.time.timing == Timing::regular) {
    // The origin is the last grid time up to the first row that is a whole number of ticks from zero.
    const Rational step = output_.time.step();
    origin_row_ = to_int64(floor_divide(origin_row_, step.den()) * step.den());
    output_.time.origin = to_int64((zero_.value_or(0) + origin_row_ * step).round());
  }
  output_stage_.set_schema(output_);
}

// Skips the rows that no input covers, if they are to be dropped. Otherwise checks them against `max-fill`.
void Aligner::skip_empty(int64_t end) {
  int64_t filled = end;
  for (const Source& source : sources_) {
    const auto results = source.aligned.results().after(next_);
    if (!results.empty()) filled = std::min(filled, std::max(results.front().rows.offset, next_));
  }
  const Int128 count = Int128{filled} - next_;
  const bool is_too_long = count > options_.resample.max_fill && output_.time.timing == Timing::regular;
  if (is_too_long && !options_.resample.drops_missing && !is_live()) {
    throw Error(
        "no input has rows for {} from {} on, which takes {} output rows, past the limit of {}; mend the "
        "times with `time-offset`, leave the rows out with `gaps=drop`, or raise `max-fill`",
        describe_seconds((count / output_.time.rate).to_double()),
        describe_moment((zero_.value_or(0) + next_ * output_.time.step()) * output_.time.tick(),
                        output_.time.utc_offset),
        count, options_.resample.max_fill);
  }
  if (is_too_long || options_.resample.drops_missing) next_ = filled;
}

std::shared_ptr<const TextCells> Aligner::join_carried(int64_t end) const {
  const int64_t width = output_.carried_columns();
  if (width == 0) return nullptr;
  std::vector<std::string_view> texts((end - next_) * width);
  for (const auto& [aligned, delay, slot, joined_late, is_removed] : sources_) {
    const int64_t own = aligned.schema().carried_columns();
    if (own == 0) continue;
    for (const auto& result : aligned.results().after(next_)) {
      const Rows& rows = result.rows;
      if (rows.offset >= end) break;
      for (int64_t row = std::max(rows.offset, next_); row < std::min(result.end(), end); ++row) {
        for (int64_t c = 0; c < own; ++c)
          texts[(row - next_) * width + slots_[slot].first_carried + c] =
              (*rows.carried)[(row - rows.offset) * own + c];
      }
    }
  }
  auto cells = std::make_shared<TextCells>();
  for (const std::string_view text : texts) cells->add(text);
  return cells;
}

// Emits one job's worth of the rows before `end`.
void Aligner::emit(int64_t end) {
  const int64_t stride = output_.columns * input_type_.parts;
  const int64_t most =
      rows_per_job(8 * (stride * sizeof(double) + output_.carried_columns() * sizeof(std::string_view)));
  end = static_cast<int64_t>(std::min<Int128>(end, Int128{next_} + most));
  for (const Source& source : sources_) {
    size_t text = 0;
    for (const auto& result : source.aligned.results().after(next_)) {
      if (result.end() >= end) break;
      text += result.text_bytes;
      if (text >= kMostTextBytes / 2) end = result.end();
    }
  }
  std::vector<Patch> patches;
  Rows rows;
  rows.count = end - next_;
  for (const auto& [aligned, delay, slot, joined_late, is_removed] : sources_) {
    for (const auto& result : aligned.results().after(next_)) {
      const int64_t first = std::max(result.rows.offset, next_);
      const int64_t count = std::min(result.end(), end) - first;
      if (count <= 0 || aligned.schema().has_placeholder) break;
      Rows part = result.rows;
      part.carried.reset();
      part = slice(aligned.schema(), part, first - part.offset, count);
      patches.push_back(
          {part.values, count, (first - next_) * stride + slots_[slot].first_column * input_type_.parts});
      if (part.residuals.size > 0) add_residuals(part, patches.back().first, stride, rows);
    }
  }
  rows.offset = to_int64(Int128{next_} - origin_row_);
  if (list_) rows.times = list_->slice(next_, rows.count);
  if (calendar_times_) {
    rows.times = calendar_times_->stamps(next_, rows.count);
    calendar_times_->calendar()->add_offsets(rows, output_.time.tick());
  }
  rows.carried = join_carried(end);
  next_ = end;
  auto fill = [patches = std::move(patches), scalar = input_type_.scalar, stride](std::span<double> joined) {
    for (const Patch& patch : patches) write(patch, scalar, stride, joined);
  };
  output_stage_.submit_through_host(std::nullopt, {}, std::move(rows), std::move(fill),
                                    options_.resample.drops_missing);
}

std::optional<Message> Aligner::describe_no_overlap() const {
  std::optional<Rational> latest_start;
  std::optional<Rational> earliest_end;
  bool has_empty = false;
  std::string spans;
  for (const Source& source : sources_) {
    const auto& span = source.aligned.arrivals().span();
    spans += (spans.empty() ? "" : "; ") + source.aligned.input().name;
    if (!span) {
      spans += " has no rows";
      has_empty = true;
      continue;
    }
    spans += fmt::format(" runs from {} to {}{}", describe_moment(span->first, output_.time.utc_offset),
                         describe_moment(span->second, output_.time.utc_offset),
                         source.aligned.has_input_ended() ? "" : " so far");
    latest_start = std::max(latest_start.value_or(span->first), span->first);
    earliest_end = std::min(earliest_end.value_or(span->second), span->second);
  }
  if ((!has_empty || span() != Span::common) && latest_start <= earliest_end) return std::nullopt;
  return Message(
      "the inputs do not overlap in time: {}. `time-offset` moves an input, `time-unit` and `timezone` say "
      "how to read its times",
      spans);
}

}  // namespace sig
