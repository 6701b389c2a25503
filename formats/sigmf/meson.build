cpp.has_header('nlohmann/json.hpp', required: true)
# The JSON library is slow to compile, so it stays out of a unity file.
sigmf_library = static_library('sigsigmf', 'datatype.cpp', 'metadata.cpp', 'sigmf.cpp',
  override_options: glue_options + ['unity=off'], dependencies: formats_deps)
formats_dep = declare_dependency(link_with: sigmf_library, dependencies: formats_dep)
