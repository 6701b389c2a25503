formats_sources = files(
  'array/layout.cpp',
  'array/reader.cpp',
  'array/writer.cpp',
  'audio/audio_writer.cpp',
  'audio/flac.cpp',
  'audio/flac_decoder.cpp',
  'audio/flac_reader.cpp',
  'audio/narrower.cpp',
  'audio/rate_fit.cpp',
  'audio/tags.cpp',
  'audio/wav.cpp',
  'audio/wav_header.cpp',
  'audio/wav_samples.cpp',
  'binary/column_major.cpp',
  'binary/dropped.cpp',
  'binary/npy.cpp',
  'binary/npy_boxes.cpp',
  'binary/npy_dtype.cpp',
  'binary/npy_header.cpp',
  'binary/raw.cpp',
  'binary/records.cpp',
  'csv/cells.cpp',
  'csv/csv.cpp',
  'csv/detect/header.cpp',
  'csv/detect/instrument.cpp',
  'csv/detect/joined.cpp',
  'csv/detect/layout.cpp',
  'csv/detect/live_start.cpp',
  'csv/detect/plan.cpp',
  'csv/detect/profile.cpp',
  'csv/detect/sample.cpp',
  'csv/detect/spelling.cpp',
  'csv/detect/time_column.cpp',
  'csv/detect/time_parts.cpp',
  'csv/detect/time_plan.cpp',
  'csv/detect/time_unit.cpp',
  'csv/options.cpp',
  'csv/read/block.cpp',
  'csv/read/block_source.cpp',
  'csv/read/reader.cpp',
  'csv/read/stamper.cpp',
  'csv/write/row_text.cpp',
  'csv/write/time_text.cpp',
  'csv/write/writer.cpp',
  'file_format.cpp',
  'io/arrival.cpp',
  'io/writer.cpp',
  'load.cpp',
  'points/ply.cpp',
  'points/ply_header.cpp',
  'points/ply_layout.cpp',
  'points/ply_writer.cpp',
  'points/scanner.cpp',
  'points/vecs.cpp',
  'table/date_scanner.cpp',
  'table/dates.cpp',
  'table/labels.cpp',
  'table/names.cpp',
  'table/selecting_reader.cpp',
  'table/selection.cpp',
  'table/sentinels.cpp',
  'table/style.cpp',
  'table/time_bound.cpp',
  'table/time_format.cpp',
  'table/time_scale.cpp',
  'table/zone.cpp',
  'text/chars.cpp',
  'text/decoder.cpp',
  'text/line_noise.cpp',
  'text/line_source.cpp',
  'text/notices.cpp',
  'text/numbers.cpp',
  'text/binary_data.cpp',
)
# Written with Highway, so they cannot share a unity file.
formats_vector_sources = files(
  'csv/read/plain_cells.cpp',
  'csv/read/plain_rows.cpp',
  'text/number_text.cpp',
  'text/text_scan.cpp',
)

cpp.has_header('fast_float/fast_float.h', required: true)
formats_deps = [
  array_views_dep,
  dependency('flac', version: '>= 1.3.3', include_type: 'system'),
  dependency('glib-2.0', include_type: 'system'),
  dependency('sndfile', version: '>= 1.0.28', include_type: 'system'),
  dependency('uchardet', include_type: 'system'),
]
subdir('compression')
subdir('keyed')
subdir('xlsx')

formats_vectors = static_library('sigformatvectors', formats_vector_sources, override_options: ['unity=off'],
  dependencies: formats_deps)
# With link_whole, Meson 1.0 would look for a unity file too many if the kernels' sources fill their last one.
formats_dep = declare_dependency(
  link_with: [static_library('sigformats', formats_sources, dependencies: formats_deps),
    formats_vectors, compression_library, keyed_library, xlsx_library],
  dependencies: formats_deps)

subdir('arrow')
subdir('parquet')
subdir('edf')
subdir('mcap')
subdir('hdf5')
subdir('sigmf')
