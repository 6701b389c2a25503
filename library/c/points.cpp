#include "kernels/base/error.h"
#include "library/c/call.h"

SigStatus sig_index(SigContext* context, const DLTensor*) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}

SigStatus sig_knn(SigContext* context, const DLTensor*, DLManagedTensor**, DLManagedTensor**) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}

SigStatus sig_deform(SigContext* context, const DLTensor*, const DLTensor*, const DLTensor*, const DLTensor*,
                     DLManagedTensor**) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}
