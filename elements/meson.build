subdir('formats')

elements_sources = files(
  'align/align.cpp',
  'align/align_pad.cpp',
  'align/align_task.cpp',
  'align/inboxes.cpp',
  'audio/audio_caps.cpp',
  'audio/audio_in.cpp',
  'audio/audio_out.cpp',
  'audio/even_rows.cpp',
  'column_choices.cpp',
  'core/alarm.cpp',
  'core/allocator.cpp',
  'core/backend_choice.cpp',
  'core/buffer.cpp',
  'core/caps.cpp',
  'core/device_memory.cpp',
  'core/element.cpp',
  'core/flights.cpp',
  'core/gobject.cpp',
  'core/log.cpp',
  'core/outlet.cpp',
  'core/settings.cpp',
  'core/stats_property.cpp',
  'core/transform.cpp',
  'core/transform_audio.cpp',
  'core/transform_events.cpp',
  'core/transform_queries.cpp',
  'core/upstream.cpp',
  'kinds.cpp',
  'plugin.cpp',
  'resample_settings.cpp',
  'sigalign.cpp',
  'sigconvert.cpp',
  'sigdeform.cpp',
  'sigknn.cpp',
  'sigregrid.cpp',
  'sigresample.cpp',
  'sigtestsrc.cpp',
  'test_signal.cpp',
)
elements_deps = [kernels_dep, gst_dep, gst_base_dep, dependency('spdlog', include_type: 'system'), formats_deps]

elements_library = static_library('sigelements', elements_sources, formats_sources, dependencies: elements_deps)
elements_dep = declare_dependency(link_with: elements_library, dependencies: elements_deps)

plugin = shared_module('gstsig', 'core/unwinder.cpp',
  link_args: ['-Wl,--wrap=_Unwind_Resume', '-Wl,--wrap=__gxx_personality_v0'],
  link_whole: elements_library,
  link_language: 'cpp',
  dependencies: elements_deps,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_dir = meson.current_build_dir()
