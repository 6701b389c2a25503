elements_tests = files(
  'align_flush_test.cpp',
  'align_test.cpp',
  'audio_test.cpp',
  'device_test.cpp',
  'encoder_test.cpp',
  'latency_test.cpp',
  'main.cpp',
  'parser_test.cpp',
  'points_test.cpp',
  'sigtestsrc_test.cpp',
  'support.cpp',
  'transform_test.cpp',
  'app_test.cpp',
  'media_test.cpp',
)
if has_cuda
  elements_tests += files('app_device_test.cpp')
endif

test('elements',
  executable('elements_test', elements_tests,
    dependencies: [elements_dep, libgst_sig_app_dep, gtest_dep,
      dependency('gstreamer-check-1.0', include_type: 'system')],
    override_options: test_options),
  protocol: 'gtest',
  timeout: 300)

# A program of its own, so that the build for ThreadSanitizer needs no other tests.
stress_sources = files('main.cpp', 'stress_rig.cpp', 'stress_test.cpp', 'support.cpp', 'threads_test.cpp')
if get_option('b_sanitize').contains('thread')
  stress_sources += files('glib_for_tsan.cpp')
endif
test('stress',
  executable('stress_test', stress_sources, dependencies: [elements_dep, gtest_dep], export_dynamic: true,
    override_options: test_options),
  protocol: 'gtest',
  timeout: 300)
