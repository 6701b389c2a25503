#include "kernels/cuda/slot.h"

#include <algorithm>
#include <utility>

#include "kernels/cuda/convert.h"
#include "kernels/cuda/deform.h"
#include "kernels/cuda/fir.h"
#include "kernels/cuda/holes.h"
#include "kernels/cuda/regrid_kernels.h"
#include "kernels/device_bytes.h"

namespace sig::cuda {
namespace {

constexpr size_t kTinyBytes = 4 << 10;

size_t total_size(std::span<const Bytes> pieces) {
  size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size;
  return size;
}

// Whether the kernels should work directly on pinned host memory. That suits only small jobs that read their
// input once: a filter reads each cell many times, and a resampling spline each knot.
bool is_tiny(const Job& job) {
  const auto* resample = std::get_if<ResampleTask>(&job.task);
  const bool reads_once =
      std::holds_alternative<RegridTask>(job.task) ||
      (resample != nullptr && !resample->rules.has_spline && total_size(resample->tables) <= kTinyBytes);
  const auto is_here = [](const Bytes& bytes) { return bytes.size == 0 || is_pinned(bytes.data); };
  return reads_once && total_size(job.input) + job.output.size <= kTinyBytes && is_here(job.output) &&
         std::ranges::all_of(job.input, is_here);
}

}  // namespace

Slot::Slot(int device) : device_(device), report_(allocate_pinned(device, sizeof(Report))) {
  std::construct_at(&report());
}

void Slot::start(Job job, Residents residents, bool expects_missing) {
  job_ = std::move(job);
  queue_ = CudaStream(job_.cuda_stream.value_or(own_queue_.get()));
  residents_ = std::move(residents);
  is_tiny_ = is_tiny(job_);
  has_rows_left_ = false;
  if (const auto* knn = std::get_if<KnnTask>(&job_.task)) return search(*knn);
  scalar_ = job_.scalar();
  const auto* resample = std::get_if<ResampleTask>(&job_.task);
  runs_general_path_ = expects_missing || (residents_.regrid && !residents_.regrid->plan()->has_weights()) ||
                       (resample != nullptr && resample->needs_curves());
  scalar_ == Scalar::f32 ? upload<float>() : upload<double>();
  scalar_ == Scalar::f32 ? compute<float>() : compute<double>();
}

JobStats Slot::finish() {
  check(cudaSetDevice(device_), "start");
  queue_.wait();
  if (std::holds_alternative<FirTask>(job_.task)) {
    report().job_stats.needs_mending = met_missing();
  } else if (met_missing() && !std::exchange(runs_general_path_, true)) {
    scalar_ == Scalar::f32 ? compute<float>() : compute<double>();
    queue_.wait();
  }
  if (residents_.regrid && report().job_stats.needs_mending) {
    has_rows_left_ = true;
    scalar_ == Scalar::f32 ? compute<float>() : compute<double>();
    queue_.wait();
  }
  report().job_stats.is_complete = is_complete();
  return report().job_stats;
}

bool Slot::is_complete() const {
  if (!is_float(job_.output_scalar)) return true;
  if (std::holds_alternative<ConvertTask>(job_.task)) return !is_float(job_.input_scalar);
  return !runs_general_path_ && !met_missing() && !residents_.graph &&
         !(residents_.regrid && residents_.regrid->has_missing_taps());
}

void Slot::release() noexcept {
  // A failure here was reported by finish(), or no longer matters.
  static_cast<void>(cudaStreamSynchronize(queue_.get()));
  job_ = {};
  residents_ = {};
}

Flags Slot::clean_flags(size_t count) {
  const bool is_clean = sizeof(int) + count <= flags_.size() && report().any_flag == 0;
  auto* memory = flags_.reserve<uint8_t>(sizeof(int) + count);
  if (!is_clean) queue_.clear(memory, flags_.size());
  report().any_flag = 0;
  return {memory + sizeof(int), flags_.get<int>(), &report().any_flag};
}

void Slot::join(std::span<const Bytes> pieces, std::byte* to) const {
  for (const Bytes& piece : pieces) {
    queue_.copy(to, piece.data, piece.size);
    to += piece.size;
  }
}

const std::byte* Slot::place(std::span<const Bytes> pieces, DeviceMemory& memory) {
  const size_t size = total_size(pieces);
  const Bytes& whole = *std::ranges::max_element(pieces, {}, &Bytes::size);
  // Kernels read 16 bytes at a time.
  const bool is_aligned = reinterpret_cast<uintptr_t>(whole.data) % 16 == 0;
  if (whole.size == size && (is_tiny_ || (is_aligned && device_of(whole) == device_))) return whole.data;
  if (!is_tiny_) {
    join(pieces, memory.reserve<std::byte>(size));
    return memory.get<std::byte>();
  }
  if (joined_.size == 0) joined_ = allocate_pinned(device_, kTinyBytes);
  std::byte* to = joined_.data;
  for (const Bytes& piece : pieces) to = std::copy_n(piece.data, piece.size, to);
  return joined_.data;
}

void Slot::search(const KnnTask& task) {
  runs_general_path_ = true;
  report().job_stats = {};
  auto* results = output_.reserve<double>(job_.output_count());
  knn_.run(queue_, *residents_.index, {job_.input_scalar, place(job_.input, input_), task.rows, results});
  queue_.copy(job_.output.data, results, job_.output.size);
}

template <class T>
void Slot::upload() {
  const bool is_in_place =
      std::holds_alternative<DeformTask>(job_.task) || std::holds_alternative<ConvertTask>(job_.task);
  DeviceMemory& memory = is_in_place ? output_ : input_;
  if (job_.output_scalar != scalar_) unconverted_.reserve<std::byte>(job_.output.size);
  if (job_.input_scalar != scalar_) {
    widen(queue_, job_.input_scalar, place(job_.input, unconverted_), memory.reserve<T>(job_.input_count()),
          job_.input_count());
    input_at_ = memory.get<T>();
  } else if (is_in_place) {
    join(job_.input, memory.reserve<std::byte>(total_size(job_.input)));
  } else {
    input_at_ = place(job_.input, memory);
  }
  if (const auto* resample = std::get_if<ResampleTask>(&job_.task)) {
    for (size_t i = 0; i < tables_.size(); ++i) tables_at_[i] = place({&resample->tables[i], 1}, tables_[i]);
  }
  if (const auto* regrid = std::get_if<RegridTask>(&job_.task)) {
    for (size_t i = 0; i < regrid->tables.size(); ++i)
      tables_at_[i] = place({&regrid->tables[i].bytes, 1}, tables_[i]);
  }
}

template <class T>
void Slot::compute() {
  const auto* regrid = std::get_if<RegridTask>(&job_.task);
  const auto* resample = std::get_if<ResampleTask>(&job_.task);
  const auto* filter = std::get_if<FirTask>(&job_.task);
  const bool converts = job_.output_scalar != scalar_;
  const bool counts = runs_general_path_ || converts;
  const bool is_direct = (is_tiny_ || device_of(job_.output) == device_) && !converts &&
                         (regrid != nullptr || resample != nullptr || filter != nullptr);
  T* output = is_direct ? job_.output.as<T>().data() : output_.reserve<T>(job_.output_count());
  auto* job_stats = job_stats_.reserve<JobStats>(1);
  report().job_stats = {};
  if (counts) queue_.copy(job_stats, &report().empty, sizeof(JobStats));

  if (regrid != nullptr) apply(*regrid, output, job_stats);
  if (resample != nullptr) apply(*resample, output, job_stats);
  if (filter != nullptr) apply(*filter, output);
  if (const auto* warp = std::get_if<DeformTask>(&job_.task))
    deform(queue_, residents_.graph->view(), *warp->columns, output, warp->rows, lists_);

  if (converts)
    narrow_all(queue_, output, job_.output_scalar, unconverted_.get<void>(), job_.output_count(), job_stats);
  if (!is_direct)
    queue_.copy(job_.output.data, converts ? unconverted_.get<void>() : output, job_.output.size);
  if (counts) queue_.copy(&report().job_stats, job_stats, sizeof(JobStats));
}

template <class View>
View Slot::with_holes_filled(View view, const Flags& flags, JobStats* job_stats) {
  view.input = fill_holes(queue_, view, filled_, flags, job_stats);
  return view;
}

template <class T>
void Slot::apply(const RegridTask& task, T* output, JobStats* job_stats) {
  const DeviceRegrid& regrid = *residents_.regrid;
  const auto view_with = [&]<class Knot>(Knot) {
    return task.with_tables(regrid.view<T, Knot>(static_cast<const T*>(input_at_), output, task.rows),
                            [this](size_t table) { return tables_at_[table]; });
  };
  const Flags flags = clean_flags(task.rows);
  if constexpr (std::is_same_v<T, double>) {
    if (task.has_integer_knots()) return curves_.run(queue_, view_with(LongKnot{}), flags.raised, job_stats);
  }
  RowsView<T> view = view_with(0.0);
  const bool runs_rows = runs_general_path_ && fits_regrid_rows(view);
  if (view.has_fast_path && runs_general_path_ && view.has_spline()) {
    regrid_with_holes_filled(view, flags, job_stats);
  } else if (view.has_fast_path) {
    regrid.run(queue_, view, flags);
  }
  if (runs_rows) regrid_rows(queue_, view, flags, job_stats);
  view.has_fast_path = view.has_fast_path || runs_rows;
  if (runs_rows ? has_rows_left_ : runs_general_path_) curves_.run(queue_, view, flags.raised, job_stats);
}

// Takes some rows at a time, which bounds the memory for the filled copy.
template <class T>
void Slot::regrid_with_holes_filled(const RowsView<T>& view, const Flags& flags, JobStats* job_stats) {
  const int64_t most = std::max<int64_t>((256 << 20) / (view.knots * view.most_parts() * sizeof(T)), 1);
  for (int64_t first = 0; first < view.curves; first += most) {
    RowsView<T> part = view;
    part.input = view.values_of(first);
    part.output += first * view.queries * view.most_parts();
    part.curves = std::min(most, view.curves - first);
    const Flags own{flags.raised + first, flags.seen, flags.any};
    residents_.regrid->run(queue_, with_holes_filled(part, own, job_stats), own);
  }
  restore_ends(queue_, view, flags, job_stats);
}

template <class T>
void Slot::apply(const ResampleTask& task, T* output, JobStats* job_stats) {
  const ColumnsView<T> view =
      task.view(static_cast<const T*>(input_at_), output, [this](size_t table) { return tables_at_[table]; });
  const Flags flags = clean_flags(view.channels());
  const bool has_list = view.rules.tracks.list != nullptr;
  if (has_fixed_weights(view.fast_method())) {
    const bool fills = runs_general_path_ && view.rules.may_fill_holes;
    resample_.run(queue_, fills ? with_holes_filled(view, flags, job_stats) : view, flags);
    if (fills) blank_ends(queue_, view);
  } else if (has_list) {
    queue_.clear(output, job_.output_count() * sizeof(T));  // The host fills channels that are in no track.
  }
  if (runs_general_path_) curves_.run(queue_, view, flags.raised, job_stats);
}

template <class T>
void Slot::apply(const FirTask& task, T* output) {
  // Skips the upload if the weights are unchanged. Holding them stops other weights from reusing the address.
  if (held_weights_.data != task.weights.data) {
    held_weights_ = {};
    queue_.copy(weights_.reserve<std::byte>(task.weights.size), task.weights.data, task.weights.size);
    held_weights_ = task.weights;
  }
  fir(queue_, task.shape, task.form, static_cast<const T*>(input_at_), weights_.get<T>(), output,
      fir_scratch_, clean_flags(1));
}

}  // namespace sig::cuda
