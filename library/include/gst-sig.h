/* libgst-sig: resampling, regridding, nearest neighbours and deformation of DLPack tensors.
 * The manual's page c.md has an example. Compile with `pkg-config --cflags --libs gst-sig`. */
#ifndef GST_SIG_H
#define GST_SIG_H

#include <dlpack/dlpack.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */

/* Holds options, the outcome of the last call, and plans that later calls reuse. One thread at a time may use
 * a context, and different contexts are independent. */
typedef struct SigContext SigContext;

typedef enum SigStatus {
  SIG_OK = 0,
  SIG_ERROR = 1, /* See sig_error(). */
  SIG_INTERRUPTED = 2
} SigStatus;

const char* sig_version(void);

/* Returns NULL if there is no memory. */
SigContext* sig_context_new(void);
void sig_context_free(SigContext* context);

/* Sets an option for the calls that follow, or unsets it if `value` is NULL. Options are the command's flags,
 * such as "method" or "max-gap", and `_` may stand for `-`. A call fails if it does not know an option. */
SigStatus sig_set_option(SigContext* context, const char* name, const char* value);

/* The cudaStream_t that tensors on a GPU are computed on; at first the default stream. A call waits for its
 * work there before it returns, and leaves the current device as it was. */
void sig_set_stream(SigContext* context, void* cuda_stream);

/* Returns a tensor with the device, type and shape of `wanted` and any strides, or NULL to fail the call. */
typedef DLManagedTensor* (*SigAllocate)(void* user, const DLTensor* wanted);
/* Results come from `allocate`, or from the library if that is NULL. */
void sig_set_allocator(SigContext* context, SigAllocate allocate, void* user);

/* A long call asks this about 20 times a second, on its own thread, and stops if the answer is not 0. */
typedef int (*SigIsInterrupted)(void* user);
void sig_set_interrupt(SigContext* context, SigIsInterrupted is_interrupted, void* user);

/* The last call's error, or "", and its warnings, or NULL past the last. The text lasts until the next call.
 */
const char* sig_error(const SigContext* context);
const char* sig_warning(const SigContext* context, size_t index);

/* In the operations below, tensors may have any strides, and `axis` counts from the end if it is negative. A
 * call computes on the device of its first tensor, and its results are there too.
 *
 * If `*result` is NULL, it is set to a new tensor, which the caller frees with its `deleter`. Otherwise the
 * result is written into `*result`, which must have the right device, type and shape and overlap no input. */

/* Resamples along `axis`, from the option "input-rate" to "rate". */
SigStatus sig_resample(SigContext* context, const DLTensor* values, int axis, DLManagedTensor** result);

/* The same for a signal that comes in blocks along axis 0. The results join to those of sig_resample(). After
 * sig_finish() or a failure, the next block starts a new signal. */
SigStatus sig_feed(SigContext* context, const DLTensor* block, DLManagedTensor** result);
SigStatus sig_finish(SigContext* context, DLManagedTensor** result);
/* How long sig_feed() holds a row back. */
SigStatus sig_latency(SigContext* context, double* seconds);

/* A long signal on the CPU can be resampled in pieces, on any machines, to the bits of sig_resample(). */
typedef struct SigPiece {
  int64_t length;                   /* Rows in the whole signal. */
  int64_t first, count;             /* The rows of the result that the piece gives. */
  int64_t input_first, input_count; /* The rows of the signal that it needs. */
} SigPiece;
/* Clips `first` and `count` to the whole result, and sets the last two fields. */
SigStatus sig_plan_piece(SigContext* context, DLDataType type, SigPiece* piece);
/* `values` are the piece's input rows. */
SigStatus sig_resample_piece(SigContext* context, const DLTensor* values, int axis, const SigPiece* piece,
                             DLManagedTensor** result);

/* Interpolates along `axis` from `knots` onto `grid`. Each is one vector, or has one for each signal. If
 * either is NULL, the options give it; the knots are then 0, 1, 2... by default. */
SigStatus sig_regrid(SigContext* context, const DLTensor* values, const DLTensor* grid, const DLTensor* knots,
                     int axis, DLManagedTensor** result);

/* Builds an index of the (m, d) points `reference`, and keeps it in the context with a copy of them. It
 * replaces any earlier index, and serves later calls with any options. */
SigStatus sig_index(SigContext* context, const DLTensor* reference);
/* Finds the option "k" nearest of those points for each of the (n, d) `queries`. Both results are (n, k):
 * floats, and int64 with -1 for no neighbour. The search runs on the GPU that holds either set of points, if
 * one does. */
SigStatus sig_knn(SigContext* context, const DLTensor* queries, DLManagedTensor** distances,
                  DLManagedTensor** indices);

/* Moves the (n, 3) `points` by a graph of (m, 3) `nodes`, (m, 3, 3) `rotations` and (m, 3) `translations`.
 * The graph may be on the host or on a GPU. */
SigStatus sig_deform(SigContext* context, const DLTensor* points, const DLTensor* nodes,
                     const DLTensor* rotations, const DLTensor* translations, DLManagedTensor** result);

/* A table is a file in any format that the command reads, or a stream of Arrow's C stream interface. Set one
 * of the two. A call releases the streams that it is given, even if it fails. */
struct ArrowArrayStream;
typedef struct SigTable {
  const char* path;
  struct ArrowArrayStream* stream;
} SigTable;

/* The commands convert, resample and align, with their options. On success, `*result` is a stream of one
 * batch, which the caller releases. `like` is NULL, or a table that stands for the option "like". */
SigStatus sig_read_table(SigContext* context, SigTable table, struct ArrowArrayStream* result);
SigStatus sig_resample_table(SigContext* context, SigTable table, const SigTable* like,
                             struct ArrowArrayStream* result);
SigStatus sig_align_tables(SigContext* context, const SigTable* tables, size_t count,
                           struct ArrowArrayStream* result);

/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
