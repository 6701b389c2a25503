#include "kernels/base/error.h"
#include "library/c/call.h"

SigStatus sig_regrid(SigContext* context, const DLTensor*, const DLTensor*, const DLTensor*, int,
                     DLManagedTensor**) {
  return sig::guarded(context, [] { throw sig::Error("not written yet"); });
}
