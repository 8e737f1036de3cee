"""A function for LLVM itself: `llvm.*` intrinsics, calls and buffers."""

from __future__ import annotations

import math
from typing import Final

from wavec.cfg.graph import BasicBlock
from wavec.ir import ops
from wavec.ir.access import byte_address, path_operands, variable_of
from wavec.ir.module import COHERENT, INTERIOR, Variable
from wavec.ir.nodes import PRECISE, Call, Const, Construct, Op, Value
from wavec.llvm import model
from wavec.llvm.intrinsics import INTRINSIC_OPS
from wavec.llvm.model import Instruction
from wavec.llvm.writing.function import FunctionWriter
from wavec.llvm.writing.instructions import TYPES
from wavec.passes import expand_math
from wavec.passes.expand_ops import ExpansionTable, always

# The ops that have neither an instruction nor an intrinsic.
EXPANSIONS: Final[ExpansionTable] = {
    ops.DOT: (always, expand_math.dot_product),
    ops.SATURATE: (always, expand_math.saturate),
    ops.FRACT: (always, expand_math.fraction),
    ops.RSQRT: (always, expand_math.reciprocal_root),
    ops.UMULHI: (always, expand_math.high_product),
    ops.SMULHI: (always, expand_math.high_product),
    ops.PACK_HALF: (always, expand_math.by_bitcast),
    ops.UNPACK_HALF: (always, expand_math.by_bitcast),
    ops.MAKE_DOUBLE: (always, expand_math.by_bitcast),
    ops.DOUBLE_LOW: (always, expand_math.by_bitcast),
    ops.DOUBLE_HIGH: (always, expand_math.by_bitcast),
}
_INTRINSIC_NAMES: Final = {info: name for name, info in INTRINSIC_OPS.items()}
_BIT_SEARCHES: Final = (ops.BIT_COUNT, ops.FIND_LSB, ops.FIND_UMSB, ops.FIND_SMSB)


