/* libgst-sig-app: makes and reads the caps and buffers of gst-sig's elements, in host or CUDA memory.
 * The manual's page pipelines.md has examples. Compile with `pkg-config --cflags --libs gst-sig-app`.
 *
 * Call gst_init() first. Any thread may call these functions, and they leave its current CUDA device as it
 * was. One that fails returns NULL, and sets `error` unless that is NULL. CUDA memory and streams must belong
 * to their device's primary context, as those of the CUDA runtime do. */
#ifndef GST_SIG_APP_H
#define GST_SIG_APP_H

#include <dlpack/dlpack.h>
#include <gst/gst.h>

G_BEGIN_DECLS
#pragma GCC visibility push(default)
/* NOLINTBEGIN(modernize-*): this is C. */

/* Makes caps from a description such as "application/x-signal,type=f32,columns=3,timing=stamped".
 * `names` has a name for each column of values, and `text_names` adds columns of text. Each is NULL, or a
 * list that ends with NULL. All text here is UTF-8. */
GstCaps* sig_app_caps_new(const char* description, const char* const* names, const char* const* text_names,
                          GError** error);

/* Makes a buffer of n rows for `caps`. It has no PTS or OFFSET yet.
 *
 * `values` has the caps' type and the shape (n, columns), or (n) for one column. NaN is a missing cell. The
 * buffer uses their memory, which must stay unchanged until `release(user)` is called: once, on any thread,
 * also after a failure. If `release` is NULL, or the values are not in row-major order, they are copied.
 *
 * Values on a GPU are read after the work that is on the cudaStream_t `cuda_stream` now, and a copy is made
 * on that stream. The call does not wait for it.
 *
 * `times` has n stamps if the caps are stamped. `text` has n cells for each column of text, row after row.
 * Both are in host memory and are copied. Each is NULL if the caps have none. */
GstBuffer* sig_app_buffer_new(const GstCaps* caps, const DLTensor* values, const int64_t* times,
                              const char* const* text, void* cuda_stream, GDestroyNotify release,
                              gpointer user, GError** error);

/* Asks the element upstream of this sink pad, such as an appsink's, to leave its results on the GPU `device`.
 * The request lasts as long as the pad. An element that computes elsewhere ignores it. */
void sig_app_request_device(GstPad* sink, int device);

/* The content of one buffer. What its functions return is read-only, and lasts until it is freed. */
typedef struct SigAppRows SigAppRows;

/* Reads a buffer, with its values on `device`: the CPU, or a CUDA GPU. They are copied there only if need be.
 * Neither `caps` nor `buffer` has to outlive the call.
 *
 * Values on a GPU may be used by work that is put on `cuda_stream` before sig_app_rows_free(), which may wait
 * for that work. */
SigAppRows* sig_app_rows_new(const GstCaps* caps, GstBuffer* buffer, DLDevice device, void* cuda_stream,
                             GError** error);
void sig_app_rows_free(SigAppRows* rows);

/* Has the shape (n, columns), in row-major order. */
const DLTensor* sig_app_rows_values(const SigAppRows* rows);
/* n times in the caps' ticks, in host memory. Those of regular rows are rounded, and follow from the buffer's
 * OFFSET. NULL if there are no times, or if they do not fit in 64 bits. */
const int64_t* sig_app_rows_times(const SigAppRows* rows);
/* Lists as above, which all end with NULL. Each is NULL if it would be empty. */
const char* const* sig_app_rows_names(const SigAppRows* rows);
const char* const* sig_app_rows_text_names(const SigAppRows* rows);
const char* const* sig_app_rows_text(const SigAppRows* rows);

/* NOLINTEND(modernize-*) */
#pragma GCC visibility pop
G_END_DECLS

#endif
