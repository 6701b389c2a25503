#pragma once

#include "formats/io/passthrough_chunk.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Where a writer's bytes go. Any call may throw to stop the writer.
class ByteSink {
 public:
  virtual ~ByteSink() = default;

  // Appends. If the disk fills up, a recording is cut back to the end of the last call that succeeded, so
  // each call should hold whole rows.
  virtual void write(Bytes bytes) = 0;

  [[nodiscard]] virtual bool can_rewrite() const = 0;
  // Replaces the first bytes of the output. Later writes still append.
  virtual void rewrite_start(Bytes bytes) = 0;
  // Makes later writes go on from byte `position`, which may lie past the end. Needs can_rewrite().
  virtual void seek(int64_t position);
};

struct WriteContext {
  ByteSink& sink;
  Reporter& reporter;
  // Whether latency is unimportant, so that a writer may hold rows back until a later call.
  bool may_lag = false;
  // The run may be killed at any time, so each Writer::write should leave a file that opens.
  bool is_live = false;
  std::string path{};  // The file to create or replace, for a format with FileFormat::opens_paths.
};

// Turns rows into the bytes of one file format. A writer is created once the first schema is known.
class Writer {
 public:
  virtual ~Writer() = default;

  // `schema` describes `rows`. Only its timing and origin may differ from the first schema's. Throws Error at
  // an integer that the file would round, after writing the rows before it.
  void write(const Schema& schema, const Rows& rows);
  virtual void finish() = 0;

  // Whether the file can store the stream's passthrough chunks. If not, write_chunk() is never called.
  [[nodiscard]] virtual bool keeps_chunks() const { return false; }
  virtual void write_chunk(const PassthroughChunk& /*chunk*/) {}

 private:
  virtual void write_rows(const Schema& schema, const Rows& rows) = 0;
  // Whether write_rows() writes Rows::residuals too.
  [[nodiscard]] virtual bool holds_long_integers() const { return false; }
};

}  // namespace sig
