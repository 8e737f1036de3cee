"""Reading the arguments of `[attributes]`."""

from __future__ import annotations

from wavec.shading import syntax_tree as syntax
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import integer_constant
from wavec.support.diagnostics import error_at, unsupported_at


def find_attribute(attributes: list[syntax.Attribute], name: str) -> syntax.Attribute | None:
    for attribute in attributes:
        if attribute.name == name:
            return attribute
    return None


def integer_arguments(
    ctx: Context, attribute: syntax.Attribute, least: int, most: int
) -> list[int]:
    if not least <= len(attribute.arguments) <= most:
        count = str(least) if least == most else f"{least} to {most}"
        raise error_at(attribute.location, f"'{attribute.name}' takes {count} argument(s)")
    what = f"an argument of '{attribute.name}'"
    numbers = [integer_constant(ctx, node, what) for node in attribute.arguments]
    if not all(0 <= number < 1 << 32 for number in numbers):
        raise error_at(attribute.location, f"{what} is out of range")
    return numbers


def integer_attribute(ctx: Context, attributes: list[syntax.Attribute], name: str) -> int:
    """The one argument of an attribute, or -1 if it is absent."""
    attribute = find_attribute(attributes, name)
    return -1 if attribute is None else integer_arguments(ctx, attribute, 1, 1)[0]


def string_attribute(attributes: list[syntax.Attribute], name: str) -> str:
    """The one argument of an attribute, or "" if it is absent."""
    attribute = find_attribute(attributes, name)
    if attribute is None:
        return ""
    text = attribute.arguments[0] if len(attribute.arguments) == 1 else None
    if not isinstance(text, syntax.StringLiteral):
        raise error_at(attribute.location, f"'{name}' takes one string")
    return text.value


def refuse_inline_spirv(ctx: Context, attributes: list[syntax.Attribute]) -> None:
    for attribute in attributes if ctx.options.for_vulkan else []:
        if attribute.name.startswith(("vk::ext_", "vk::shader_record")):
            raise unsupported_at(attribute.location, f"the attribute '{attribute.name}'")
