#pragma once

#include "elements/transform/transform.h"
#include "kernels/base/quantity.h"
#include "kernels/series/resampler.h"
#include "library/options/method_properties.h"
#include "tests/deferred_backend.h"

namespace sig::test {

class PlainResample : public Operation {
 public:
  using Operation::Operation;

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::resample; }
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override {
    ResampleOptions options;
    options.target.rate = parse_rate(settings.text("rate"), "rate");
    if (settings.text("method") != "auto") options.method = method_named(settings.text("method"));
    options.output_type = caller().output_type(input.type);
    return std::make_unique<Resampler>(context, input, options);
  }
};

class DeferredResample : public TransformOf<PlainResample> {
 public:
  using TransformOf::TransformOf;

  static ElementKind kind() {
    ElementKind kind;
    kind.name = kind.title = kind.klass = kind.description = "sigdeferred";
    kind.properties = {Property::text("rate", "Rate"),
                       Property::flag("dejitter", "Read by every resampler's base"),
                       method_property("unused", Use::resample)};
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
