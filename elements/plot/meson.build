# Only cairo's headers: canvas.cpp loads the library.
cairo_headers = dependency('cairo', include_type: 'system').partial_dependency(compile_args: true)

plot_dep = declare_dependency(link_with: static_library('sigplot', 'canvas.cpp', 'envelope.cpp', 'panel.cpp', 'scale.cpp',
  override_options: glue_options,
  dependencies: [kernels_dep, gst_dep, cairo_headers]))
