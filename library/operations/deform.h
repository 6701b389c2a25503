#pragma once

#include <mutex>

#include "kernels/deform/node_table.h"
#include "library/operations/operation.h"

namespace sig {

// Warps points by an embedded deformation graph, which may be replaced while the stream runs.
class DeformOperation : public Operation {
 public:
  using Operation::Operation;

  static std::vector<Property> properties();

  [[nodiscard]] std::optional<ReadHint> hint() const override { return ReadHint::points; }
  void check(const Settings& settings) const override;
  std::optional<RowCost> prepare(const Settings& settings, const Schema& input, Reporter& reporter) override;
  std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                      const StreamContext& context) override;

  // Reloads the graph after a change of the settings, on the calling thread, which may be any. The stream
  // does not wait for the load, and the files may be overwritten as soon as this returns.
  void reload();
  // Makes the next prepare() read the files again.
  void forget_graph();

 private:
  // The result of reload(), waiting for the streaming thread.
  struct News {
    std::shared_ptr<const NodeTable> table;
    std::vector<Diagnostic> warnings;
  };

  std::shared_ptr<const NodeTable> take_news(Reporter& reporter);

  std::mutex load_mutex_;                    // No warning is given under either mutex.
  std::shared_ptr<const NodeTable> loaded_;  // The last table that loaded; null before the first prepare().
  std::mutex news_mutex_;
  News news_;
  std::shared_ptr<const NodeTable> first_;  // From prepare() until the stream has it.
};

}  // namespace sig
