"""Prints docs/elements.md, from the properties of the plugin that GStreamer finds."""

from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

HEAD = """\
# Elements

A property of a parser, transform or encoder is also a flag of [the command](command.md), under the same name.
This page is made from the elements' declarations by `docs/elements.py`.
"""


def values_and_default(element: Any, spec: Any) -> tuple[str, str]:
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return "read-only", ""
    default = element.get_property(spec.name)
    if spec.value_type.fundamental == GObject.TYPE_ENUM:
        choices = (f"`{choice.value_nick}`" for choice in type(default).__enum_values__.values())
        return " ".join(choices), f"`{default.value_nick}`"
    if isinstance(default, bool):
        return "`true` `false`", f"`{str(default).lower()}`"
    if isinstance(default, int | float):
        unbounded = spec.maximum in (2**31 - 1, 2**63 - 1) or spec.maximum > 1e308
        return f"{spec.minimum} or more" if unbounded else f"{spec.minimum} to {spec.maximum}", str(default)
    return "text", default or ""


def as_text(text: str) -> str:
    return "".join("\\" + c if c in "\\|*_<`" else c for c in text)


def section(factory: Any) -> str:
    element = factory.create(None)
    lines = [f"## {factory.get_name()}", "", as_text(factory.get_metadata("description")) + ".", ""]
    lines += ["| Property | Values | Default | Meaning |", "|---|---|---|---|"]
    for spec in element.list_properties():
        if spec.owner_type == element.__gtype__:
            cells = (f"`{spec.name}`", *values_and_default(element, spec), as_text(spec.blurb))
            lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(lines)


if __name__ == "__main__":
    Gst.init(None)
    factories = {f.get_name(): f for f in Gst.Registry.get().get_feature_list_by_plugin("sig")}
    if not factories:
        raise SystemExit("error: the plugin is not on GST_PLUGIN_PATH")
    print(HEAD)
    print("\n\n".join(section(factories[name]) for name in sorted(factories)))
