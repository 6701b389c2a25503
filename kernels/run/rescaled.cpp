#include "kernels/run/rescaled.h"

#include <limits>
#include <utility>

#include "kernels/base/threads.h"

namespace sig {
namespace {

class Rescaled final : public Stream {
 public:
  Rescaled(const StreamContext& context, Scalar input, Scalar scaled, FullScale from, FullScale to,
           std::unique_ptr<Stream> stream)
      : threads_(context.threads),
        input_(input),
        scaled_(scaled),
        from_(from),
        to_(to),
        stream_(std::move(stream)) {}

  void feed(const Rows& given) override {
    Rows rows = given;
    rows.residuals = {};
    rows.values = allocate_bytes(given.values.size / size_of(input_) * size_of(scaled_));
    with_scalar(input_, [&]<class T>(T) {
      scaled_ == Scalar::f32 ? scale(given.values.as<const T>(), rows.values.as<float>())
                             : scale(given.values.as<const T>(), rows.values.as<double>());
    });
    stream_->feed(rows);
  }
  [[nodiscard]] bool follows_pts() const override { return stream_->follows_pts(); }
  bool retarget(const Target& target, SampleType output_type) override {
    return stream_->retarget(target, output_type);
  }
  void flush() override { stream_->flush(); }
  void finish() override { stream_->finish(); }
  void reset() override { stream_->reset(); }
  void report() override { stream_->report(); }
  void warn_so_far() override { stream_->warn_so_far(); }
  void count(Stats& stats) const override { stream_->count(stats); }
  [[nodiscard]] std::optional<double> stall_timeout() const override { return stream_->stall_timeout(); }
  void give_up() override { stream_->give_up(); }
  [[nodiscard]] double look_ahead() const override { return stream_->look_ahead(); }
  [[nodiscard]] std::optional<Rational> ratio() const override { return stream_->ratio(); }

 private:
  template <class In, class Out>
  void scale(std::span<const In> in, std::span<Out> out) const {
    const auto factor = static_cast<Out>(from_.onto(to_).factor);
    const auto shift = static_cast<Out>(from_.onto(to_).shift);
    cpu::share(threads_, std::ssize(in), sizeof(In) + sizeof(Out), [=](int64_t first, int64_t end) {
      for (int64_t i = first; i < end; ++i) out[i] = static_cast<Out>(in[i]) * factor + shift;
    });
  }

  cpu::Threads* threads_;
  Scalar input_;
  Scalar scaled_;
  FullScale from_;
  FullScale to_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace

FullScale::FullScale(Scalar scalar, bool is_24_bit) {
  if (is_float(scalar)) return;
  const size_t bits = scalar == Scalar::i32 && is_24_bit ? 24 : 8 * size_of(scalar);
  half = static_cast<double>(int64_t{1} << (bits - 1));
  if (scalar == Scalar::u8 || scalar == Scalar::u16) centre = half;
}

std::unique_ptr<Stream> make_rescaled(const StreamContext& context, Schema input, FullScale from,
                                      FullScale to, Scalar output,
                                      const std::function<std::unique_ptr<Stream>(const Schema&)>& make) {
  const Scalar given = input.type.scalar;
  input.type.scalar = compute_scalar(given, output);
  input.forget_column_types();
  return std::make_unique<Rescaled>(context, given, input.type.scalar, from, to, make(input));
}

}  // namespace sig
