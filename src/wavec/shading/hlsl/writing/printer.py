"""Writes the operations that HLSL spells in its own way."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import path_indices, path_operands, variable_of
from wavec.ir.images import image_operands
from wavec.ir.layout import MatrixType, Member, RawType
from wavec.ir.module import COMPUTE, HEAP, IMAGE, SAMPLER, Module, Variable
from wavec.ir.nodes import (
    DONT_FLATTEN,
    DONT_UNROLL,
    FLATTEN,
    Const,
    Construct,
    Op,
    Print,
    Value,
    constant,
)
from wavec.ir.types import F16, F32, F64, I16, I32, I64, REF, Type
from wavec.shading.hlsl.writing import images
from wavec.shading.hlsl.writing.vocabulary import (
    BITWISE,
    COMBINERS,
    FUNCTIONS,
    RESERVED,
    SUFFIXES,
    TYPES,
)
from wavec.shading.printing.expressions import Printer
from wavec.shading.printing.layouts import matrices_in
from wavec.shading.printing.operands import (
    INTERPOLATIONS,
    is_image_access,
    wants_status,
)
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.signs import SignRules, operand_sign
from wavec.shading.printing.syntax import (
    EITHER,
    SIGNED,
    UNARY,
    UNSIGNED,
    Expr,
    assignment,
    binary,
    call,
    quoted,
    unary,
)
from wavec.support.diagnostics import Diagnostics, error_at

# Not `[unroll]`: a loop that is left could not be unrolled, which to dxc is an error.
_ATTRIBUTES: Final = {DONT_UNROLL: "[loop] ", FLATTEN: "[flatten] ", DONT_FLATTEN: "[branch] "}
_WORDS_OF: Final = [
    "uint2 words_of(double value) {",
    "    uint low, high;",
    "    asuint(value, low, high);",
    "    return uint2(low, high);",
    "}",
]


def is_heap(variable: Variable) -> bool:
    return bool(variable.traits & HEAP) and variable.register is None


class HlslPrinter(Printer):
    def __init__(self, module: Module, options: TextOptions, diagnostics: Diagnostics) -> None:
        rules = SignRules(True, EITHER, [])
        super().__init__(module, options, diagnostics, "HLSL", RESERVED, rules)
        self.model = options.shader_model if options.shader_model[0] else module.shader_model
        self.functions = FUNCTIONS
        self.suffixes = SUFFIXES
        self.non_uniform = "NonUniformResourceIndex" if self.model > (5, 0) else ""
        self.macros: set[str] = set()

    def require_model(self, least: tuple[int, int], what: str) -> None:
        if self.model < least:
            raise error_at(self.location, f"{what} needs shader model {least[0]}.{least[1]}")

    def type_name(self, type: Type, sign: int, count: int = 1) -> str:
        if type not in TYPES:
            raise self.unsupported("8-bit integers")
        if type is I64:
            self.require_model((6, 0), "a 64-bit integer")
        elif type.bits == 16:
            self.require_model((6, 2), "a 16-bit type")
            if not self.options.native_16bit:
                raise error_at(self.location, "16-bit types need --hlsl-enable-16bit-types")
        name = TYPES[type][0 if sign == SIGNED else 1]
        return f"{name}{count}" if count > 1 else name

    def matrix_name(self, matrix: MatrixType) -> str:
        return f"{self.memory_name(matrix.vector.element)}{matrix.count}x{matrix.vector.count}"

    def member_declaration(self, member: Member, name: str) -> str:
        text = self.declaration(member.type, name)
        matrices = matrices_in(member.type)
        if matrices and text.startswith(self.matrix_name(matrices[0]) + " "):
            return f"{'column' if matrices[0].transposed else 'row'}_major {text}"
        return text

    def construct(self, value: Expr, type: Type, sign: int, count: int) -> Expr:
        text = f"({self.type_name(type, sign, count)}){value.within(UNARY)}"
        return Expr(text, type, sign, count, UNARY)

    def typed(self, value: Expr) -> Expr:
        if value.text.lstrip("-").isdigit():
            return Expr(f"int({value.text})", value.type, value.sign)
        return value

    def by_encoding(self, known: Const) -> Expr:
        """Without 64-bit integers, and without `asfloat16`, which dxc 1.7 lacks for SPIR-V."""
        bits, number = known.bits, known.number()
        if known.type is F64:
            return Expr(f"asdouble({bits & I32.mask:#x}u, {bits >> 32:#x}u)", F64)
        if known.type is F32:
            return super().by_encoding(known)
        return self.cast(self.number(F32, constant(F32, number).bits, EITHER), F16, EITHER)

    def bitcast(self, value: Expr, type: Type, sign: int) -> Expr:
        name = "asfloat" if type.is_float else "asint" if sign == SIGNED else "asuint"
        name += "16" if type is F16 or type is I16 else ""
        return Expr(f"{name}({self.typed(value).text})", type, sign, value.count)

    def attribute(self, construct: Construct) -> str:
        return _ATTRIBUTES.get(construct.hint, "")

    def resource(self, ref: Value) -> str:
        """A heap's entry gets a variable: dxc 1.7 crashes on a cast, and forgets that a
        function's result is coherent."""
        variable = variable_of(ref)
        if not is_heap(variable):
            return super().resource(ref)
        heap = "SamplerDescriptorHeap" if variable.space == SAMPLER else "ResourceDescriptorHeap"
        entry, name = heap + self.subscript(ref), self.names.claim("entry")
        self.line(f"{self.roots[variable]} {name} = {entry};")
        return name

    def needs_statement(self, op: Op) -> bool:
        info = op.info
        asks_buffer = info is ops.ARRAY_LENGTH or info is ops.LOAD_STATUS
        refs = [] if info is ops.HANDLE else [arg for arg in op.args if arg.type is REF]
        if any(is_heap(variable_of(ref)) for ref in refs):
            return True
        return asks_buffer or info in ops.IMAGE_QUERIES or wants_status(op)

    def compute(self, op: Op) -> Expr:
        info = op.info
        if is_image_access(op):
            self._require_sampling_model(op)
            return images.read_image(self, op)
        if info in ops.IMAGE_QUERIES:
            return images.query_image(self, op)
        if info is ops.FNE:  # in dxc's SPIR-V, `!=` is false of a NaN
            return unary("!", binary("==", self.value(op.args[0]), self.value(op.args[1])))
        if info is ops.LOAD and _is_raw(op):
            return self._raw_load(op)
        if info is ops.COUNTER_ADD:
            return self._count(op)
        if info.flags & ops.WRITES:
            return self._atomic(op)
        if info is ops.ARRAY_LENGTH or info is ops.LOAD_STATUS:
            return self._query_buffer(op)
        if info in INTERPOLATIONS:
            return self._interpolate(op)
        if info is ops.DOUBLE_LOW or info is ops.DOUBLE_HIGH:
            self.helpers["words_of"] = _WORDS_OF
        elif info is ops.IS_HELPER:
            self.require_model((6, 0), "'IsHelperLane'")
        elif FUNCTIONS.get(info, "").startswith(("Wave", "Quad")):
            self.require_model((6, 0), "a wave operation")
        if info.combiner in BITWISE and info.family is ops.WAVE_REDUCE:
            operand = self.text(op.args, UNSIGNED)  # these take no signed integer
            return Expr(call(FUNCTIONS[info], [operand]), op.type, UNSIGNED)
        return super().compute(op)

    def _require_sampling_model(self, op: Op) -> None:
        parts = image_operands(op)
        if parts.compare and (parts.bias or parts.ddx):
            self.require_model((6, 8), "a comparison with a bias or gradients")
        elif parts.compare and not images.is_zero(parts.lod):
            self.require_model((6, 7), "a comparison at a level other than 0")
        elif op.info in (ops.SAMPLE, ops.SAMPLE_LOD) and not op.results[0].type.is_float:
            self.require_model((6, 7), "sampling a texture of integers")

    def effect(self, op: Op) -> None:
        info = op.info
        if info is ops.STORE and _is_raw(op):
            self._raw_store(op)
        elif info is ops.IMAGE_STORE:
            parts = image_operands(op)
            if parts.sample:
                raise self.unsupported("a store to a multisampled image")
            target = images.texel_place(self, parts.image, parts.coordinates)
            texel = self.vector(parts.texel[: target.count], target.sign)
            self.line(f"{assignment(target.text, texel)};")
        elif info is ops.DEMOTE or info is ops.TERMINATE:
            self.line("discard;")
        elif info.flags & ops.ORDERS:
            self._barrier(op)
        elif isinstance(op, Print):
            values = [self.value(arg).text for arg in op.args]
            self.line(call("printf", [quoted(op.format), *values]) + ";")
        else:
            super().effect(op)

    def _barrier(self, op: Op) -> None:
        """The lanes of a wave need no word to wait for each other."""
        device = op.imm & (ops.DEVICE_MEMORY | ops.DEVICE_MEMORY_IN_GROUP)
        group = op.imm & ops.GROUP_MEMORY and self.module.stage == COMPUTE
        memory = "Group" if not device else "All" if group else "Device"
        if op.info is ops.BARRIER:
            self.line(f"{memory}MemoryBarrierWithGroupSync();")
        elif group or device:
            self.line(f"{memory}MemoryBarrier();")

    def _raw_method(self, op: Op, verb: str, type: Type, count: int) -> str:
        if type.bits == 32:
            return f"{self.resource(op.args[0])}.{verb}{count if count > 1 else ''}"
        return f"{self.resource(op.args[0])}.{verb}<{self.type_name(type, UNSIGNED, count)}>"

    def _raw_load(self, op: Op) -> Expr:
        type, count = op.results[0].type, len(op.results)
        text = call(self._raw_method(op, "Load", type, count), [self.index(op.args[1])])
        return Expr(f"asfloat({text})" if type is F32 else text, type, UNSIGNED, count)

    def _raw_store(self, op: Op) -> None:
        value = self.vector(path_operands(op), UNSIGNED)
        text = f"asuint({value.text})" if value.type is F32 else value.text
        method = self._raw_method(op, "Store", value.type, value.count)
        self.line(call(method, [self.index(op.args[1]), text]) + ";")

    def _count(self, op: Op) -> Expr:
        buffer = self.resource(op.args[0])
        if self.index(op.args[1]) == "1":
            return Expr(f"{buffer}.IncrementCounter()", I32)
        lowered = Expr(f"{buffer}.DecrementCounter()", I32)
        if op not in self.folding.mentions:
            return lowered
        return binary("+", lowered, self.number(I32, 1, UNSIGNED))

    def _atomic(self, op: Op) -> Expr:
        info, ref, type = op.info, op.args[0], op.type
        if info.combiner is None:
            verb = "Exchange" if info is ops.ATOMIC_EXCHANGE else "CompareExchange"
        else:
            verb = COMBINERS.get(info.combiner, "")
        if not verb or type.bits < 32 or type is F64:
            raise self.unsupported(f"'{info.name}' on {type.name}")
        if type is not I32:
            self.require_model((6, 6), f"an atomic on {type.name}")
        name = f"Interlocked{verb}"
        if type is F32 and info is ops.ATOMIC_COMPARE_EXCHANGE:
            name += "FloatBitwise"
        if _is_raw(op):
            name += "64" if type is I64 else "Float" if type is F32 and verb == "Exchange" else ""
            name = f"{self.resource(ref)}.{name}"
            target = Expr(self.index(op.args[1]), type, operand_sign(info) or UNSIGNED)
        elif variable_of(ref).space == IMAGE:
            target = images.texel_place(self, ref, path_indices(op))
        else:
            target = self.place(op)
        operands = [self.typed(self.value(x, target.sign)).text for x in path_operands(op)]
        if op in self.folding.mentions or info.combiner is None:
            operands.append(self.output(op, type, target.sign).text)
        self.line(call(name, [target.text, *operands]) + ";")
        return Expr("", type)

    def _query_buffer(self, op: Op) -> Expr:
        buffer = self.resource(op.args[0])
        result = self.output(op, I32, UNSIGNED)
        if op.info is ops.LOAD_STATUS:
            self.line(f"{buffer}.Load({self.index(op.args[1])}, {result.text});")
        else:
            strides = [] if _is_raw(op) else [self.temporary("stride", Expr("", I32)).text]
            self.line(call(f"{buffer}.GetDimensions", [result.text, *strides]) + ";")
        return result

    def _interpolate(self, op: Op) -> Expr:
        input, operands = self.place(op), path_operands(op)
        if op.info is ops.INTERPOLATE_CENTROID:
            text = f"EvaluateAttributeCentroid({input.text})"
        elif op.info is ops.INTERPOLATE_SAMPLE:
            text = f"EvaluateAttributeAtSample({input.text}, {self.index(operands[0])})"
        else:
            sixteenths = binary("*", self.vector(operands), Expr("16.0f", F32))
            text = f"EvaluateAttributeSnapped({input.text}, int2(floor({sixteenths.text})))"
        return Expr(text, input.type, UNSIGNED, input.count)


def _is_raw(op: Op) -> bool:
    return isinstance(variable_of(op.args[0]).content, RawType)
