/* Resamples a tone from 48 kHz to 16 kHz with libgst-sig.
 *
 *   cc resample_array.c $(pkg-config --cflags --libs gst-sig) -lm */

#include <gst-sig.h>
#include <math.h>
#include <stdio.h>

enum { kSamples = 48000 };

static double tone(double seconds) { return sin(2 * acos(-1) * 440 * seconds); }

int main(void) {
  static float samples[kSamples];
  for (int i = 0; i < kSamples; ++i) samples[i] = (float)tone(i / 48000.0);
  int64_t shape[] = {kSamples};
  const DLTensor input = {
      .data = samples, .device = {kDLCPU, 0}, .ndim = 1, .dtype = {kDLFloat, 32, 1}, .shape = shape};

  SigContext* context = sig_context_new();
  DLManagedTensor* result = NULL;
  if (sig_set_option(context, "input-rate", "48k") != SIG_OK ||
      sig_set_option(context, "rate", "16k") != SIG_OK ||
      sig_resample(context, &input, 0, &result) != SIG_OK) {
    fprintf(stderr, "error: %s\n", sig_error(context));
    sig_context_free(context);
    return 1;
  }

  const float* output = result->dl_tensor.data;
  const int count = (int)result->dl_tensor.shape[0];
  double error = 0;
  for (int i = count / 4; i < 3 * count / 4; ++i) error += fabs(output[i] - tone(i / 16000.0)) / (count / 2);
  printf("%d samples, with a mean error of %.1e\n", count, error);

  result->deleter(result);
  sig_context_free(context);
  return count == 16000 && error < 1e-5 ? 0 : 1;
}
