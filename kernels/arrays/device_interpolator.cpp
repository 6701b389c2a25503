#include "kernels/arrays/device_interpolator.h"

#include <algorithm>

#include "kernels/resample/interpolator.h"

namespace sig {

DeviceInterpolator::DeviceInterpolator(DeviceInterpolation& how, const Signal& signal, DeviceStage& next,
                                       DeviceFindings& findings)
    : how_(how),
      signal_(signal),
      next_(next),
      findings_(findings),
      reach_(reach_of(how.method, how.computed_in.scalar)),
      limits_(how.gap_rules, how.method, how.unlimited, signal.columns),
      window_(0),
      next_output_(signal.wanted.first),
      is_passing_(how.only_fills) {
  Schema schema;
  schema.type = how.computed_in;
  schema.columns = signal.columns;
  rules_ =
      rules_for(schema, {nullptr, schema.columns, how.method, schema.type.parts}, how.ends, !how.is_live);
  rules_.longest_step = limits_.least();
}

DeviceCells DeviceInterpolator::cells_of(const Array& dense) const {
  return {dense.data, how_.computed_in.scalar, how_.computed_in.parts, dense.shape[0], signal_.columns};
}

void DeviceInterpolator::take(ArrayCall& call, const Array& rows, bool is_last) {
  const int64_t fitting = DeviceInterpolation::kMostNumbers / rules_.channels;
  const int64_t most = std::max(
      static_cast<int64_t>(static_cast<double>(fitting) * std::min(signal_.step, 1.0)), int64_t{4} * reach_);
  for_each_chunk(call, rows, most, is_last,
                 [&](const Array& chunk, bool ends) { take_chunk(call, chunk, ends); });
  if (!is_last) window_.own(call, type());
}

void DeviceInterpolator::take_chunk(ArrayCall& call, const Array& chunk, bool is_last) {
  const int64_t fresh = window_.end();
  window_.append(call, chunk, type());
  const int64_t end_row = window_.end();
  if (chunk.shape[0] == 0 && !is_last) return;
  DeviceWindow dense(window_.first(), call.dense(window_.rows(window_.first(), end_row), type()));
  const DeviceCells cells = cells_of(dense.rows(fresh, end_row));
  if (is_passing_ && how_.may_miss && cells.rows > 0)
    is_passing_ = !has_missing(call, dense.rows(fresh, end_row));
  if (how_.may_miss) {
    int64_t done = fresh;
    for (const DeviceGapLimits::Change& change : limits_.watch(call, how_.number, cells, fresh)) {
      if (std::exchange(done, change.row) < change.row && !is_passing_) advance(call, dense, change.row);
      limits_.apply(change);
    }
  }
  if (is_passing_) {
    pass(call, dense, is_last);
    dense.keep_from(end_row - int64_t{2} * reach_);
  } else if (is_last) {
    emit_until(call, dense, end_row, signal_.clock.first_from(end_row), true);
  } else {
    advance(call, dense, end_row);
  }
  window_.keep_from(dense.first());
}

void DeviceInterpolator::pass(ArrayCall& call, const DeviceWindow& dense, bool is_last) {
  const int64_t end = std::min(signal_.clock.first_from(dense.end()), signal_.wanted.second);
  const int64_t count = std::max<int64_t>(end - next_output_, 0);
  const int64_t first_row = count > 0 ? signal_.clock.from(next_output_).whole : dense.first();
  next_output_ += count;
  next_.take(call, dense.rows(first_row, first_row + count), is_last);
}

int64_t DeviceInterpolator::farthest(ArrayCall& call, const DeviceWindow& dense, int64_t row) {
  int64_t distance = reach_ - 1;
  if (how_.may_miss) {
    const Bytes table = limits_.table(call);
    const DeviceReach reach{reach_, reach_ - 1 + (rules_.may_fill_holes ? reach_ - kEndKnots : 0),
                            limits_.least(), reinterpret_cast<const int64_t*>(table.data)};
    const DeviceCells cells = cells_of(dense.rows(dense.first(), row + 1));
    distance = std::max(distance, how_.number.after(call, [&](int64_t* result) {
      queue_reach(call.cuda_stream(), cells, reach, result);
    }));
  }
  return std::max(row - distance, dense.first());
}

void DeviceInterpolator::advance(ArrayCall& call, DeviceWindow& dense, int64_t end_row) {
  const Clock& clock = signal_.clock;
  const int64_t waiting = farthest(call, dense, end_row - 1);
  // Except with a spline, an output that falls on a row needs no later one.
  emit_until(call, dense, end_row, rules_.has_spline ? clock.first_from(waiting) : clock.first_after(waiting),
             false);
  const int64_t next_row = next_output_ < signal_.wanted.second ? clock.from(next_output_).whole : end_row;
  dense.keep_from(farthest(call, dense, std::clamp(next_row, dense.first(), end_row - 1)));
}

void DeviceInterpolator::emit_until(ArrayCall& call, const DeviceWindow& dense, int64_t end_row, int64_t end,
                                    bool is_last) {
  const Array input = dense.rows(dense.first(), end_row);
  end = std::min(end, signal_.wanted.second);
  if (is_last && next_output_ >= end) return next_.take(call, input.part(0, {0, 0}), true);
  // Each job reads the whole window, so a window that a gap has made long takes few jobs.
  const int64_t most = std::max(2 * DeviceInterpolation::kMostNumbers / rules_.channels, input.shape[0]);
  while (next_output_ < end) {
    call.check_interrupt();
    const int64_t count = std::min(end - next_output_, most);
    const auto destination = next_.destination(count);
    const Array output = destination && is_dense_and_aligned(*destination, type())
                             ? *destination
                             : call.allocate(type(), input.part(0, {0, count}).shape);
    ResampleTask task{rules_, input.shape[0], dense.first(), count, signal_.clock.from(next_output_), {}};
    task.tables[ResampleTask::limit_table] = limits_.table(call);
    const Scalar scalar = how_.computed_in.scalar;
    const Job job{std::move(task), scalar, {Bytes{}, input.bytes()}, scalar, output.bytes()};
    note(call, call.run(*how_.backend, job), output);
    next_output_ += count;
    next_.take(call, output, is_last && next_output_ == end);
  }
}

bool DeviceInterpolator::has_missing(ArrayCall& call, const Array& dense) {
  const auto search = [&](int64_t* flag) {
    queue_search_for_missing(call.cuda_stream(), cells_of(dense), flag);
  };
  return how_.number.after(call, search) != 0;
}

void DeviceInterpolator::note(ArrayCall& call, JobStats job_stats, const Array& output) {
  // The job does not count the few results beyond a column's ends that blank_ends() leaves missing.
  if (rules_.may_fill_holes && !job_stats.is_complete && job_stats.spoiled == 0 &&
      findings_.job_stats.outside + job_stats.outside == 0) {
    for (const int64_t row : {int64_t{0}, output.shape[0] - 1})
      job_stats.outside += has_missing(call, output.part(0, {row, 1})) ? 1 : 0;
  }
  const double step = job_stats.bridge.step();
  const int64_t column = job_stats.bridge.curve();
  const bool is_usual = step <= 10 * limits_.usual_step(column);
  job_stats.bridge = is_usual ? Bridge{} : Bridge::of(step, signal_.first_column + column);
  findings_.job_stats.add(job_stats);
}

}  // namespace sig
