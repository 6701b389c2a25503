cairo_headers = dependency('cairo', include_type: 'system').partial_dependency(compile_args: true)

command = executable('gst-sig',
  'command/align.cpp',
  'command/arguments.cpp',
  'command/files.cpp',
  'command/flags.cpp',
  'command/info.cpp',
  'command/job.cpp',
  'command/launch.cpp',
  'command/main.cpp',
  'command/plan.cpp',
  'command/play.cpp',
  'command/plot/canvas.cpp',
  'command/plot/envelope.cpp',
  'command/plot/figure.cpp',
  'command/plot/plot.cpp',
  'command/plot/recording.cpp',
  'command/plot/scale.cpp',
  'command/progress.cpp',
  'command/scan.cpp',
  'command/serial.cpp',
  'command/signals.cpp',
  'command/survey.cpp',
  'command/transform.cpp',
  'command/verbs.cpp',
  dependencies: [elements_dep, cairo_headers, dependency('CLI11', include_type: 'system')],
  cpp_args: '-DSIG_STOCK_PLUGIN_DIR="@0@"'.format(gst_dep.get_variable('pluginsdir')),
  link_language: 'cpp',
  install: true)
command_dir = meson.current_build_dir()

install_data('completion.bash', rename: 'gst-sig', install_dir: get_option('datadir') / 'bash-completion/completions')
