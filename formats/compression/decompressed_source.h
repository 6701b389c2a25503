#pragma once

#include <memory>
#include <vector>

#include "formats/compression/codec.h"
#include "formats/compression/derived_source.h"

namespace sig {

// The most bytes that sniff_compression() looks at.
constexpr size_t kMagicBytes = 10;

// Returns the compression that a file's first bytes show, if any.
std::optional<Compression> sniff_compression(std::span<const std::byte> start);

// The contents of a compressed file, member after member.
class DecompressedSource : public DerivedSource {
 public:
  // `start` has been read from `file` already. `may_be_constant` lifts the limit on the ratio, for arrays
  // that may be all zeros.
  DecompressedSource(ByteSource& file, Compression compression, std::span<const std::byte> start,
                     bool may_be_constant);

  [[nodiscard]] bool is_live() const override { return file_.is_live(); }
  [[nodiscard]] LivePiece last_piece() const override { return file_.last_piece(); }
  [[nodiscard]] bool was_cut_off() const override { return file_.was_cut_off(); }

 private:
  size_t produce(std::span<std::byte> into) override;
  void restart() override;
  [[nodiscard]] std::optional<int64_t> file_size() const override { return file_.size(); }
  [[nodiscard]] double share_read() const override;

  bool refill();
  [[nodiscard]] int64_t consumed() const { return received_ - std::ssize(unread_); }

  ByteSource& file_;
  Compression compression_;
  bool may_be_constant_;
  std::unique_ptr<Codec> member_;  // Null between members.
  std::vector<std::byte> buffer_;
  std::span<const std::byte> unread_;
  int64_t received_;
};

}  // namespace sig
