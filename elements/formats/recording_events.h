#pragma once

// What parsers and encoders tell an application that records live rows to a file.
namespace sig {

// An element message from a parser: its input is a file, even if it comes through a pipe.
constexpr const char* kReadsFileMessage = "sig-reads-file";

// An element message from a parser: it replays its input with `pace`, so its rows are live.
constexpr const char* kReplaysMessage = "sig-replays";

// A serialized event from an encoder: the bytes before it hold the first rows of a live stream.
constexpr const char* kRecordingEvent = "sig-recording";

// A query from an encoder whose live rows have changed their columns. The current file is finished and
// drained. An application that answers must first have opened a new file.
struct NextFileQuery {
  static constexpr const char* kName = "sig-next-file";
};

}  // namespace sig
