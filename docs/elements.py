"""Prints docs/elements.md, from the properties of the plugin that GStreamer finds."""

from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

HEAD = """\
# Elements

A property of a parser, transform or encoder is also a flag of [the command](command.md), under the same name.
Properties that several elements have are described once, at the [end](#shared-properties).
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


def rows_of(factory: Any) -> list[tuple[str, ...]]:
    element = factory.create(None)
    return [
        (f"`{spec.name}`", *values_and_default(element, spec), as_text(spec.blurb))
        for spec in element.list_properties()
        if spec.owner_type == element.__gtype__
    ]


def table(rows: list[tuple[str, ...]]) -> list[str]:
    lines = ["| Property | Values | Default | Meaning |", "|---|---|---|---|"]
    return ["\n".join(lines + ["| " + " | ".join(row) + " |" for row in rows])] if rows else []


def paragraphs(factories: list[Any]) -> list[str]:
    rows = {factory.get_name(): rows_of(factory) for factory in factories}
    owners = {row: tuple(name for name in rows if row in rows[name]) for own in rows.values() for row in own}
    page = []
    for factory in factories:
        name = factory.get_name()
        page += [f"## {name}", as_text(factory.get_metadata("description")) + "."]
        page += table([row for row in rows[name] if len(owners[row]) == 1])
    page.append("## Shared properties")
    for group in dict.fromkeys(group for group in owners.values() if len(group) > 1):
        page.append("### " + ("All elements" if len(group) == len(rows) else ", ".join(group)))
        page += table([row for row in owners if owners[row] == group])
    return page


if __name__ == "__main__":
    Gst.init(None)
    found = sorted(Gst.Registry.get().get_feature_list_by_plugin("sig"), key=lambda f: str(f.get_name()))
    if not found:
        raise SystemExit("error: the plugin is not on GST_PLUGIN_PATH")
    print(HEAD)
    print("\n\n".join(paragraphs(found)))
