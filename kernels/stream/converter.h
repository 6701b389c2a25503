#pragma once

#include "kernels/stream/delivery.h"

namespace sig {

// Gives the same rows in another sample type.
class Converter : public Stream {
 public:
  Converter(const StreamContext& context, const Format& input, SampleType type);

  void feed(const Rows& rows) override;
  void report() override { delivery_.report(); }

 private:
  Output& output_;
  Format input_;
  SampleType type_;
  Delivery delivery_;
};

}  // namespace sig
