# pip cannot install system libraries, so this names all the missing ones at once, by their Debian packages.
missing_packages = find_program('pkg-config', 'pkgconf', required: false).found() ? [] : ['pkgconf']
foreach name, package : {'flac': 'libflac-dev', 'fmt': 'libfmt-dev', 'glib-2.0': 'libglib2.0-dev',
    'libhwy': 'libhwy-dev', 'sndfile': 'libsndfile1-dev', 'spdlog': 'libspdlog-dev', 'tbb': 'libtbb-dev',
    'uchardet': 'libuchardet-dev', 'expat': 'libexpat1-dev', 'liblzma': 'liblzma-dev', 'libzstd': 'libzstd-dev',
    'zlib': 'zlib1g-dev'}
  missing_packages += dependency(name, required: false).found() ? [] : [package]
endforeach
foreach header, package : {'dlpack/dlpack.h': 'libdlpack-dev', 'fast_float/fast_float.h': 'libfast-float-dev',
    'bzlib.h': 'libbz2-dev', 'nlohmann/json.hpp': 'nlohmann-json3-dev'}
  missing_packages += cpp.has_header(header) ? [] : [package]
endforeach
if missing_packages.length() > 0
  error('gst-sig needs libraries that are not installed. On Debian, run: sudo apt-get install',
    ' '.join(missing_packages))
endif
