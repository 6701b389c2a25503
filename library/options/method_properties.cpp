#include "library/options/method_properties.h"

namespace sig {
namespace {

const char* method_help(Method method) {
  switch (method) {
    case Method::linear:
      return "A straight line between two samples";
    case Method::spline:
      return "A cubic spline";
    case Method::previous:
      return "The last sample at or before the point";
    case Method::nearest:
      return "The nearest sample";
    case Method::pchip:
      return "A cubic that never overshoots";
    case Method::sinc:
      return "A band-limited filter, which prevents aliasing";
    case Method::mean:
      return "The mean of a bin's values";
    case Method::sum:
      return "The sum of a bin's values";
    case Method::min:
      return "The least of a bin's values";
    case Method::max:
      return "The greatest of a bin's values";
    case Method::area:
      return "The mean over each new cell, which keeps the area";
    case Method::slerp:
      return "The shortest turn between two quaternions";
    case Method::degrees:
      return "The short way round a circle of 360";
    case Method::radians:
      return "The short way round a circle of 2 pi";
    case Method::makima:
      return "A modified Akima cubic, which seldom overshoots";
    case Method::smooth:
      return "A triangular mean that reaches one new step each way";
    case Method::average:
      return "A bin's mean over time, in which each value holds until the next";
    case Method::median:
      return "The median of a bin's values";
    case Method::deviation:
      return "The standard deviation of a bin's values";
    case Method::count:
      return "The number of a bin's values";
    case Method::first:
      return "A bin's first value";
    case Method::last:
      return "A bin's last value";
    case Method::increase:
      return "A counter's growth over a bin";
  }
  return "";
}

}  // namespace

Property method_property(const std::string& auto_help, Use use) {
  std::vector<Choice> choices = {{"auto", "Go by the rows and the target"}};
  for (const std::string& name : method_names(use))
    choices.push_back({name, method_help(method_named(name))});
  return Property::choice("method", "How to compute the new values; auto is " + auto_help, choices);
}

Property ends_property() {
  return Property::choice("ends", "The end condition of a spline; clamped ends are level",
                          {{"natural", "No curvature at the ends"},
                           {"not-a-knot", "One cubic over the first two steps, and one over the last two"},
                           {"clamped", "No slope at the ends"}});
}

}  // namespace sig
