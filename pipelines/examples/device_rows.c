/* Pushes frames of spectra from a ring of CUDA memory through sigregrid, and pulls the results as CUDA
 * memory. gst-sig copies neither to the host.
 *
 *   cc device_rows.c $(pkg-config --cflags --libs gst-sig-app) \
 *     -I/usr/local/cuda/include -L/usr/local/cuda/lib64 -lcudart */

#include <cuda_runtime_api.h>
#include <gst-sig-app.h>
#include <stdio.h>
#include <stdlib.h>

enum { kFrames = 12, kRing = 4, kRows = 512, kKnots = 1024, kPoints = 2047 };

static cudaStream_t stream;
static GAsyncQueue* free_slots; /* The parts of the ring that the pipeline is not using. */

static void fail(const char* cause) {
  fprintf(stderr, "error: %s\n", cause);
  exit(1);
}

static void check(cudaError_t status) {
  if (status != cudaSuccess) fail(cudaGetErrorString(status));
}

/* Each spectrum is a straight line, so its value between the knots is known. */
static float spectrum(guint64 row, double x) { return (float)((double)row + x / kKnots); }

/* Stands for a camera or a kernel, which fills a slot on the application's stream. */
static void capture(int frame, void* slot) {
  static float cells[kRows][kKnots];
  for (int row = 0; row < kRows; ++row) {
    for (int knot = 0; knot < kKnots; ++knot) cells[row][knot] = spectrum(frame * kRows + row, knot);
  }
  check(cudaMemcpyAsync(slot, cells, sizeof cells, cudaMemcpyHostToDevice, stream));
}

static void release_slot(gpointer slot) { g_async_queue_push(free_slots, slot); }

static void push_frame(GstElement* source, const GstCaps* caps, void* slot) {
  int64_t shape[] = {kRows, kKnots};
  const DLTensor values = {
      .data = slot, .device = {kDLCUDA, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = shape};
  GError* error = NULL;
  /* sigregrid reads the slot once the stream has filled it. This thread does not wait. */
  GstBuffer* buffer = sig_app_buffer_new(caps, &values, NULL, NULL, stream, release_slot, slot, &error);
  if (buffer == NULL) fail(error->message);
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
  gst_buffer_unref(buffer);
}

/* Stands for the application's next kernel, and adds the rows that are right to `right`. */
static GstFlowReturn pull_rows(GstElement* sink, int* right) {
  GstSample* sample = NULL;
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  if (sample == NULL) return GST_FLOW_FLUSHING;
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  GError* error = NULL;
  SigAppRows* rows =
      sig_app_rows_new(gst_sample_get_caps(sample), buffer, (DLDevice){kDLCUDA, 0}, stream, &error);
  if (rows == NULL) fail(error->message);

  const DLTensor* values = sig_app_rows_values(rows);
  const size_t size = values->shape[0] * kPoints * sizeof(float);
  float* cells = g_malloc(size);
  check(cudaMemcpyAsync(cells, values->data, size, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  for (int64_t row = 0; row < values->shape[0]; ++row) {
    int close = 0;
    for (int point = 0; point < kPoints; ++point)
      close += ABS(cells[row * kPoints + point] - spectrum(buffer->offset + row, point / 2.0)) < 0.01;
    *right += close == kPoints;
  }
  g_free(cells);
  sig_app_rows_free(rows);
  gst_sample_unref(sample);
  return GST_FLOW_OK;
}

/* Returns whether the stream has ended within `timeout`. */
static gboolean has_ended(GstElement* pipeline, GstClockTime timeout) {
  GstMessage* message =
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), timeout, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (message == NULL) return FALSE;
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    GError* error = NULL;
    gst_message_parse_error(message, &error, NULL);
    fail(error->message);
  }
  gst_message_unref(message);
  return TRUE;
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) {
    fputs("There is no GPU.\n", stderr);
    return 77; /* Tells a test runner that this was skipped. */
  }
  float* ring = NULL;
  check(cudaMalloc((void**)&ring, sizeof(float) * kRing * kRows * kKnots));
  free_slots = g_async_queue_new();
  for (int slot = 0; slot < kRing; ++slot) release_slot(ring + slot * kRows * kKnots);

  GError* error = NULL;
  GstElement* pipeline = gst_parse_launch(
      "appsrc name=source ! sigregrid backend=cuda method=spline count=2047 "
      "! appsink name=sink sync=false emit-signals=true",
      &error);
  if (error != NULL) fail(error->message);
  GstCaps* caps =
      sig_app_caps_new("application/x-signal,type=f32,columns=1024,timing=none", NULL, NULL, &error);
  if (caps == NULL) fail(error->message);
  GstElement* source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  g_object_set(source, "caps", caps, NULL);

  GstElement* sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  GstPad* pad = gst_element_get_static_pad(sink, "sink");
  sig_app_request_device(pad, 0);
  int right = 0;
  g_signal_connect(sink, "new-sample", G_CALLBACK(pull_rows), &right);

  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  for (int frame = 0; frame < kFrames && !has_ended(pipeline, 0);) {
    void* slot = g_async_queue_timeout_pop(free_slots, G_USEC_PER_SEC / 10);
    if (slot == NULL) continue;
    capture(frame++, slot);
    push_frame(source, caps, slot);
  }
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(source, "end-of-stream", &flow);
  has_ended(pipeline, GST_CLOCK_TIME_NONE);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  printf("%d of %d rows are right\n", right, kFrames * kRows);

  gst_object_unref(pad);
  gst_object_unref(sink);
  gst_object_unref(source);
  gst_object_unref(pipeline);
  gst_caps_unref(caps);
  g_async_queue_unref(free_slots);
  check(cudaFree(ring));
  check(cudaStreamDestroy(stream));
  return right == kFrames * kRows ? 0 : 1;
}
