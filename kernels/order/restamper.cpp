#include "kernels/order/restamper.h"

#include <fmt/format.h>

#include <utility>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/order/rows_builder.h"

namespace sig {
namespace {

constexpr size_t kMostUnstampedBytes = size_t{32} << 20;
constexpr size_t kMostHeldRows = size_t{1} << 17;

ClockLimits limits_of(const Schema& schema, const Restamper::Options& options) {
  return {.second = (1 / schema.time.tick()).to_double(),
          .is_live = options.is_live,
          .longest_jump = options.is_live ? options.longest_jump : INT64_MAX,
          .most_held = std::clamp<size_t>(kMostUnstampedBytes / schema.row_bytes(), 16, kMostHeldRows)};
}

Rows with_times(Rows rows, std::span<const Verdict> verdicts) {
  rows.times = allocate_bytes(verdicts.size() * sizeof(int64_t));
  std::ranges::transform(verdicts, rows.times.as<int64_t>().begin(), &Verdict::time);
  return rows;
}

}  // namespace

Restamper::Restamper(const Schema& schema, const Options& options)
    : schema_(schema),
      options_(options),
      limits_(limits_of(schema, options)),
      guard_(limits_.second, limits_.longest_jump),
      dejitterer_(limits_) {}

std::vector<Restamper::Stretch> Restamper::feed(const Rows& rows) {
  if (rows.count == 0) return {};
  const auto stamps = rows.times.as<const int64_t>();
  if (!options_.dejitters && (!options_.is_live || guard_.lets_pass(stamps))) return {{rows}};

  Verdicts verdicts;
  verdicts.reserve(stamps.size());
  for (const int64_t stamp : stamps) guard_.add(stamp, verdicts);
  held_.push_back(rows);
  std::vector<Stretch> stretches = release(options_.dejitters ? dejitter(verdicts, false) : verdicts);
  // Upstream may want its buffer back.
  if (!held_.empty()) held_.back() = copy_of(schema_, held_.back(), 0, held_.back().count);
  return stretches;
}

std::vector<Restamper::Stretch> Restamper::flush() {
  Verdicts verdicts;
  guard_.flush(!options_.is_live, verdicts);
  return release(options_.dejitters ? dejitter(verdicts, true) : verdicts);
}

Verdicts Restamper::dejitter(const Verdicts& guarded, bool is_end) {
  Verdicts verdicts;
  verdicts.reserve(guarded.size());
  const auto lend_stamp = [&] {
    for (; borrowers_ > 0; --borrowers_) dejitterer_.add(last_stamp_, verdicts);
  };
  for (const Verdict& verdict : guarded) {
    ++borrowers_;
    if (verdict.kind == Verdict::Kind::garbled) {
      garbled_rows_.push_back(guarded_rows_);
    } else {
      last_stamp_ = verdict.time;
    }
    if (verdict.kind != Verdict::Kind::garbled || std::cmp_greater(borrowers_, limits_.most_held))
      lend_stamp();
    ++guarded_rows_;
  }
  if (is_end) {
    lend_stamp();
    dejitterer_.flush(verdicts);
  }
  return verdicts;
}

// Applies `verdicts` to the oldest held rows, and returns those rows.
std::vector<Restamper::Stretch> Restamper::release(const Verdicts& verdicts) {
  std::vector<Stretch> stretches;
  for (std::span<const Verdict> left = verdicts; !left.empty();) {
    Rows& oldest = held_.front();
    const int64_t count = std::min<int64_t>(oldest.count, std::ssize(left));
    cut(oldest, left.first(count), stretches);
    left = left.subspan(count);
    if (count < oldest.count) {
      oldest = slice(schema_, oldest, count, oldest.count - count);
    } else {
      held_.pop_front();
    }
  }
  return stretches;
}

void Restamper::cut(const Rows& rows, std::span<const Verdict> verdicts, std::vector<Stretch>& stretches) {
  int64_t first = 0;
  const auto close = [&](int64_t end) {
    if (end == first) return;
    const Rows part = slice(schema_, rows, first, end - first);
    stretches.push_back({options_.dejitters ? with_times(part, verdicts.subspan(first, end - first)) : part,
                         verdicts[first].kind == Verdict::Kind::clock_set});
  };
  for (int64_t row = 0; row < std::ssize(verdicts); ++row) {
    const Verdict::Kind kind = verdicts[row].kind;
    note(rows, row, kind);
    if (kind != Verdict::Kind::garbled && kind != Verdict::Kind::clock_set) continue;
    close(row);
    first = kind == Verdict::Kind::garbled ? row + 1 : row;
  }
  close(std::ssize(verdicts));
}

void Restamper::note(const Rows& rows, int64_t row, Verdict::Kind kind) {
  if (!garbled_rows_.empty() && garbled_rows_.front() == released_rows_) {
    garbled_rows_.pop_front();
    garbled_.add(rows, row);
  }
  ++released_rows_;
  if (kind == Verdict::Kind::plain) return;
  if (kind == Verdict::Kind::garbled) garbled_.add(rows, row);
  if (kind == Verdict::Kind::early) early_.add(rows, row);
  if (kind == Verdict::Kind::shifted) shifted_.add(rows, row);
  if (kind == Verdict::Kind::clock_set) clock_set_.add(rows, row);
  if (kind == Verdict::Kind::unfitted) unfitted_.add(rows, row);
}

void Restamper::report(Reporter& reporter, bool is_end) {
  if (garbled_.should_warn(is_end)) {
    reporter.warn(
        Code::repaired, at(garbled_.first_place), "{} garbled, far from the times before and after, and {}",
        counted(garbled_.count, "stamp was", "stamps were"), options_.dejitters ? "replaced" : "skipped");
  }
  if (clock_set_.should_warn(is_end)) {
    reporter.warn(Code::repaired, at(clock_set_.first_place),
                  "the clock was set back{}, and the signal started anew ({})",
                  options_.is_live ? Message(" or jumped past `max-fill`") : Message(),
                  counted(clock_set_.count, "time", "times"));
  }
  if (shifted_.should_warn(is_end)) {
    reporter.warn(Code::repaired, at(shifted_.first_place),
                  "`dejitter` started anew after a dropout or a shift of the clock ({})",
                  counted(shifted_.count, "time", "times"));
  }
  if (early_.should_warn(is_end)) {
    reporter.warn(Code::repaired, at(early_.first_place),
                  "{} stamped too early; `dejitter` takes rows in the order in which they came",
                  counted(early_.count, "row was", "rows were"));
  }
  if (unfitted_.should_warn(is_end)) {
    reporter.warn(Code::repaired, at(unfitted_.first_place),
                  "`dejitter` found no rising line through {}, and left them as they are",
                  counted(unfitted_.count, "stamp", "stamps"));
  }
  if (options_.dejitters) report_fit(reporter, is_end);
}

void Restamper::report_fit(Reporter& reporter, bool is_end) {
  const FitRecord& record = dejitterer_.record();
  if (record.rows == 0) return;
  const uint64_t rows = record.rows + record.delayed;
  const bool is_uneven = (shifted_.count >= 5 && shifted_.count > rows / 50) ||
                         (record.astray >= 50 && record.astray > rows / 10) ||
                         (record.delayed >= 50 && record.delayed > rows / 3 && (is_end || rows >= 10'000));
  if (is_uneven && !std::exchange(has_told_uneven_, true)) {
    reporter.warn(Code::inaccurate,
                  "the rows do not look evenly sampled, so `dejitter` may give them wrong times; without it "
                  "they keep their stamps");
  }
  if (!is_end) return;
  const auto fitted = static_cast<double>(record.rows);
  std::string text =
      fmt::format("dejittered to {:.7g} Hz, removing {} rms", limits_.second * fitted / record.steps,
                  describe_seconds(std::sqrt(record.squares / fitted) / limits_.second));
  if (record.delayed > 0) {
    text += fmt::format(" and delays of up to {}", describe_seconds(record.longest_delay / limits_.second));
  }
  reporter.summarize(text);
}

std::optional<double> Restamper::fitted_step() const {
  const FitRecord& record = dejitterer_.record();
  if (record.rows == 0) return std::nullopt;
  return record.steps / static_cast<double>(record.rows) / limits_.second;
}

void Restamper::count(Stats& stats) const {
  if (!options_.dejitters) stats.garbled += garbled_.count;
}

}  // namespace sig
