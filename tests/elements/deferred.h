#pragma once

#include "elements/transform/transform.h"
#include "library/operations/resample.h"
#include "tests/deferred_backend.h"

namespace sig::test {

// sigresample on a backend that keeps jobs in flight.
class DeferredResample : public TransformOf<ResampleOperation> {
 public:
  using TransformOf::TransformOf;

  static ElementKind kind() {
    ElementKind kind;
    kind.name = kind.title = kind.klass = kind.description = "sigdeferred";
    kind.properties = ResampleOperation::properties();
    kind.properties.push_back(ResampleOperation::follow_clock_property());
    kind.make = make_transform<DeferredResample>;
    return complete(std::move(kind));
  }

 private:
  [[nodiscard]] std::unique_ptr<Backend> make_backend(const Settings& /*settings*/,
                                                      const Schema& /*input*/) const override {
    return std::make_unique<DeferredBackend>();
  }
};

}  // namespace sig::test
