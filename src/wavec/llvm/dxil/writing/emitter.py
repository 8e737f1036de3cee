"""Emits `dx.op` calls and handles, and reuses values that an earlier block has computed."""

from __future__ import annotations

from typing import Final

from wavec.cfg.graph import BasicBlock, Graph
from wavec.cfg.loops import immediate_dominators
from wavec.ir import module, nodes
from wavec.ir.access import variable_of
from wavec.ir.nodes import Op, Undef, Value
from wavec.llvm import model
from wavec.llvm.dxil import enums, features, opcodes
from wavec.llvm.dxil.writing.profile import Profile
from wavec.llvm.dxil.writing.resources import Resource, Resources
from wavec.llvm.dxil.writing.survey import Survey
from wavec.llvm.model import I1, I8, I32, Instruction, Type
from wavec.llvm.writing.function import FunctionWriter
from wavec.llvm.writing.instructions import TYPES
from wavec.support.diagnostics import CompileError, error_at
from wavec.support.source import Location

_LETTERS: Final = {
    "b": I1, "c": I8, "w": model.I16, "i": I32, "l": model.I64,
    "h": model.HALF, "f": model.FLOAT, "d": model.DOUBLE, "v": model.VOID,
}  # fmt: skip
_LETTER_OF: Final = {type: letter for letter, type in _LETTERS.items()}
_STRUCTS: Final = {
    "2": ("twoi32", "ii"),
    "4": ("fouri32", "iiii"),
    "D": ("Dimensions", "iiii"),
    "S": ("splitdouble", "ii"),
    "B": ("ResBind", "iiic"),
    "A": ("ResourceProperties", "ii"),
}


def has_overload(name: str, type: Type) -> bool:
    return _LETTER_OF[type] in opcodes.BY_NAME[name].overloads


class _Callee:
    def __init__(self, function: model.Function, opcode: model.Value, overload: Type) -> None:
        self.function = function
        self.opcode = opcode
        self.overload = overload


class _Dominance:
    """Numbers the dominator tree, so that a block's descendants are a range of numbers."""

    def __init__(self, flat: Graph) -> None:
        count = len(flat.blocks)
        parents = immediate_dominators([
            [source.index for source in block.predecessors if source.index < block.index]
            for block in flat.blocks
        ])  # fmt: skip
        self.sizes = [1] * count
        for index in range(count - 1, 0, -1):
            self.sizes[parents[index]] += self.sizes[index]
        self.numbers = [0] * count
        free = [1] * count
        for index in range(1, count):
            self.numbers[index] = free[parents[index]]
            free[parents[index]] += self.sizes[index]
            free[index] = self.numbers[index] + 1

    def dominates(self, first: int, second: int) -> bool:
        return 0 <= self.numbers[second] - self.numbers[first] < self.sizes[first]


