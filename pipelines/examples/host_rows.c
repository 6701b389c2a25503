/* Pushes stamped rows with names and text through sigresample, and prints what comes out.
 *
 *   cc host_rows.c $(pkg-config --cflags --libs gst-sig-app) */

#include <gst-sig-app.h>
#include <stdio.h>
#include <stdlib.h>

static void fail(const GError* error) {
  fprintf(stderr, "error: %s\n", error->message);
  exit(1);
}

static void push_rows(GstElement* source) {
  const char* names[] = {"speed", "height", NULL};
  const char* text_names[] = {"phase", NULL};
  GError* error = NULL;
  GstCaps* caps =
      sig_app_caps_new("application/x-signal,type=f64,columns=2,timing=stamped", names, text_names, &error);
  if (caps == NULL) fail(error);
  g_object_set(source, "caps", caps, NULL);

  double cells[3][2] = {{0, 0}, {3, 30}, {10, 100}};
  const int64_t times[] = {0, 300 * GST_MSECOND, 1000 * GST_MSECOND};
  const char* text[] = {"start", "climb", "cruise"};
  int64_t shape[] = {3, 2};
  const DLTensor values = {
      .data = cells, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 64, 1}, .shape = shape};
  /* With no function to release them, the values are copied. */
  GstBuffer* buffer = sig_app_buffer_new(caps, &values, times, text, NULL, NULL, NULL, &error);
  if (buffer == NULL) fail(error);

  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
  g_signal_emit_by_name(source, "end-of-stream", &flow);
  gst_buffer_unref(buffer);
  gst_caps_unref(caps);
}

/* Returns how many rows have the right values. */
static int print_rows(GstSample* sample) {
  GError* error = NULL;
  SigAppRows* rows = sig_app_rows_new(gst_sample_get_caps(sample), gst_sample_get_buffer(sample),
                                      (DLDevice){kDLCPU, 0}, NULL, &error);
  if (rows == NULL) fail(error);
  const DLTensor* values = sig_app_rows_values(rows);
  const char* const* names = sig_app_rows_names(rows);
  int right = 0;
  for (int64_t row = 0; row < values->shape[0]; ++row) {
    const double* cells = (const double*)values->data + 2 * row;
    const double seconds = (double)sig_app_rows_times(rows)[row] / GST_SECOND;
    printf("%.2f s: %s %g, %s %g, %s %s\n", seconds, names[0], cells[0], names[1], cells[1],
           sig_app_rows_text_names(rows)[0], sig_app_rows_text(rows)[row]);
    right += ABS(cells[0] - 10 * seconds) < 1e-9 && ABS(cells[1] - 100 * seconds) < 1e-9;
  }
  sig_app_rows_free(rows);
  return right;
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  GError* error = NULL;
  GstElement* pipeline =
      gst_parse_launch("appsrc name=source ! sigresample rate=4 ! appsink name=sink sync=false", &error);
  if (error != NULL) fail(error);
  GstElement* source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  GstElement* sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  push_rows(source);

  int right = 0;
  for (gboolean has_ended = FALSE; !has_ended;) {
    GstSample* sample = NULL;
    g_signal_emit_by_name(sink, "try-pull-sample", 100 * GST_MSECOND, &sample);
    if (sample != NULL) {
      right += print_rows(sample);
      gst_sample_unref(sample);
    }
    GstMessage* message = gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR);
    if (message != NULL) {
      gst_message_parse_error(message, &error, NULL);
      fail(error);
    }
    g_object_get(sink, "eos", &has_ended, NULL);
  }

  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_object_unref(sink);
  gst_object_unref(source);
  gst_object_unref(pipeline);
  return right == 5 ? 0 : 1;
}
