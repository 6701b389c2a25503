#include "kernels/arrays/array_index.h"

#include "kernels/arrays/coordinates.h"
#include "kernels/points/nearest.h"

namespace sig {
namespace {

// The one of u8, f32 and f64 that coordinates are read as.
Scalar coordinate_scalar(ElementType type) {
  const Scalar scalar = type.for_kernels().scalar;
  return scalar == Scalar::u8 ? scalar : compute_scalar(scalar, scalar);
}

void test_ratios(const ArrayCall& call, double ratio, int k, const Bytes& results) {
  if (results.device != kHost) return queue_ratio_test(call.cuda_stream(), ratio, k, results);
  const auto cells = results.as<double>();
  for (size_t i = 0; i < cells.size(); i += size_t{2} * k) apply_ratio_test(ratio, k, &cells[i]);
}

}  // namespace

ArrayIndex::ArrayIndex(ArrayCall& call, const Array& reference) {
  check_real(reference, "the reference");
  if (reference.rank() < 1 || reference.rank() > 2)
    throw Error("the reference has the shape {}, but must be (points, dimensions)",
                describe(reference.shape));
  dimensions_ = reference.rank() == 1 ? 1 : reference.shape[1];
  check_reference_size(reference.shape[0], dimensions_);
  const Scalar scalar = coordinate_scalar(reference.type);
  const Array own = call.allocate(ElementType::of({scalar}), reference.shape);
  call.copy(own, reference);
  if (own.device == kHost) {
    on_host_.emplace(scalar, own.bytes(), dimensions_);
  } else {
    on_gpus_[own.device] = make_device_reference(call.cuda_stream(), scalar, own.bytes(), dimensions_);
  }
}

int ArrayIndex::needed_device(const ArrayCall& call) const {
  if (on_host_) return call.device();
  const int home = on_gpus_.begin()->first;
  if (call.device() != kHost && call.device() != home)
    throw Error("the queries are on GPU {}, but the reference is on GPU {}; move one of them", call.device(),
                home);
  return home;
}

DeviceReference& ArrayIndex::reference_on(ArrayCall& call, int device) {
  if (!on_gpus_.contains(device)) {
    const Scalar scalar = on_host_->scalar();
    const Bytes& values = on_host_->values();
    const Array bytes = Array::over(values, {NumberType::u8}, {static_cast<int64_t>(values.size)});
    const Bytes uploaded = call.dense(bytes, bytes.type, device).bytes();
    on_gpus_.emplace(device, make_device_reference(call.cuda_stream(), scalar, uploaded, dimensions_));
  }
  return *on_gpus_.at(device);
}

void ArrayIndex::prepare(ArrayCall& call, const MatchOptions& options, const Settings& settings,
                         std::optional<int64_t> rows) {
  const int k = options.searched();
  plan_ = on_host_ ? std::optional(on_host_->plan(k, options.checks)) : std::nullopt;
  const RowCost cost = plan_ ? search_cost(*plan_, on_host_->scalar()) : RowCost{};
  backend_.choose(settings, needed_device(call), cost, rows);
  built_on_gpu_ = nullptr;
  if (backend_.device() != kHost && (!plan_ || plan_->search != Search::bins)) {
    built_on_gpu_ = &reference_on(call, backend_.device());
    plan_ = built_on_gpu_->prepare(call.cuda_stream(), k);
  } else if (!built_on_host_ || built_on_host_->plan() != *plan_) {
    built_on_host_ = std::make_shared<NeighbourIndex>(*on_host_, *plan_, options.threads);
  }
}

Array ArrayIndex::with_coordinates_last(Array queries) const {
  if (dimensions_ == 1 && queries.rank() < 2) {
    queries.shape.push_back(1);
    queries.strides.push_back(0);
  }
  if (queries.rank() == 0 || queries.shape.back() != dimensions_) {
    throw Error(
        "the reference has {}, but the queries have the shape {}; their last axis must hold the coordinates",
        counted(dimensions_, "dimension", "dimensions"), describe(queries.shape));
  }
  return queries;
}

Scalar ArrayIndex::scalar_for(Scalar narrowest) const {
  return built_on_gpu_ != nullptr ? plan_->scalar_for(built_on_gpu_->narrowest(), narrowest)
                                  : built_on_host_->scalar_for(narrowest);
}

Array ArrayIndex::ready_queries(ArrayCall& call, const Array& queries, int64_t first_row) const {
  Scalar scalar = coordinate_scalar(queries.type);
  const Array dense = call.dense(queries, ElementType::of({scalar}));
  // Only f64 can pass the limit, and only some searches are faster in a narrower type.
  if (scalar == Scalar::f64 || scalar_for(Scalar::u8) < scalar_for(scalar)) {
    if (dense.device == kHost) check_coordinates(scalar, dense.bytes(), dimensions_, first_row);
    scalar = dense.device == kHost
                 ? narrowest_scalar(scalar, dense.bytes())
                 : survey_queries(call.cuda_stream(), scalar, dense.bytes(), plan_->dimensions, first_row);
  }
  return call.dense(dense, ElementType::of({scalar_for(scalar)}), backend_.device());
}

Array ArrayIndex::search(ArrayCall& call, const Array& queries) const {
  Shape shape = queries.shape;
  shape.back() = 2 * plan_->k;
  const Array results = call.allocate({NumberType::f64}, shape, backend_.device());
  const Scalar scalar = queries.type.for_kernels().scalar;
  if (built_on_gpu_ != nullptr) {
    built_on_gpu_->search(call.cuda_stream(), *plan_, scalar, queries.bytes(), results.bytes());
  } else {
    Job job{KnnTask{built_on_host_, queries.count() / dimensions_},
            scalar,
            {Bytes{}, queries.bytes()},
            Scalar::f64,
            results.bytes()};
    job.cuda_stream = call.cuda_stream();  // Also for queries from the host, which were uploaded on it.
    call.run(backend_.get(), std::move(job));
  }
  return call.dense(results, results.type);
}

void ArrayIndex::query(ArrayCall& call, Array queries, const MatchOptions& options, const Settings& settings,
                       std::optional<ElementType> asked) {
  check_real(queries, "the queries");
  queries = with_coordinates_last(std::move(queries));
  prepare(call, options, settings, queries.count() / dimensions_);
  call.use_threads(backend_.get().threads());

  const int last = queries.rank() - 1;
  Shape shape = queries.shape;
  shape[last] = options.k;
  const ElementType natural = is_float(queries.type.element) ? queries.type : ElementType{NumberType::f64};
  const Array distances = call.make_result(asked.value_or(natural), shape);
  const Array indices = call.make_result({NumberType::i64}, shape);

  const int k = plan_->k;
  const size_t row_bytes = (dimensions_ + 2 * k) * sizeof(double) +
                           (backend_.device() != kHost ? device_bytes_per_query(*plan_) : 0);
  const int64_t most =
      backend_.batch_rows(search_cost(*plan_, scalar_for(coordinate_scalar(queries.type))), row_bytes);
  int64_t first_row = 0;
  for_each_box(std::span(shape).first(last), most, [&](std::span<const IndexRange> box) {
    call.check_interrupt();
    const Array batch = queries.part(box);
    const Array found = search(call, ready_queries(call, batch, first_row));
    first_row += batch.count() / dimensions_;
    if (options.ratio > 0) test_ratios(call, options.ratio, k, found.bytes());
    call.copy(indices.part(box), found.part(last, {0, options.k}));
    call.copy(distances.part(box), found.part(last, {k, options.k}));
  });
}

}  // namespace sig
