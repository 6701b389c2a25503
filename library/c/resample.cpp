#include "kernels/base/error.h"
#include "library/c/call.h"

SigStatus sig_resample(SigContext* context, const DLTensor*, int, DLManagedTensor**) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}

SigStatus sig_feed(SigContext* context, const DLTensor*, DLManagedTensor**) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}

SigStatus sig_finish(SigContext* context, DLManagedTensor**) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}

SigStatus sig_latency(SigContext* context, double*) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}
