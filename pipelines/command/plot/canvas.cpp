#include "pipelines/command/plot/canvas.h"

#include <cairo-svg.h>
#include <dlfcn.h>

#include "elements/core/handles.h"
#include "kernels/base/error.h"

// Linking cairo would add a tenth to every short run of the other verbs, so it is loaded here.
#define CAIRO(name) reinterpret_cast<decltype(&cairo_##name)>(symbol("cairo_" #name))

namespace sig::command {
namespace {

void* symbol(const char* name) {
  static void* const library = dlopen("libcairo.so.2", RTLD_LAZY);
  void* found = library != nullptr ? dlsym(library, name) : nullptr;
  if (found == nullptr) throw Error("plot needs the cairo library, which on Debian is the package libcairo2");
  return found;
}

cairo_status_t append(void* text, const unsigned char* bytes, unsigned size) noexcept try {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
  return CAIRO_STATUS_SUCCESS;
} catch (const std::bad_alloc&) {
  return CAIRO_STATUS_NO_MEMORY;
}

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS)
    throw Error("the plot cannot be drawn: {}", CAIRO(status_to_string)(status));
}

}  // namespace

Canvas::Canvas(bool is_svg, int width, int height)
    : is_svg_(is_svg),
      surface_(is_svg ? CAIRO(svg_surface_create_for_stream)(append, &bytes_, width, height)
                      : CAIRO(image_surface_create)(CAIRO_FORMAT_RGB24, width, height)),
      context_(CAIRO(create)(surface_)) {
  if (is_svg) CAIRO(svg_surface_set_document_unit)(surface_, CAIRO_SVG_UNIT_PX);
  use({0xffffff});
  CAIRO(paint)(context_);
  CAIRO(set_font_size)(context_, 12);
  CAIRO(set_line_cap)(context_, CAIRO_LINE_CAP_ROUND);
  CAIRO(set_line_join)(context_, CAIRO_LINE_JOIN_BEVEL);
}

Canvas::~Canvas() {
  CAIRO(destroy)(context_);
  CAIRO(surface_destroy)(surface_);
}

void Canvas::use(Colour colour) {
  const auto part = [&](int shift) { return (colour.rgb >> shift & 0xff) / 255.0; };
  CAIRO(set_source_rgba)(context_, part(16), part(8), part(0), colour.alpha);
}

void Canvas::lines(const std::vector<std::vector<Spot>>& lines, Colour colour, double width) {
  const auto move_to = CAIRO(move_to);
  const auto line_to = CAIRO(line_to);
  use(colour);
  for (const bool are_dots : {false, true}) {
    for (const std::vector<Spot>& line : lines) {
      if (line.empty() || (line.size() == 1) != are_dots) continue;
      move_to(context_, line[0].x, line[0].y);
      for (const Spot& spot : line) line_to(context_, spot.x, spot.y);
    }
    CAIRO(set_line_width)(context_, are_dots ? width + 2 : width);
    CAIRO(stroke)(context_);
  }
}

void Canvas::boxes(const std::vector<Box>& boxes, Colour colour) {
  const auto rectangle = CAIRO(rectangle);
  use(colour);
  for (const Box& box : boxes) rectangle(context_, box.left, box.top, box.width, box.height);
  CAIRO(fill)(context_);
}

double Canvas::text(const std::string& text, Spot spot, double anchor, Colour colour) {
  constexpr glong kMostLetters = 80;
  const auto valid = own(g_utf8_make_valid(text.c_str(), -1));
  const auto shown =
      own(g_utf8_substring(valid.get(), 0, std::min(g_utf8_strlen(valid.get(), -1), kMostLetters)));
  cairo_text_extents_t extents{};
  CAIRO(text_extents)(context_, shown.get(), &extents);
  use(colour);
  CAIRO(move_to)(context_, spot.x - anchor * extents.x_advance, spot.y);
  CAIRO(show_text)(context_, shown.get());
  CAIRO(new_path)(context_);
  return extents.x_advance;
}

std::string Canvas::finish() {
  check(CAIRO(status)(context_));
  if (!is_svg_) check(CAIRO(surface_write_to_png_stream)(surface_, append, &bytes_));
  CAIRO(surface_finish)(surface_);
  check(CAIRO(surface_status)(surface_));
  return bytes_;
}

}  // namespace sig::command
