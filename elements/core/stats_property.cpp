#include "elements/core/stats_property.h"

#include "elements/core/clock_time.h"

namespace sig {

GParamSpec* stats_spec() {
  return g_param_spec_boxed("stats", "stats",
                            "Figures for monitoring: rows-in, rows-out, garbled, late, duplicate, missing, "
                            "gaps, stalls, rate in Hz and latency in nanoseconds",
                            GST_TYPE_STRUCTURE, G_PARAM_READABLE);
}

Owned<GstStructure> to_structure(const Stats& stats) {
  auto structure = own(gst_structure_new_empty("sig-stats"));
  const auto put = [&](const char* name, guint64 count) {
    gst_structure_set(structure.get(), name, G_TYPE_UINT64, count, nullptr);
  };
  put("rows-in", stats.rows_in);
  put("rows-out", stats.rows_out);
  put("garbled", stats.garbled);
  put("late", stats.late);
  put("duplicate", stats.duplicate);
  if (stats.missing) put("missing", *stats.missing);
  put("gaps", stats.gaps);
  put("stalls", stats.stalls);
  gst_structure_set(structure.get(), "rate", G_TYPE_DOUBLE, stats.rate, nullptr);
  put("latency", to_clock_time(stats.latency));
  return structure;
}

}  // namespace sig
