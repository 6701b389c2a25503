#include "elements/plot/canvas.h"

#include <cairo-svg.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>

#include "elements/core/handles.h"
#include "kernels/base/error.h"

// Linking cairo would add a tenth to every short run that draws nothing, so it is loaded here.
#define CAIRO(name)                                                                                 \
  [] {                                                                                              \
    static const auto function = reinterpret_cast<decltype(&cairo_##name)>(symbol("cairo_" #name)); \
    return function;                                                                                \
  }()

namespace sig {
namespace {

void* symbol(const char* name) {
  static void* const library = dlopen("libcairo.so.2", RTLD_LAZY);
  void* found = library != nullptr ? dlsym(library, name) : nullptr;
  if (found == nullptr)
    throw Error("drawing needs the cairo library, which on Debian is the package libcairo2");
  return found;
}

cairo_status_t append(void* text, const unsigned char* bytes, unsigned size) noexcept try {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
  return CAIRO_STATUS_SUCCESS;
} catch (const std::bad_alloc&) {
  return CAIRO_STATUS_NO_MEMORY;
}

Owned<gchar> shown_part(const std::string& text) {
  constexpr glong kMostLetters = 80;
  const auto valid = own(g_utf8_make_valid(text.c_str(), -1));
  return own(g_utf8_substring(valid.get(), 0, std::min(g_utf8_strlen(valid.get(), -1), kMostLetters)));
}

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS)
    throw Error("the picture cannot be drawn: {}", CAIRO(status_to_string)(status));
}

}  // namespace

Canvas::Canvas(bool is_svg, int width, int height)
    : is_png_(!is_svg),
      surface_(is_svg ? CAIRO(svg_surface_create_for_stream)(append, &bytes_, width, height)
                      : CAIRO(image_surface_create)(CAIRO_FORMAT_RGB24, width, height)),
      context_(CAIRO(create)(surface_)) {
  if (is_svg) CAIRO(svg_surface_set_document_unit)(surface_, CAIRO_SVG_UNIT_PX);
  prepare();
}

Canvas::Canvas(std::byte* pixels, int width, int height, int zoom)
    : zoom_(zoom),
      surface_(CAIRO(image_surface_create_for_data)(reinterpret_cast<unsigned char*>(pixels),
                                                    CAIRO_FORMAT_ARGB32, width, height, 4 * width)),
      context_(CAIRO(create)(surface_)) {
  CAIRO(scale)(context_, zoom_, zoom_);
  CAIRO(set_antialias)(context_, CAIRO_ANTIALIAS_FAST);
  prepare();
}

void Canvas::prepare() {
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

void Canvas::bands(const std::vector<Box>& boxes, Colour colour, double width) {
  // Cairo's time to fill a path grows with the square of the boxes that lie side by side.
  constexpr size_t kBoxesInPath = 8;
  const double pen = std::max(std::round(width * zoom_), 1.0);
  const auto edge = [&](double at) { return std::floor(at * zoom_ - (pen - 1) / 2) / zoom_; };
  use(colour);
  for (size_t i = 0; i < boxes.size(); ++i) {
    const double left = edge(boxes[i].left);
    const double top = edge(boxes[i].top);
    CAIRO(rectangle)
    (context_, left, top, edge(boxes[i].left + boxes[i].width) - left + pen / zoom_,
     edge(boxes[i].top + boxes[i].height) - top + pen / zoom_);
    if ((i + 1) % kBoxesInPath == 0 || i + 1 == boxes.size()) CAIRO(fill)(context_);
  }
}

double Canvas::width_of(const std::string& text) {
  cairo_text_extents_t extents{};
  CAIRO(text_extents)(context_, shown_part(text).get(), &extents);
  return extents.x_advance;
}

double Canvas::text(const std::string& text, Spot spot, double anchor, Colour colour) {
  const double width = width_of(text);
  use(colour);
  CAIRO(move_to)(context_, spot.x - anchor * width, spot.y);
  CAIRO(show_text)(context_, shown_part(text).get());
  CAIRO(new_path)(context_);
  return width;
}

void Canvas::clip(const std::optional<Box>& area) {
  CAIRO(reset_clip)(context_);
  if (!area) return;
  CAIRO(rectangle)(context_, area->left, area->top, area->width, area->height);
  CAIRO(clip)(context_);
}

std::string Canvas::finish() {
  check(CAIRO(status)(context_));
  if (is_png_) check(CAIRO(surface_write_to_png_stream)(surface_, append, &bytes_));
  CAIRO(surface_finish)(surface_);
  check(CAIRO(surface_status)(surface_));
  return bytes_;
}

}  // namespace sig
