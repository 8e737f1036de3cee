"""Writes the operations that MSL spells in its own way."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import (
    accessed_type,
    byte_address,
    image_of,
    path_indices,
    path_operands,
    variable_of,
)
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.layout import ArrayType, MemoryType, VectorType
from wavec.ir.module import GROUP, IMAGE, PIXEL, STORAGE, Module, Variable
from wavec.ir.nodes import PRECISE, Op, Value
from wavec.ir.types import BOOL, F32, I32, Type
from wavec.shading.msl import images
from wavec.shading.msl.vocabulary import COMBINERS, FUNCTIONS, HELPERS, RESERVED, SUFFIXES, TYPES
from wavec.shading.printing.expressions import Printer
from wavec.shading.printing.layouts import PackedVector
from wavec.shading.printing.operands import four_channels, is_image_access
from wavec.shading.printing.options import TextOptions
from wavec.shading.printing.signs import SignRules, stored_sign
from wavec.shading.printing.syntax import SIGNED, UNARY, UNSIGNED, Expr, binary, call
from wavec.support.diagnostics import Diagnostics, error_at

SIZES_SLOT: Final = 25  # of the buffer that holds the others' sizes
COHERENCE: Final = (3, 2)  # the version that brought fences, and memory that all groups see


class MslPrinter(Printer):
    def __init__(self, module: Module, options: TextOptions, diagnostics: Diagnostics) -> None:
        rules = SignRules(False, UNSIGNED, [])
        super().__init__(module, options, diagnostics, "MSL", RESERVED, rules)
        self.functions = FUNCTIONS
        self.suffixes = SUFFIXES
        self.reread: set[Variable] = set()  # the textures that are both read and written
        self.buffer_slots: dict[Variable, int] = {}
        self.packed: set[Variable] = set()
        self.pointers: set[Variable] = set()  # arrays of pointers to blocks
        self.extra_parameters: dict[str, tuple[str, str]] = {}  # attribute -> type and name
        self.has_precise = False

    def require_version(self, least: tuple[int, int], what: str) -> None:
        if self.options.msl_version < least:
            raise error_at(self.location, f"{what} needs MSL {least[0]}.{least[1]}")

    def type_name(self, type: Type, sign: int, count: int = 1) -> str:
        if type not in TYPES:
            raise self.unsupported("a double")
        if type.bits == 64:
            self.require_version((2, 3), "a 64-bit integer")
        name = TYPES[type][0 if sign == SIGNED else 1]
        return f"{name}{count}" if count > 1 else name

    def memory_name(self, type: MemoryType) -> str:
        return ("packed_" if isinstance(type, PackedVector) else "") + super().memory_name(type)

    def length_text(self, array: ArrayType) -> str:
        return super().length_text(array) or "1"

    def bitcast(self, value: Expr, type: Type, sign: int) -> Expr:
        name = self.type_name(type, sign, value.count)
        return Expr(f"as_type<{name}>({value.text})", type, sign, value.count)

    def component(self, part: Expr, sign: int) -> Expr:
        return self.cast(part, part.type, sign)

    def operate(self, operator: str, left: Expr, right: Expr) -> Expr:
        """C++ would compute small integers as `int`, where a product can overflow."""
        if left.type.bits == 16 and not left.type.is_float and operator in ("*", "<<"):
            wide = binary(operator, self.cast(left, I32, UNSIGNED), right)
            return self.cast(wide, left.type, left.sign)
        return self.narrowed(binary(operator, left, right))

    def narrowed(self, value: Expr) -> Expr:
        if value.type.bits >= 32 or value.type is BOOL or value.type.is_float:
            return value
        return self.construct(value, value.type, value.sign, value.count)

    def resource(self, ref: Value) -> str:
        text = super().resource(ref)
        return f"(*{text})" if variable_of(ref) in self.pointers else text

    def precise_qualifier(self) -> str:
        return ""

    def parameter(self, type: str, hint: str, attribute: str) -> str:
        """The name of a parameter that no variable of the module stands for."""
        if attribute not in self.extra_parameters:
            self.extra_parameters[attribute] = type, self.names.claim(hint)
        return self.extra_parameters[attribute][1]

    def compute(self, op: Op) -> Expr:
        info = op.info
        self.has_precise = self.has_precise or bool(op.flags & PRECISE)
        if info.flags & ops.DERIVATIVE and self.module.stage != PIXEL:
            raise self.unsupported("a derivative outside a pixel shader")
        if is_image_access(op):
            return images.read_image(self, op)
        if info in ops.IMAGE_QUERIES:
            return images.query_image(self, op)
        if info.flags & ops.WRITES:
            return self._atomic(op)
        if info is ops.ARRAY_LENGTH:
            return self._length(op)
        if info is ops.LANE_INDEX:
            return Expr(self.parameter("uint", "lane_index", "thread_index_in_simdgroup"), I32)
        if info is ops.WAVE_SIZE:
            return Expr(self.parameter("uint", "wave_size", "threads_per_simdgroup"), I32)
        if info is ops.IS_HELPER and self.module.stage != PIXEL:
            return Expr("false", BOOL)
        if info.flags & ops.CONVERGENT and op.args and op.args[0].type.bits == 64:
            raise self.unsupported("a wave operation on 64 bits")
        name = FUNCTIONS.get(info, "")
        if name in HELPERS:
            self.helpers[name] = [HELPERS[name]]
        value = super().compute(op)
        if info is ops.LOAD and value.count > 1 and variable_of(op.args[0]) in self.packed:
            return self.construct(value, value.type, value.sign, value.count)
        return value

    def effect(self, op: Op) -> None:
        info = op.info
        if info is ops.IMAGE_STORE:
            parts = image_operands(op)
            texel = self.text(four_channels(parts.texel), stored_sign(image_of(parts.image)))
            arguments = [texel, *images.texel_arguments(self, parts.image, parts)]
            self.line(call(f"{self.resource(parts.image)}.write", arguments) + ";")
            if variable_of(parts.image) in self.reread:  # or this thread may read the old texel
                self.line(f"{self.resource(parts.image)}.fence();")
        elif info is ops.DEMOTE or info is ops.TERMINATE:
            if info is ops.DEMOTE:
                self.require_version((2, 3), "a discarded pixel that goes on as a helper")
            self.line("discard_fragment();")
        elif info.flags & ops.ORDERS:
            self._barrier(op)
        else:
            super().effect(op)

    def _barrier(self, op: Op) -> None:
        memories = ["threadgroup"] if op.imm & ops.GROUP_MEMORY else []
        memories += ["device", "texture"] if op.imm & ~ops.GROUP_MEMORY else []
        flags = " | ".join([f"mem_flags::mem_{memory}" for memory in memories or ["none"]])
        is_far = op.imm & ops.DEVICE_MEMORY and self.options.msl_version >= COHERENCE
        if op.info is ops.FENCE or is_far:
            self.require_version(COHERENCE, "a memory barrier that does not wait")
            scope = "device" if op.imm & ops.DEVICE_MEMORY else "threadgroup"
            self.line(f"atomic_thread_fence({flags}, memory_order_seq_cst, thread_scope_{scope});")
        if op.info is not ops.FENCE:
            self.line(f"{'thread' if op.info is ops.BARRIER else 'simd'}group_barrier({flags});")

    def _length(self, op: Op) -> Expr:
        """Metal does not know a buffer's size, so the application says it, as for SPIRV-Cross."""
        ref, array = op.args[0], accessed_type(op)
        assert isinstance(array, ArrayType)
        sizes = self.parameter("constant uint*", "spvBufferSizeConstants", f"buffer({SIZES_SLOT})")
        slot = Expr(str(self.buffer_slots[variable_of(ref)]), I32)
        if isinstance(ref, Op):
            slot = binary("+", slot, self.value(ref.args[1]))
        size, start = Expr(f"{sizes}[{slot.text}]", I32), byte_address(op).offset
        if start:
            size = binary("-", size, self.number(I32, start, UNSIGNED))
        return binary("/", size, self.number(I32, array.stride, UNSIGNED))

    def _atomic(self, op: Op) -> Expr:
        info, ref, type = op.info, op.args[0], op.type
        variable = variable_of(ref)
        verb = "exchange"
        if info.combiner is not None:
            verb = "fetch_" + COMBINERS[info.combiner].replace("sum", "add")
        if type is F32 and verb in ("exchange", "fetch_add") and variable.space == STORAGE:
            self.require_version((3, 0), "an atomic on a float")
        elif type is not I32:
            raise self.unsupported(f"'{info.name}' on {type.name} in {variable.space} memory")
        if variable.space == IMAGE:
            return self._image_atomic(op, verb)
        outer = Op(ops.LOAD, type, op.args, op.location)
        outer.imm = max(op.imm - 1, 0)
        target = self.place(outer if isinstance(accessed_type(outer), VectorType) else op)
        space = "threadgroup" if variable.space == GROUP else "device"
        pointer = f"({space} atomic_{self.type_name(type, target.sign)}*)&{target.text}"
        if target.count > 1:  # a component has no address of its own
            pointer += f" + {self.value(op.args[op.imm]).within(UNARY)}"
        operands = [self.value(value, target.sign) for value in path_operands(op)]
        relaxed = "memory_order_relaxed"
        if info is not ops.ATOMIC_COMPARE_EXCHANGE:
            text = call(f"atomic_{verb}_explicit", [pointer, operands[0].text, relaxed])
            return Expr(text, type, target.sign)
        wanted, found = self.temporary("wanted", operands[0]), self.output(op, type, target.sign)
        arguments = [pointer, f"&{found.text}", operands[1].text, relaxed, relaxed]
        attempt = call("atomic_compare_exchange_weak_explicit", arguments)
        self.line(f"{found.text} = {wanted.text};")
        self.line(f"while (!{attempt} && {found.text} == {wanted.text}) {{}}")
        return found

    def _image_atomic(self, op: Op, verb: str) -> Expr:
        self.require_version((3, 1), "an atomic on a texture")
        if op.info is ops.ATOMIC_COMPARE_EXCHANGE:
            raise self.unsupported("comparing and exchanging a texel")
        parts = ImageOperands(op.args[0])
        parts.coordinates = path_indices(op)
        sign = stored_sign(image_of(parts.image))
        arguments = images.texel_arguments(self, parts.image, parts)
        arguments.append(self.text(path_operands(op) * 4, sign))
        return Expr(
            call(f"{self.resource(parts.image)}.atomic_{verb}", arguments) + ".x", I32, sign
        )
