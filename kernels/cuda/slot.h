#pragma once

#include "kernels/backend.h"
#include "kernels/cuda/curves.h"
#include "kernels/cuda/knn.h"
#include "kernels/cuda/regrid.h"
#include "kernels/cuda/resample.h"

namespace sig::cuda {

// Data that stays on the device between jobs. A job needs at most one member.
struct Residents {
  std::shared_ptr<const DeviceRegrid> regrid;
  std::shared_ptr<DeviceIndex> index;
  std::shared_ptr<const DeviceGraph> graph;
};

// The queue and the device memory of one job in flight. While one slot's kernels run, the next uploads and
// the one before downloads.
class Slot {
 public:
  explicit Slot(int device);

  // Queues the upload, the kernels and the download. The job's memory must be pinned or on the device. With
  // `expects_missing`, the kernels for missing cells are queued too, which saves finish() a second round.
  void start(Job job, Residents residents, bool expects_missing);

  // Waits for the output. If missing cells turned up unexpectedly, it first reruns the job to handle them.
  JobStats finish();
  [[nodiscard]] bool met_missing() const { return report().any_flag != 0; }

  // Waits for whatever is queued, and lets go of the job.
  void release() noexcept;

 private:
  // In pinned memory.
  struct Report {
    JobStats empty;
    JobStats job_stats;
    int any_flag = 0;
  };

  [[nodiscard]] Report& report() const { return report_.as<Report>().front(); }
  [[nodiscard]] bool is_complete() const;
  Flags clean_flags(size_t count);
  // Returns the address at which kernels can read `pieces` as one array. Copies to `memory` only if needed.
  const std::byte* place(std::span<const Bytes> pieces, DeviceMemory& memory);
  void join(std::span<const Bytes> pieces, std::byte* to) const;
  void search(const KnnTask& task);
  template <class T>
  void upload();
  template <class T>
  void compute();
  template <class T>
  void apply(const RegridTask& task, T* output, JobStats* job_stats);
  template <class T>
  void regrid_with_holes_filled(const RowsView<T>& view, const Flags& flags, JobStats* job_stats);
  template <class T>
  void apply(const ResampleTask& task, T* output, JobStats* job_stats);
  template <class T>
  void apply(const FirTask& task, T* output);
  template <class View>
  View with_holes_filled(View view, const Flags& flags, JobStats* job_stats);

  int device_;
  CudaStream own_queue_;
  CudaStream queue_{own_queue_.get()};  // The job's, if it has one.
  Bytes report_;
  Job job_{};
  Scalar scalar_ = Scalar::f32;
  Residents residents_;
  bool runs_general_path_ = false;
  bool has_rows_left_ = false;  // Whether regrid_rows() left rows of this job to the general path.
  bool is_tiny_ = false;  // The kernels work on the job's pinned memory, since a copy would take longer.
  const void* input_at_ = nullptr;
  std::array<const void*, ResampleTask::table_count> tables_at_{};
  Bytes joined_;

  DeviceMemory input_;
  DeviceMemory filled_;
  DeviceMemory output_;
  DeviceMemory unconverted_;  // The input or the output, where its scalar is not the one computed in.
  std::array<DeviceMemory, ResampleTask::table_count> tables_;
  Bytes held_weights_;  // The filter weights that `weights_` is a copy of.
  DeviceMemory weights_;
  std::array<DeviceMemory, 2> fir_scratch_;
  DeviceMemory flags_;
  DeviceMemory job_stats_;
  DeviceResample resample_;
  DeviceCurves curves_;
  DeviceKnn knn_;
  DeviceMemory lists_;
};

}  // namespace sig::cuda
