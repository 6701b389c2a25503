#include "kernels/arrays/array_deformer.h"
#include "kernels/arrays/array_index.h"
#include "kernels/base/error.h"
#include "kernels/device_work.h"
#include "library/c/call.h"
#include "library/c/dlpack.h"
#include "library/operations/deform.h"
#include "library/operations/knn.h"

namespace sig {
namespace {

// A verb's properties and the common ones, apart from `files`, whose place arrays take.
std::vector<Property> without_files(std::vector<Property> properties,
                                    std::initializer_list<std::string_view> files) {
  std::erase_if(properties,
                [&](const Property& property) { return std::ranges::count(files, property.name) > 0; });
  std::ranges::move(common_properties(), std::back_inserter(properties));
  return properties;
}

Settings knn_settings(const SigContext& context) {
  static const auto kProperties = without_files(KnnOperation::properties(), {"reference"});
  return parse_settings(kProperties, context.options, "knn");
}

Settings deform_settings(const SigContext& context) {
  static const auto kProperties = without_files(DeformOperation::properties(), {"graph", "points"});
  return parse_settings(kProperties, context.options, "deform");
}

std::optional<ElementType> real_output_type(const Settings& settings) {
  const auto asked = sample_type_named(settings.text("output-type"));
  if (!asked) return std::nullopt;
  if (asked->is_complex())
    throw UsageError("`output-type={}` is complex, but the result is real", asked->name());
  return ElementType::of(*asked);
}

// A graph is read on the host, so it may be on a GPU even if the points are not.
Array graph_input(Call& call, const DLTensor* tensor, const char* name) {
  if (tensor == nullptr || call.device() != kHost || device_of(*tensor) == kHost)
    return call.input(tensor, name);
  const Array array = array_of(*tensor, name);
  use_device(array.device);
  if (array.count() > 0) check_on_device(array.data, array.device);
  return call.dense(array, array.type);
}

using KeptIndex = std::unique_ptr<ArrayIndex>;

}  // namespace
}  // namespace sig

SigStatus sig_index(SigContext* context, const DLTensor* reference) {
  return sig::run_call(context, reference, {}, [&](sig::Call& call) {
    auto& kept = context->kept<sig::KeptIndex>();
    kept.reset();
    const sig::Settings settings = sig::knn_settings(*context);
    auto index = std::make_unique<sig::ArrayIndex>(call, call.input(reference, "the reference"));
    index->prepare(call, sig::match_options(settings), settings, std::nullopt);
    kept = std::move(index);
  });
}

SigStatus sig_knn(SigContext* context, const DLTensor* queries, DLManagedTensor** distances,
                  DLManagedTensor** indices) {
  return sig::run_call(context, queries, {distances, indices}, [&](sig::Call& call) {
    const auto& index = context->kept<sig::KeptIndex>();
    if (!index) throw sig::Error("the context has no index; call sig_index() first");
    const sig::Settings settings = sig::knn_settings(*context);
    const auto type = sig::real_output_type(settings);
    if (type && !is_float(type->element))
      throw sig::UsageError("`output-type` is that of the distances, f32 or f64");
    index->query(call, call.input(queries, "the array of queries"), sig::match_options(settings), settings,
                 type);
  });
}

SigStatus sig_deform(SigContext* context, const DLTensor* points, const DLTensor* nodes,
                     const DLTensor* rotations, const DLTensor* translations, DLManagedTensor** result) {
  return sig::run_call(context, points, {result}, [&](sig::Call& call) {
    const sig::Settings settings = sig::deform_settings(*context);
    const sig::Array input = call.input(points, "the array of points");
    const sig::GraphArrays graph{sig::graph_input(call, nodes, "the array of nodes"),
                                 sig::graph_input(call, rotations, "the array of rotations"),
                                 sig::graph_input(call, translations, "the array of translations"),
                                 static_cast<int>(settings.integer("neighbours"))};
    context->kept<sig::ArrayDeformer>().deform(
        call, input, graph, sig::real_output_type(settings).value_or(input.type), settings);
  });
}
