test('fuzz',
  executable('fuzz_test', 'arrays_test.cpp', 'audio_test.cpp', 'damage.cpp', 'fuzzer.cpp', 'tables_test.cpp',
    dependencies: [formats_dep, gtest_dep, dependency('gtest_main', include_type: 'system')],
    override_options: test_options),
  protocol: 'gtest',
  timeout: 300)
