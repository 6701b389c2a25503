#pragma once

#include <string>
#include <vector>

#include "formats/file_format.h"
#include "pipelines/command/launch.h"
#include "pipelines/command/request.h"

namespace sig::command {

// Plans the parsers, transform and encoder from `inputs` to `output`, and gives each its flags. A verb that
// only reads gets no trunk. Throws UsageError for every mistake that shows without reading the input.
PipelinePlan make_plan(const Request& request, const std::vector<std::string>& inputs,
                       const std::string& output);

// The format that input number `place`, counted from 0, is read in. Throws UsageError if there is none.
const FileFormat& input_format_of(const Request& request, size_t place);

// The file name for the result of `input` under -o DIR/: the input's name with the output format's extension.
std::string result_name(const Request& request, const std::string& input);

// Every file that the request reads, those that flags name included.
std::vector<std::string> files_read(const Request& request);

}  // namespace sig::command
