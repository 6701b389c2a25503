#pragma once

#include "kernels/base/incidents.h"
#include "kernels/run/output_stage.h"

namespace sig {

// Converts rows to another sample type.
class Converter : public Stream {
 public:
  Converter(const StreamContext& context, const Schema& input, SampleType type);

  void feed(const Rows& given) override;
  [[nodiscard]] bool takes_device_rows() const override { return !changes_nothing(); }
  void report() override;

 private:
  [[nodiscard]] bool changes_nothing() const { return type_ == input_.type; }

  Output& output_;
  Reporter& reporter_;
  Schema input_;
  SampleType type_;
  OutputStage output_stage_;
  Incidents rounded_;
};

}  // namespace sig
