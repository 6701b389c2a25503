reference_dep = declare_dependency(
  link_with: static_library('sigreference', 'reference.cpp', dependencies: kernels_dep))

kernels_tests = files(
  'align_test.cpp',
  'convert_test.cpp',
  'day_test.cpp',
  'deform_test.cpp',
  'deformer_test.cpp',
  'diagnostic_test.cpp',
  'halving_test.cpp',
  'harness.cpp',
  'knn_test.cpp',
  'plan_test.cpp',
  'reducers_test.cpp',
  'reference_test.cpp',
  'regrid_test.cpp',
  'resample_case.cpp',
  'resample_test.cpp',
  'restamper_test.cpp',
  'sensor_test.cpp',
  'sinc_test.cpp',
  'vectors_test.cpp',
  'wait_test.cpp',
  'wide_test.cpp',
  'month_test.cpp',
  'drift_loop_test.cpp',
)

test('kernels',
  executable('kernels_test', kernels_tests,
    dependencies: [kernels_dep, reference_dep, gtest_dep, dependency('gtest_main', include_type: 'system')],
    override_options: test_options),
  protocol: 'gtest',
  timeout: 600)
