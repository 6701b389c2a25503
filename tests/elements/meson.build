elements_tests = files(
  'audio_test.cpp',
  'encoder_test.cpp',
  'main.cpp',
  'parser_test.cpp',
  'sigtestsrc_test.cpp',
  'support.cpp',
  'transform_test.cpp',
)

test('elements',
  executable('elements_test', elements_tests,
    dependencies: [elements_dep, gtest_dep, dependency('gstreamer-check-1.0', include_type: 'system')]),
  protocol: 'gtest',
  timeout: 300)
