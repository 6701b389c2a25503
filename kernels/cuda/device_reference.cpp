#include "kernels/device_reference.h"

#include "kernels/cuda/index_build.h"
#include "kernels/cuda/knn.h"

namespace sig {
namespace cuda {
namespace {

DevicePoints points_of(Scalar scalar, const Bytes& values, int64_t dimensions) {
  return {scalar, values.data, static_cast<int64_t>(values.size / size_of(scalar)) / dimensions,
          static_cast<int>(dimensions)};
}

class CudaReference final : public DeviceReference {
 public:
  CudaReference(const CudaStream& queue, Scalar scalar, const Bytes& values, int64_t dimensions)
      : values_(values), points_(points_of(scalar, values, dimensions)) {
    points_.is_left_out = is_left_out_.reserve<uint32_t>(points_.rows);
    found_ = survey(queue, points_, 0);
    check_not_all_tiny({&found_.largest, 1});
  }

  SearchPlan prepare(void* cuda_stream, int k) override {
    const SearchPlan plan(points_.dimensions, found_.finite_rows, k, 0);
    const bool lacks_copies =
        plan.search == Search::scan && layout_ && layout_->rows.count < plan.count && layout_->rows.k < k;
    if (layout_ && !lacks_copies) return plan;
    layout_.reset();
    auto layout = std::make_unique<Layout>();
    const CudaStream queue(cuda_stream);
    if (plan.search == Search::tree) {
      layout->tree = build_tree(queue, points_, found_, layout->arrays);
    } else {
      layout->rows = choose_dense_rows(queue, points_, found_, k, layout->arrays);
    }
    layout_ = std::move(layout);
    return plan;
  }

  [[nodiscard]] Scalar narrowest() const override { return found_.narrowest; }

  void search(void* cuda_stream, const SearchPlan& plan, Scalar scalar, const Bytes& queries,
              const Bytes& results) override {
    const CudaStream queue(cuda_stream);
    SearchView view{plan.search, plan.k, layout_->tree};
    if (plan.search == Search::scan) view.dense = dense_rows(queue, scalar);
    view.dense.k = plan.k;
    DeviceKnn knn;
    const WaitAtEnd wait(queue);
    knn.run(queue, view,
            {scalar, queries.data, points_of(scalar, queries, plan.dimensions).rows,
             results.as<double>().data()});
    queue.wait();
  }

 private:
  struct Layout {
    DeviceArrays arrays;
    TreeView tree;
    DenseView rows;                     // Without cells.
    std::map<Scalar, DenseView> dense;  // With those of each type that queries have needed.
  };

  const DenseView& dense_rows(const CudaStream& queue, Scalar scalar) {
    if (const auto known = layout_->dense.find(scalar); known != layout_->dense.end()) return known->second;
    DenseView dense = layout_->rows;
    add_cells(queue, points_, scalar, dense, layout_->arrays);
    return layout_->dense[scalar] = dense;
  }

  Bytes values_;
  PooledMemory is_left_out_;
  DevicePoints points_;
  PointSurvey found_;
  std::unique_ptr<Layout> layout_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<DeviceReference> make_device_reference(void* cuda_stream, Scalar scalar, const Bytes& values,
                                                       int64_t dimensions) {
  return std::make_unique<cuda::CudaReference>(cuda::CudaStream(cuda_stream), scalar, values, dimensions);
}

Scalar survey_queries(void* cuda_stream, Scalar scalar, const Bytes& values, int dimensions,
                      int64_t first_row) {
  return cuda::survey(cuda::CudaStream(cuda_stream), cuda::points_of(scalar, values, dimensions), first_row)
      .narrowest;
}

void queue_ratio_test(void* cuda_stream, double ratio, int k, const Bytes& results) {
  cuda::test_ratios(cuda::CudaStream(cuda_stream), ratio, k, results.as<double>());
}

size_t device_bytes_per_query(const SearchPlan& plan) { return cuda::DeviceKnn::bytes_per_query(plan); }

}  // namespace sig
