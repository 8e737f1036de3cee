"""The metadata that records what the arguments of a kernel mean.

    define amdgpu_kernel void @main(...) !wavec.arguments !0
    !0 = !{i32 VERSION, ARGUMENT...}

An ARGUMENT is `!{!"buffer", !"name", !"space", traits, set, binding, register space, register,
counter set, counter binding, extents...}`, or `!{!"role", number}` for the other roles.
"""

from __future__ import annotations

from typing import Final

from wavec.ir.arguments import BUFFER, COUNTER, GROUP_COUNT, PARAMETER, SIZE, Argument
from wavec.ir.layout import RawType
from wavec.ir.module import PUSH, STORAGE, UNIFORM, Binding, Variable
from wavec.llvm import model
from wavec.support.diagnostics import CompileError, error_at

METADATA_KIND: Final = "wavec.arguments"
_VERSION: Final = 1
_ABSENT: Final = 0xFFFFFFFF


def _numbers(binding: Binding | None) -> list[int]:
    return [_ABSENT, _ABSENT] if binding is None else [binding.space, binding.index]


def _binding(numbers: list[int]) -> Binding | None:
    return None if numbers[0] == _ABSENT else Binding(numbers[0], numbers[1])


def describe(target: model.Module, arguments: list[Argument]) -> model.MetadataNode:
    nodes: list[model.Value | None] = [target.i32(_VERSION)]
    for argument in arguments:
        words, numbers = [argument.role], [argument.number]
        variable = argument.variable
        if variable is not None:
            words += [variable.name, variable.space]
            numbers = [variable.traits, *_numbers(variable.binding), *_numbers(variable.register)]
            numbers += [*_numbers(variable.counter), *variable.shape]
        fields: list[model.Value | None] = [model.MetadataString(text) for text in words]
        nodes.append(model.MetadataNode([*fields, *[target.i32(number) for number in numbers]]))
    return model.MetadataNode(nodes)


def recorded_arguments(kernel: model.Function) -> list[Argument] | None:
    """What `describe` recorded, with each buffer as raw memory; None if there is no record."""
    for kind, record in kernel.metadata:
        if kind != METADATA_KIND:
            continue
        version = record.operands[0] if record.operands else None
        if not isinstance(version, model.IntConstant) or version.value != _VERSION:
            raise error_at(kernel.location, f"only version {_VERSION} of !{kind} is supported")
        arguments = [_argument(kernel, node) for node in record.operands[1:]]
        if len(arguments) != len(kernel.arguments):
            raise _malformed(kernel)
        for position, argument in enumerate(arguments):
            type, number = kernel.arguments[position].type, argument.number
            fits = (
                type.kind == model.POINTER
                if argument.role in (BUFFER, COUNTER)
                else type is model.I32
            )
            if argument.role == PARAMETER:
                fits = type.kind != model.POINTER
            elif argument.role in (COUNTER, SIZE):
                fits = fits and number < position and arguments[number].role == BUFFER
            if not fits or (argument.role == GROUP_COUNT and number > 2):
                raise _malformed(kernel)
        return arguments
    return None


def _argument(kernel: model.Function, node: model.Value | None) -> Argument:
    fields = node.operands if isinstance(node, model.MetadataNode) else []
    words = [field.text for field in fields if isinstance(field, model.MetadataString)]
    numbers = [field.value for field in fields if isinstance(field, model.IntConstant)]
    if (
        len(words) == 1
        and len(numbers) == 1
        and words[0] in (COUNTER, SIZE, GROUP_COUNT, PARAMETER)
    ):
        return Argument(words[0], numbers[0])
    is_buffer = len(words) == 3 and words[0] == BUFFER and len(numbers) >= 7
    if not is_buffer or words[2] not in (STORAGE, UNIFORM, PUSH):
        raise _malformed(kernel)
    variable = Variable(words[1], words[2], RawType(), kernel.location)
    variable.traits = numbers[0]
    variable.binding = _binding(numbers[1:3])
    variable.register = _binding(numbers[3:5])
    variable.counter = _binding(numbers[5:7])
    variable.shape = numbers[7:]
    return Argument(BUFFER, 0, variable)


def _malformed(kernel: model.Function) -> CompileError:
    return error_at(kernel.location, f"!{METADATA_KIND} does not describe the kernel's arguments")
