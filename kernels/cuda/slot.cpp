#include "kernels/cuda/slot.h"

#include <algorithm>

#include "kernels/cuda/convert.h"
#include "kernels/cuda/deform.h"
#include "kernels/cuda/fir.h"

namespace sig::cuda {

Slot::Slot(int device) : device_(device), report_(allocate_pinned(device, sizeof(Report))) {
  std::construct_at(&report());
}

void Slot::start(Job job, Residents residents, bool expects_missing) {
  job_ = std::move(job);
  residents_ = std::move(residents);
  if (const auto* knn = std::get_if<KnnTask>(&job_.task)) return search(*knn);
  scalar_ = job_.scalar();
  const auto* resample = std::get_if<ResampleTask>(&job_.task);
  const bool with_curves = expects_missing ||
                           (residents_.regrid && !residents_.regrid->plan()->has_weights()) ||
                           (resample != nullptr && resample->needs_curves());
  scalar_ == Scalar::f32 ? compute<float>() : compute<double>();
  scalar_ == Scalar::f32 ? complete<float>(with_curves) : complete<double>(with_curves);
}

Tally Slot::finish() {
  check(cudaSetDevice(device_), "start");
  queue_.wait();
  if (std::holds_alternative<FirTask>(job_.task)) {
    report().tally.needs_mending = met_missing();
  } else if (met_missing() && !ran_curves_) {
    scalar_ == Scalar::f32 ? complete<float>(true) : complete<double>(true);
    queue_.wait();
  }
  return report().tally;
}

void Slot::release() noexcept {
  // A failure here was reported by finish(), or no longer matters.
  static_cast<void>(cudaStreamSynchronize(queue_.get()));
  job_ = {};
  residents_ = {};
}

Flags Slot::clean_flags(size_t count) {
  const bool is_clean = count <= flags_.size() && report().any_flag == 0;
  auto* raised = flags_.reserve<uint8_t>(count);
  if (!is_clean) queue_.clear(raised, flags_.size());
  report().any_flag = 0;
  return {raised, &report().any_flag};
}

template <class T>
ColumnsView<T> Slot::columns_view(const ResampleTask& task) const {
  return task.view<T>(input_.get<T>(), output_.get<T>(),
                      [this](size_t table) { return tables_[table].get<void>(); });
}

void Slot::search(const KnnTask& task) {
  ran_curves_ = true;
  report().tally = {};
  auto* queries = input_.reserve<std::byte>(job_.input[0].size + job_.input[1].size);
  upload(queries);
  auto* results = output_.reserve<double>(job_.output_count());
  knn_.run(queue_, *residents_.index, {job_.input_scalar, queries, task.rows, results});
  queue_.copy(job_.output.data, results, job_.output.size);
}

void Slot::upload(std::byte* to) const {
  queue_.copy(to, job_.input[0].data, job_.input[0].size);
  queue_.copy(to + job_.input[0].size, job_.input[1].data, job_.input[1].size);
}

template <class T>
void Slot::compute() {
  const auto* regrid = std::get_if<RegridTask>(&job_.task);
  const auto* resample = std::get_if<ResampleTask>(&job_.task);
  T* output = output_.reserve<T>(job_.output_count());
  const auto* warp = std::get_if<DeformTask>(&job_.task);
  const bool is_in_place = warp != nullptr || std::holds_alternative<ConvertTask>(job_.task);
  T* input = is_in_place ? output : input_.reserve<T>(job_.input_count());
  const size_t input_bytes = job_.input[0].size + job_.input[1].size;
  auto* unconverted = unconverted_.reserve<std::byte>(std::max(
      job_.input_scalar != scalar_ ? input_bytes : 0, job_.output_scalar != scalar_ ? job_.output.size : 0));

  upload(job_.input_scalar != scalar_ ? unconverted : reinterpret_cast<std::byte*>(input));
  if (job_.input_scalar != scalar_) widen(queue_, job_.input_scalar, unconverted, input, job_.input_count());

  if (regrid != nullptr) {
    const Flags flags = clean_flags(regrid->rows);
    if (regrid->plan->has_weights())
      residents_.regrid->run(queue_, residents_.regrid->view<T>(input, output, regrid->rows), flags);
  } else if (resample != nullptr) {
    for (size_t i = 0; i < tables_.size(); ++i) {
      const Bytes& table = resample->tables[i];
      queue_.copy(tables_[i].reserve<std::byte>(table.size), table.data, table.size);
    }
    const ColumnsView<T> view = columns_view<T>(*resample);
    const Flags flags = clean_flags(view.lanes());
    if (has_fixed_weights(view.fast_method())) {
      resample_.run(queue_, view, flags);
    } else if (view.rules.tracks.list != nullptr) {
      queue_.clear(output, job_.output_count() * sizeof(T));  // The host fills the lanes that no track has.
    }
  } else if (const auto* filter = std::get_if<FirTask>(&job_.task)) {
    // Holding the last weights keeps their address from standing for others.
    if (held_weights_.data != filter->weights.data) {
      held_weights_ = {};
      queue_.copy(weights_.reserve<std::byte>(filter->weights.size), filter->weights.data,
                  filter->weights.size);
      held_weights_ = filter->weights;
    }
    fir(queue_, filter->shape, input, weights_.get<T>(), output, clean_flags(1));
  } else if (warp != nullptr) {
    deform(queue_, residents_.graph->view(), *warp->columns, output, warp->rows, lists_);
  }
}

template <class T>
void Slot::complete(bool with_curves) {
  const bool converts = job_.output_scalar != scalar_;
  const bool counts = with_curves || converts;
  auto* tally = tally_.reserve<Tally>(1);
  report().tally = {};
  if (counts) queue_.copy(tally, &report().empty, sizeof(Tally));

  const T* input = input_.get<T>();
  T* output = output_.get<T>();
  ran_curves_ = with_curves;
  if (const auto* regrid = std::get_if<RegridTask>(&job_.task); regrid != nullptr && with_curves) {
    curves_.run(queue_, residents_.regrid->view(input, output, regrid->rows), flags_.get<uint8_t>(), tally);
  }
  if (const auto* resample = std::get_if<ResampleTask>(&job_.task); resample != nullptr && with_curves) {
    curves_.run(queue_, columns_view<T>(*resample), flags_.get<uint8_t>(), tally);
  }

  if (converts)
    narrow_all(queue_, output, job_.output_scalar, unconverted_.get<void>(), job_.output_count(), tally);
  queue_.copy(job_.output.data, converts ? unconverted_.get<void>() : output, job_.output.size);
  if (counts) queue_.copy(&report().tally, tally, sizeof(Tally));
}

}  // namespace sig::cuda
