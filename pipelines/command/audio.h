#pragma once

#include <string>
#include <vector>

#include "pipelines/command/launch.h"

// WAV and FLAC, which stock elements read and write.
namespace sig::command {

struct AudioFile {
  std::string name;  // Also the extension, without the dot.
  std::vector<Stage> readers;
  Stage writer;
};

const std::vector<AudioFile>& audio_files();
// Null for any other format.
const AudioFile* audio_file_named(const std::string& name);

// The names of the stock elements.
constexpr const char* kDecoder = "decoder";
constexpr const char* kEncoder = "encoder";

// The names of the sigconvert elements that stand between the stock elements and a verb's own.
constexpr const char* kFromAudio = "from-audio";
constexpr const char* kToAudio = "to-audio";

// Loads the plugin of a stock audio element, as the command starts without the registry. Throws Error if it
// is not installed.
void load_audio_element(const std::string& element);

}  // namespace sig::command
