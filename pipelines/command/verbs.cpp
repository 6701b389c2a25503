#include "pipelines/command/align.h"
#include "pipelines/command/info.h"
#include "pipelines/command/plot/plot.h"
#include "pipelines/command/request.h"
#include "pipelines/command/transform.h"

namespace sig::command {

const std::vector<Verb>& verbs() {
  static const std::vector<Verb> table = {
      {.name = "resample",
       .element = "sigresample",
       .help = "Give the rows a new rate",
       .examples = {"imu.csv --rate 100 -o imu-100.csv", "imu.csv --every 4ms --method spline"},
       .targets = {"rate", "every", "like", "ratio"},
       .file_flags = {"like"},
       .run = transform_each},
      {.name = "regrid",
       .element = "sigregrid",
       .help = "Put every row on a new grid",
       .examples = {"spectra.csv --grid 900:1700:2 --method spline -o even.csv", "spectra.csv --count 50"},
       .targets = {"grid", "step", "count"},
       .file_flags = {},
       .run = transform_each},
      {.name = "align",
       .element = "sigalign",
       .help = "Put several inputs on one clock",
       .examples = {"imu.csv pose.csv --rate 100 -o both.csv",
                    "pose.csv imu.csv --time-offset 2=-20ms --select 2=gyro_z"},
       .targets = {},
       .file_flags = {},
       .joins = true,
       .run = align_all},
      {.name = "knn",
       .element = "sigknn",
       .help = "Find each row's nearest rows in another file",
       .examples = {"graph.csv --reference cloud.ply -k 2 -o nearest.csv"},
       .targets = {"reference"},
       .file_flags = {"reference"},
       .run = transform_each},
      {.name = "deform",
       .element = "sigdeform",
       .help = "Warp points by a deformation graph",
       .examples = {"cloud.ply --graph graph.csv -o twisted.ply"},
       .targets = {"graph"},
       .file_flags = {"graph", "points"},
       .run = transform_each},
      {.name = "convert",
       .element = "sigconvert",
       .help = "Change the file format or the sample type",
       .examples = {"imu.csv --stamped --output-type f32 -o imu.raw"},
       .targets = {},
       .file_flags = {},
       .run = transform_each},
      {.name = "info",
       .element = "",
       .help = "Say what a file holds or, with no file, which backends there are",
       .examples = {"imu.csv"},
       .targets = {},
       .file_flags = {},
       .run = print_info},
      {.name = "plot",
       .element = "",
       .help = "Draw traces over time, or their spectra, as PNG or SVG",
       .examples = {"imu.csv -o imu.png", "imu.csv pose.csv --select 1=gyro_z --select 2=x,y -o both.svg",
                    "imu.csv --spectrum -o noise.png"},
       .targets = {},
       .file_flags = {},
       .joins = true,
       .draws = true,
       .run = plot_all},
  };
  return table;
}

}  // namespace sig::command
