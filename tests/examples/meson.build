# The examples in C check their own results.
add_languages('c', native: false)
example_deps = {'resample_array': libgst_sig_dep, 'host_rows': libgst_sig_app_dep}
if has_cuda
  example_deps += {'device_rows': [libgst_sig_app_dep, cudart_dep]}
endif
foreach name, deps : example_deps
  test(name,
    executable(name, '../../pipelines/examples' / name + '.c', c_args: ['-std=c99', '-Wpedantic', '-Wshadow'],
      dependencies: deps, link_language: 'cpp'),
    env: {'GST_PLUGIN_PATH': plugin_dir, 'GST_REGISTRY': meson.current_build_dir() / name + '.registry'},
    depends: plugin)
endforeach
