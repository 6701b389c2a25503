#pragma once

#include "elements/transform/transform.h"
#include "kernels/base/quantity.h"
#include "kernels/resample/resampler.h"

namespace sig::test {

// Does a job only when it is waited for, so that buffers are in flight on a machine with no GPU.
class DeferredBackend : public Backend {
 public:
  [[nodiscard]] std::string describe() const override { return "deferred"; }
  [[nodiscard]] bool is_asynchronous() const override { return true; }
  [[nodiscard]] Allocate allocator() const override { return allocate_bytes; }
  std::unique_ptr<Work> start(Job job) override { return std::make_unique<Deferred>(*cpu_, std::move(job)); }

 private:
  struct Deferred : Work {
    Deferred(Backend& to_use, Job to_do) : backend(to_use), job(std::move(to_do)) {}
    JobStats wait() override { return backend.start(std::move(job))->wait(); }

    Backend& backend;
    Job job;
  };

  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
};

class DeferredResample : public Transform {
 public:
  using Transform::Transform;

  static ElementKind kind() {
    ElementKind kind;
    kind.name = kind.title = kind.klass = kind.description = "sigdeferred";
    kind.properties = {Property::text("rate", "Rate"),
                       Property::flag("dejitter", "Read by every resampler's base"),
                       Property::choice("method", "Method", method_names(Use::resample))};
    kind.make = make_transform<DeferredResample>;
    return complete(std::move(kind));
  }

 private:
  void check_settings(const Settings& /*settings*/) override {}
  [[nodiscard]] std::optional<Purpose> purpose() const override { return Purpose::resample; }
  [[nodiscard]] std::unique_ptr<Backend> make_backend(const Settings& /*settings*/,
                                                      const Format& /*input*/) const override {
    return std::make_unique<DeferredBackend>();
  }
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Format& input,
                                      const StreamContext& context) override {
    ResampleOptions options;
    options.target.rate = parse_rate(settings.text("rate"), "rate");
    options.method = method_named(settings.text("method"));
    options.output_type = output_type(settings, input);
    return std::make_unique<Resampler>(context, input, options);
  }
};

}  // namespace sig::test