class CurrentWriter(FunctionWriter):
    def __init__(self, target: model.Module) -> None:
        super().__init__(target)
        self.keeps_names = True
        self.memory.private_globals = False
        self.memory.ordering = "monotonic"
        self.addresses: dict[Variable, model.Value] = {}  # of what is reached by byte offsets
        self.offset_type = model.I32
        self.safe_divisions: set[Op] = set()  # known not to run with operands that would trap
        self.unpinned_loops: set[Construct] = set()  # guarded ones, until their header is written
        self.pinned_loops: set[Construct] = set()
        self.functions: dict[str, model.Function] = {}  # those of `target`, by name

    def declaration(
        self, name: str, result: model.Type, parameters: list[model.Type]
    ) -> model.Function:
        if name not in self.functions:
            signature = self.target.function_type(result, parameters)
            self.functions[name] = self.target.add_function(name, signature)
        return self.functions[name]

    def intrinsic(self, name: str, result: model.Type, args: list[model.Value]) -> Instruction:
        """LLVM knows an intrinsic's attributes by its name."""
        callee = self.declaration(f"llvm.{name}", result, [arg.type for arg in args])
        return self.emit(model.call(callee, args))

    def _empty_assembly(self, result: model.Type, args: list[model.Value]) -> Instruction:
        """It hands back its operand, if it has one. Neither `opt` nor `llc` looks inside."""
        call = self.emit(Instruction("call", result, args))
        # Given a uniform guard, LLVM 22 misses that lanes leave the loop at different times.
        register = "v" if self.target.triple.startswith("amdgcn") else "r"
        constraints = f"={register},0" if args else ""
        call.callee = model.InlineAsm(self.target.pointer_type(), "", constraints, ("sideeffect",))
        call.source_type = self.target.function_type(result, [arg.type for arg in args])
        call.own_detail().attributes.function = ("convergent", "nounwind")
        return call

    def begin_block(self, block: BasicBlock) -> None:
        """LLVM threads a done flag through a loop's header, which splits the loop in two and
        leaves the guard in the wrong one. llc does the same by dropping a latch that has only
        phis. Neither happens to a block with a convergent call."""
        if block.loop is not None and block.loop in self.unpinned_loops:
            self.unpinned_loops.remove(block.loop)
            self.pinned_loops.add(block.loop)
            self._empty_assembly(model.VOID, [])
        elif block.latch_of in self.pinned_loops and len(block.predecessors) > 1:
            self._empty_assembly(model.VOID, [])

    def guard_condition(self) -> model.Value:
        hidden = self._empty_assembly(model.I32, [self.target.i32(1)])
        hidden.name = "opaque"
        guard = self.compare("ne", hidden, self.target.i32(0))
        guard.name = "guard"
        return guard

    def write_op(self, op: Op) -> None:
        if op.info.flags & ops.TRAPS and op not in self.safe_divisions:
            self._write_division(op)
        elif op.args and self.is_addressed(op):
            self._write_access(op)
        else:
            super().write_op(op)

    def _write_division(self, op: Op) -> None:
        """In the IR a bad divisor only spoils the result. In LLVM it spoils the whole run."""
        dividend, divisor = self.value(op.args[0]), self.value(op.args[1])
        known = op.args[1]
        if not isinstance(known, Const) or known.bits in (0, known.type.mask):
            type = divisor.type
            traps = self.compare("eq", divisor, self.target.zero(type))
            if op.info is ops.SDIV or op.info is ops.SREM:
                least = self.compare("eq", dividend, self.target.scalar(type, op.type.sign_bit))
                minus_one = self.compare("eq", divisor, self.target.scalar(type, -1))
                traps = self.binary("or", traps, self.binary("and", least, minus_one))
            divisor = self.select(traps, self.target.scalar(type, 1), divisor)
        self.define(op, self.binary(op.info.name, dividend, divisor))

    def write_special(self, op: Op) -> None:
        info = op.info
        if isinstance(op, Call):
            self.write_call(op)
            return
        if info in _INTRINSIC_NAMES:
            type = TYPES[op.type]
            args = [self.value(arg) for arg in op.args]
            written = self.intrinsic(
                f"{_INTRINSIC_NAMES[info]}.{model.overload_suffix(type)}", type, args
            )
        elif info is ops.FNEG and self.target.typed_pointers:
            x = self.value(op.args[0])
            written = self.binary("fsub", self.target.floating(x.type, -0.0), x)
        elif info is ops.FNEG:
            written = self.emit(Instruction("fneg", TYPES[op.type], [self.value(op.args[0])]))
        elif info is ops.IS_NAN:
            written = self.compare("uno", self.value(op.args[0]), self.value(op.args[0]))
        elif info is ops.IS_INF:
            x = self.value(op.args[0])
            size = self.intrinsic(f"fabs.{model.overload_suffix(x.type)}", x.type, [x])
            written = self.compare("oeq", size, self.target.floating(x.type, math.inf))
        elif info in _BIT_SEARCHES:
            self.define(op, self._search_bits(info, self.value(op.args[0])))
            return
        else:
            super().write_special(op)
            return
        if op.type.is_float and not op.flags & PRECISE:
            written.flags = self.float_flags
        self.define(op, written)

    def _search_bits(self, info: ops.OpInfo, x: model.Value) -> model.Value:
        type = x.type
        if info is ops.BIT_COUNT:
            return self.resize(self.intrinsic(f"ctpop.{type.name}", type, [x]), model.I32)
        if info is ops.FIND_SMSB:
            x = self.binary("xor", x, self.binary_bits("ashr", x, type.size - 1))
        name = "cttz" if info is ops.FIND_LSB else "ctlz"
        zeros = self.intrinsic(f"{name}.{type.name}", type, [x, self.target.zero(model.I1)])
        count = self.resize(zeros, model.I32)
        if info is not ops.FIND_LSB:
            return self.binary("sub", self.target.i32(type.size - 1), count)
        return self.select(
            self.compare("eq", x, self.target.zero(type)), self.target.i32(-1), count
        )

    def write_call(self, call: Call) -> None:
        result = self.result_type(list(call.results))
        args = [self.value(arg) for arg in call.args]
        callee = self.declaration(call.callee.name, result, [arg.type for arg in args])
        callee.attributes.function = ("convergent",) if call.callee.convergent else ()
        self.define_all(list(call.results), self.emit(model.call(callee, args)))

    def result_type(self, results: list[Value]) -> model.Type:
        types = [TYPES[result.type] for result in results]
        if len(types) > 1:
            return self.target.literal_struct(types)
        return types[0] if types else model.VOID

    def define_all(self, values: list[Value], whole: model.Value) -> None:
        for value, scalar in zip(values, self.unpack(whole), strict=True):
            self.define(value, scalar)

    def unpack(self, whole: model.Value) -> list[model.Value]:
        """The scalars of a value of any type, as the IR holds them."""
        type = whole.type
        if type.kind == model.INTEGER and type not in TYPES.values():
            return [self.resize(whole, model.I32 if type.size < 32 else model.I64)]
        if type.kind == model.INTEGER or type.kind == model.FLOATING:
            return [whole]
        scalars: list[model.Value] = []
        for index in range(len(type.members) if type.kind == model.STRUCT else type.size):
            member = type.members[index] if type.kind == model.STRUCT else type.inner()
            part = self.emit(_member_access("extract", member, [whole], index, self.target))
            scalars += self.unpack(part)
        return scalars

    def pack(self, type: model.Type, scalars: list[model.Value]) -> model.Value:
        """The inverse of `unpack`, which takes what it needs from the front of `scalars`."""
        if type.kind == model.INTEGER or type.kind == model.FLOATING:
            return self.cast("trunc", scalars.pop(0), type)
        whole: model.Value = self.target.undef(type)
        for index in range(len(type.members) if type.kind == model.STRUCT else type.size):
            member = type.members[index] if type.kind == model.STRUCT else type.inner()
            operands = [whole, self.pack(member, scalars)]
            whole = self.emit(_member_access("insert", type, operands, index, self.target))
        return whole

    def is_addressed(self, op: Op) -> bool:
        """Whether it accesses a variable of `addresses`."""
        ref = op.args[0]
        if not op.info.signature.count("path") or not op.info.flags & ops.IMPURE:
            return False
        return op.info is not ops.LOAD_STATUS and variable_of(ref) in self.addresses

    def offset_pointer(self, base: model.Value, offset: model.Value, into: Variable) -> model.Value:
        if offset is self.target.i32(0):
            return base
        # `getelementptr` extends a narrow offset's sign, and most offsets are unsigned.
        is_small = isinstance(offset, model.IntConstant) and offset.signed() >= 0
        if not (is_small or into.traits & INTERIOR):
            offset = self.resize(offset, self.offset_type)
        base = self._pointing_at(model.I8, base)
        address = self.emit(Instruction("getelementptr", base.type, [base, offset]))
        address.source_type = model.I8
        return address

    def _pointing_at(self, type: model.Type, pointer: model.Value) -> model.Value:
        """This does nothing where pointers are opaque."""
        return self.cast("bitcast", pointer, self.target.pointer_type(type, pointer.type.size))

    def _write_access(self, op: Op) -> None:
        ref, variable = op.args[0], variable_of(op.args[0])
        base = self.addresses[ref] if isinstance(ref, Variable) else self.value(ref)
        address = byte_address(op)
        pointer = self.offset_pointer(base, self.scaled_sum(address.terms, 0), variable)
        values: list[Value] = list(op.results) if op.info is ops.LOAD else path_operands(op)
        if op.info is not ops.LOAD and op.info is not ops.STORE:
            pointer = self.offset_pointer(pointer, self.target.i32(address.offset), variable)
            self.define(op, self.memory.atomic(op, self._pointing_at(TYPES[op.type], pointer)))
            return
        scalar = TYPES[values[0].type]
        count = len(values) if address.step * 8 == scalar.size else 1
        type = self.target.vector_type(scalar, count) if count > 1 else scalar
        for start in range(0, len(values), count):
            run = values[start : start + count]
            offset = self.target.i32(address.offset + start * address.step)
            place = self._pointing_at(type, self.offset_pointer(pointer, offset, variable))
            if op.info is ops.LOAD:
                access = self.memory.load(place, type)
                self.define_all(run, access)
            else:
                access = self.memory.store(place, self.pack(type, [self.value(v) for v in run]))
            access.own_detail().align = (scalar.size + 7) // 8
            if variable.traits & COHERENT:
                access.flags = ("volatile",)


def _member_access(
    verb: str, type: model.Type, operands: list[model.Value], index: int, target: model.Module
) -> Instruction:
    if operands[0].type.kind == model.VECTOR:
        return Instruction(f"{verb}element", type, [*operands, target.i32(index)])
    instruction = Instruction(f"{verb}value", type, operands)
    instruction.indices = (index,)
    return instruction
