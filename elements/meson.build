subdir('plot')

elements_sources = files(
  'align/align.cpp',
  'align/align_pad.cpp',
  'align/align_task.cpp',
  'align/inboxes.cpp',
  'audio/audio_caps.cpp',
  'audio/audio_in.cpp',
  'audio/audio_out.cpp',
  
  'core/allocator.cpp',
  'core/buffer.cpp',
  'core/bus_message.cpp',
  'core/caps.cpp',
  'core/debug_log.cpp',
  'core/device_memory.cpp',
  'core/element.cpp',
  'core/gobject.cpp',
  'core/output_pad.cpp',
  'core/printable.cpp',
  'core/stats_property.cpp',
  'core/upstream.cpp',
  'formats/encoder.cpp',
  'formats/extent.cpp',
  'formats/live.cpp',
  'formats/pad_source.cpp',
  'formats/parser.cpp',
  'formats/piped_file.cpp',
  'kinds.cpp',
  'plugin.cpp',
  'sigalign.cpp',
  'sigconvert.cpp',
  'sigdeform.cpp',
  'sigknn.cpp',
  'sigregrid.cpp',
  'sigresample.cpp',
  'sigtestsrc.cpp',
  'test_signal.cpp',
  'transform/alarm.cpp',
  'transform/job_task.cpp',
  'transform/query_handler.cpp',
  'transform/transform_input.cpp',
  'transform/transform_output.cpp',
  'transform/recent_input.cpp',
  'transform/transform.cpp',
  'align/align_change.cpp',
  'align/frames.cpp',
  'align/pipeline_state.cpp',
  'transform/transform_changes.cpp',
  'audio/audio_reverser.cpp',
  'audio/audio_samples.cpp',
  'audio/media_library.cpp',
  'audio/row_counter.cpp',
  'transform/caps_proxy.cpp',
  'transform/metas.cpp',
  'transform/stamper.cpp',
  'video/video_caps.cpp',
  'video/video_in.cpp',
  'video/video_out.cpp',
  'core/downstream.cpp',
  'core/side_event.cpp',
  'formats/media_types.cpp',
  'formats/pacer.cpp',
  'scope/history.cpp',
  'scope/screen.cpp',
  'scope/video_pad.cpp',
  'sigscope.cpp',
)
# Only their headers: audio/media_library.h loads the libraries.
media_headers = []
foreach media : ['audio', 'video']
  media_headers += dependency('gstreamer-@0@-1.0'.format(media), include_type: 'system').partial_dependency(compile_args: true)
endforeach
elements_deps = [library_dep, gst_dep, gst_base_dep, media_headers, plot_dep]

elements_library = static_library('sigelements', elements_sources, dependencies: elements_deps)
elements_dep = declare_dependency(link_with: elements_library, dependencies: elements_deps)

plugin_install_dir = get_option('prefix') / get_option('libdir') / 'gstreamer-1.0'
plugin = shared_module('gstsig',
  link_whole: elements_library,
  link_language: 'cpp',
  dependencies: [elements_deps, unwinder_dep],
  install: true,
  install_dir: plugin_install_dir)
plugin_dir = meson.current_build_dir()

subdir('app')

if plugin_install_dir != gst_dep.get_variable('pluginsdir')
  meson.add_install_script(find_program('echo'),
    'gst-sig is ready. For other GStreamer programs to find its elements, add', plugin_install_dir, 'to GST_PLUGIN_PATH.')
endif