class Emitter(FunctionWriter):
    def __init__(
        self, target: model.Module, flat: Graph, profile: Profile, survey: Survey, table: Resources
    ) -> None:
        super().__init__(target)
        self.profile = profile
        self.survey = survey
        self.resources = table
        self.location: Location | None = None  # of the op being written
        self.undefined: model.Value = target.undef(I32)
        self._callees: dict[str, list[_Callee]] = {}
        self._functions: dict[str, model.Function] = {}
        self._handles: dict[Resource, model.Value] = {}
        self._dominance = _Dominance(flat)
        self._block = 0
        self._reusable: dict[object, tuple[int, Instruction]] = {}
        self._precise = model.MetadataNode([target.i32(1)])

    def refuse(self, what: str) -> CompileError:
        return error_at(self.location, f"{what} is not supported in DXIL")

    def require(self, minor: int, feature: str) -> None:
        self.profile.require(minor, feature, self.location)

    def value(self, value: Value) -> model.Value:
        if isinstance(value, Undef):  # the validator refuses nearly every use of `undef`
            return self.target.zero(TYPES[value.type])
        return super().value(value)

    def values_of(self, values: list[Value]) -> list[model.Value]:
        return [self.value(value) for value in values]

    def padded(self, values: list[model.Value], count: int, type: Type) -> list[model.Value]:
        return values + [self.target.undef(type)] * (count - len(values))

    def byte(self, number: int) -> model.Value:
        return self.target.scalar(I8, number)

    def flag(self, truth: bool) -> model.Value:
        return self.target.scalar(I1, int(truth))

    def define_members(self, op: Op, aggregate: model.Value) -> None:
        """The op's results are the first members of a struct."""
        for index, result in enumerate(op.results):
            if result in self.survey.used:
                self.define(result, self.extract(aggregate, index))

    def choose(self, index: model.Value, options: list[model.Value]) -> model.Value:
        chosen = options[0]
        for position in range(1, len(options)):
            key = ("eq", index, position)
            test = self.reuse(key) or self.keep(
                key, self.compare("eq", index, self.target.i32(position))
            )
            chosen = self.select(test, options[position], chosen)
        return chosen

    def begin_block(self, block: BasicBlock) -> None:
        self._block = block.index

    def reuse(self, key: object) -> Instruction | None:
        """What was kept under `key`, if every path to here has computed it."""
        kept = self._reusable.get(key)
        return kept[1] if kept and self._dominance.dominates(kept[0], self._block) else None

    def keep(self, key: object, made: Instruction) -> Instruction:
        self._reusable[key] = (self._block, made)
        return made

    def binary_bits(self, opcode: str, a: model.Value, bits: int) -> Instruction:
        """Addresses are made of these, and neighbouring accesses share most of theirs."""
        key = (opcode, a, bits)
        return self.reuse(key) or self.keep(key, super().binary_bits(opcode, a, bits))

    def is_needed(self, result: Value) -> bool:
        return result in self.survey.used

    def address(self, computation: Instruction) -> model.Value:
        key = (computation.operands[0], computation.operands[-1], computation.type)
        return self.reuse(key) or self.keep(key, self.emit(computation))

    def dx(self, name: str, overload: Type, operands: list[model.Value]) -> Instruction:
        """Call an operation, taking over the list. Pass VOID if it has no overloads."""
        for callee in self._callees.get(name) or []:
            if callee.overload is overload:
                break
        else:
            callee = self._declare(opcodes.BY_NAME[name], overload)
            self._callees.setdefault(name, []).append(callee)
        operands.insert(0, callee.opcode)
        return self.emit(model.call(callee.function, operands))

    def mark(self, made: Instruction, op: Op) -> Instruction:
        """Give floating-point arithmetic the freedom that its op has."""
        if not op.flags & nodes.PRECISE:
            made.flags = self.float_flags if made.callee is None else ()
        elif made.callee is not None:
            made.own_detail().metadata.append(("dx.precise", self._precise))
        return made

    def _declare(self, op: opcodes.DxOp, overload: Type) -> _Callee:
        self.require(op.shader_model[1], op.name)
        name = f"dx.op.{op.family}"
        if op.overloads:
            if not has_overload(op.name, overload):
                raise self.refuse(f"{op.name} of type {overload.name}")
            name = f"{name}.{model.overload_suffix(overload)}"
        function = self._functions.get(name)
        if function is None:
            parameters = [self._type(letter, overload) for letter in "i" + op.operands]
            signature = self.target.function_type(self._type(op.result, overload), parameters)
            function = self._functions[name] = self.target.add_function(name, signature)
            function.attributes.function = op.attributes
        return _Callee(function, self.target.i32(op.code), overload)

    def _type(self, letter: str, overload: Type) -> Type:
        if letter == "T":
            return overload
        if letter in _LETTERS:
            return _LETTERS[letter]
        if letter == "H":
            name, members = "Handle", [self.target.pointer_type(I8)]
        elif letter == "R":
            name, members = f"ResRet.{model.overload_suffix(overload)}", [*[overload] * 4, I32]
        elif letter == "C":
            members = [overload] * (128 // overload.size)
            name = f"CBufRet.{model.overload_suffix(overload)}{'.8' if overload.size == 16 else ''}"
        else:
            name, members = _STRUCTS[letter][0], [_LETTERS[each] for each in _STRUCTS[letter][1]]
        return self.target.named_struct(f"dx.types.{name}", members)

    def resource(self, ref: Value) -> Resource:
        return self.resources.of[variable_of(ref)]

    def handle(self, ref: Value, resource: Resource) -> model.Value:
        """A lone resource gets its handle at the start; one of an array, where it is first used."""
        if isinstance(ref, Op):
            key = (ref, resource)
            return self.reuse(key) or self.keep(key, self._element_handle(ref, resource))
        handle = self._handles.get(resource)
        if handle is None:
            current, self.instructions = self.instructions, self.prologue
            handle = self._create_handle(resource, self.target.i32(resource.first), False)
            self.instructions = current
            self._handles[resource] = handle
        return handle

    def _element_handle(self, ref: Op, resource: Resource) -> Instruction:
        index = self.scaled_sum([(ref.args[1], 1)], 0)
        if isinstance(index, model.IntConstant):
            if index.value >= resource.count:
                raise error_at(ref.location, f"'{resource.name}' has no element {index.value}")
            index = self.target.i32(index.value + resource.first)
        elif resource.first:
            index = self.binary_bits("add", index, resource.first)
        return self._create_handle(resource, index, bool(ref.flags & nodes.NON_UNIFORM))

    def _create_handle(self, resource: Resource, index: model.Value, varies: bool) -> Instruction:
        word, group, non_uniform = self.target.i32, self.byte(resource.group), self.flag(varies)
        if self.profile.minor < 6:
            return self.dx(
                "CreateHandle", model.VOID, [group, word(resource.id), index, non_uniform]
            )
        if resource.has(module.HEAP):
            is_sampler = self.flag(resource.variable.space == module.SAMPLER)
            bare = self.dx("CreateHandleFromHeap", model.VOID, [index, is_sampler, non_uniform])
        else:
            bounds = [word(resource.first), word(resource.last()), word(resource.space), group]
            binding = self._struct("B", bounds)
            bare = self.dx("CreateHandleFromBinding", model.VOID, [binding, index, non_uniform])
        basic, detail = resource.properties()
        properties = self._struct("A", [word(basic), word(detail)])
        return self.dx("AnnotateHandle", model.VOID, [bare, properties])

    def _struct(self, letter: str, members: list[model.Value]) -> model.Value:
        type = self._type(letter, model.VOID)
        if all(member is self.target.zero(member.type) for member in members):
            return self.target.zero(type)
        return model.AggregateConstant(type, members)

    def join_words(self, low: model.Value, high: model.Value, type: Type) -> model.Value:
        """A 64-bit value from its halves."""
        if type is model.DOUBLE:
            return self.dx("MakeDouble", type, [low, high])
        upper = self.binary_bits("shl", self.resize(high, type), 32)
        return self.binary("or", self.resize(low, type), upper)

    def split_words(self, values: list[model.Value]) -> list[model.Value]:
        """The halves of 64-bit values, low first."""
        words: list[model.Value] = []
        for value in values:
            if value.type is model.DOUBLE:
                halves = self.dx("SplitDouble", value.type, [value])
                words += [self.extract(halves, 0), self.extract(halves, 1)]
            else:
                high = self.binary_bits("lshr", value, 32)
                words += [self.resize(value, I32), self.resize(high, I32)]
        return words

    def status(self, loaded: model.Value) -> model.Value:
        """1 where a read was resident. The validator lets nothing else see the raw status."""
        resident = self.dx("CheckAccessFullyMapped", I32, [self.extract(loaded, enums.STATUS)])
        self.profile.flags |= features.TILED_RESOURCES
        return self.cast("zext", resident, I32)
