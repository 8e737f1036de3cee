"""Lowers a module to what SPIR-V for Vulkan can say, and notes what it then uses."""

from __future__ import annotations

from typing import Final

from wavec.cfg.guards import warn_of_exit_paths
from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    MemoryType,
    RawType,
    StructType,
    VectorType,
    round_up,
)
from wavec.ir.module import PUSH, STORAGE, UNIFORM, WRITABLE, Module, Variable
from wavec.ir.nodes import Construct, Op, Result, Value
from wavec.passes import expand_ops as expand
from wavec.passes.inline import globaldce, inline
from wavec.passes.lower_demote import demote_to_terminate, first_use_of_demoted_lanes
from wavec.passes.lower_exits import JumpRules, lower_exits
from wavec.passes.lower_float_compare_exchange import lower_float_compare_exchange
from wavec.passes.lower_matrices import has_integer_matrix, lower_matrices, without_matrices
from wavec.passes.lower_switches import switch_on_arm_numbers
from wavec.passes.lower_to_words import lower_to_words
from wavec.passes.merge_distances import merge_distances
from wavec.spirv.writing.assembler import V1_6, Assembler
from wavec.support.diagnostics import Diagnostics

DEMOTE_EXTENSION: Final = "SPV_EXT_demote_to_helper_invocation"
_JUMPS: Final = JumpRules(exit_crosses_switch=True, continue_crosses_switch=True)
_EXPANSIONS: Final[expand.ExpansionTable] = {
    **expand.common_expansions(),
    ops.SREM: (expand.always, expand.signed_remainder),
    ops.ZEXT: (expand.of_bool, expand.bool_conversion),
    ops.U2F: (expand.of_bool, expand.bool_conversion),
}


class Usage:
    """What the code of a module refers to."""

    def __init__(self) -> None:
        self.values: set[Value] = set()  # variables, and results of ops that have several
        self.atomic_targets: set[Variable] = set()
        self.counted: set[Variable] = set()
        self.byte_addressed: set[Variable] = set()  # they were raw, and are now words
        self.aliased: set[Variable] = set()
        self.float_exchanges: list[Op] = []
        self.effects = 0
        self.has_waves = False
        self.has_switch = False

    def survey(self, construct: Construct) -> None:
        for region in construct.regions:
            for op in region.ops:
                flags = op.info.flags
                self.effects |= flags
                for arg in op.args:
                    if isinstance(arg, (Result, Variable)):
                        self.values.add(arg)
                if isinstance(op, Construct):
                    self.has_switch = self.has_switch or op.info is ops.SWITCH
                    self.survey(op)
                elif flags & ops.CONVERGENT:
                    self.has_waves = self.has_waves or _is_wave_op(op)
                elif op.info is ops.COUNTER_ADD:
                    self.counted.add(variable_of(op.args[0]))
                elif flags & ops.READS and flags & ops.WRITES:
                    self.atomic_targets.add(variable_of(op.args[0]))
                    if op.info is ops.ATOMIC_COMPARE_EXCHANGE and op.type.is_float:
                        self.float_exchanges.append(op)


def legalize(module: Module, assembler: Assembler, diagnostics: Diagnostics) -> Usage:
    usage = Usage()
    entry = module.entry
    if len(module.functions) > 1:
        inline(module)
        globaldce(module)
    merge_distances(module)
    _lower_memory(module, usage)
    expand.expand_ops(module, _EXPANSIONS)
    usage.survey(entry.body)
    if usage.float_exchanges:
        lower_float_compare_exchange(module, usage.float_exchanges)
        usage.survey(entry.body)
    _find_aliases(module, usage)
    if usage.effects & ops.DEMOTES and assembler.version < V1_6:
        _lower_demote(module, usage, assembler, diagnostics)
    if usage.has_waves:
        options = assembler.options
        if options.warn_of_reconvergence and not options.maximal_reconvergence:
            warn_of_exit_paths(entry.body, diagnostics, "-fspv-enable-maximal-reconvergence")
        if usage.has_switch:
            switch_on_arm_numbers(entry)
    lower_exits(entry, _JUMPS)
    return usage


def _is_wave_op(op: Op) -> bool:
    """Of the convergent ops, those that are defined where control flow is not uniform."""
    return not op.info.flags & (ops.DERIVATIVE | ops.ORDERS) and op.info is not ops.IS_HELPER


def _lower_demote(
    module: Module, usage: Usage, assembler: Assembler, diagnostics: Diagnostics
) -> None:
    """Before Vulkan 1.3 `demote` is an extension, so use it only if asked or if it matters."""
    if DEMOTE_EXTENSION in (assembler.options.allowed_extensions or []):
        return
    needs_helpers = first_use_of_demoted_lanes(module.entry)
    if needs_helpers is not None:
        if assembler.allows(DEMOTE_EXTENSION):
            return
        message = f"without {DEMOTE_EXTENSION}, this is undefined beside a discarded pixel"
        diagnostics.warning(needs_helpers.location, message)
    demote_to_terminate(module.entry)
    usage.effects &= ~ops.DEMOTES


def _lower_memory(module: Module, usage: Usage) -> None:
    as_words: list[Variable] = []
    as_arrays: list[Variable] = []
    for variable in module.variables:
        content = variable.content
        if isinstance(content, RawType):
            usage.byte_addressed.add(variable)
            as_words.append(variable)
        elif variable.space in (UNIFORM, STORAGE, PUSH) and _declared_size(content) < 0:
            fits_as_arrays = _declared_size(without_matrices(content)) >= 0
            (as_arrays if fits_as_arrays else as_words).append(variable)
        elif has_integer_matrix(content):
            as_arrays.append(variable)
    lower_matrices(module, as_arrays)
    lower_to_words(module, as_words)


def _find_aliases(module: Module, usage: Usage) -> None:
    first_at: dict[tuple[int, int], Variable] = {}
    for variable in module.variables:
        binding = variable.binding
        if binding is not None and variable.traits & WRITABLE and variable in usage.values:
            first = first_at.setdefault((binding.space, binding.index), variable)
            if first is not variable:
                usage.aliased.update([first, variable])


def _alignment(type: MemoryType) -> int:
    """By Vulkan's scalar rules, which are its loosest."""
    if isinstance(type, StructType):
        return max([_alignment(member.type) for member in type.members], default=1)
    if isinstance(type, (ArrayType, VectorType)):
        return _alignment(type.element)
    return _alignment(type.vector) if isinstance(type, MatrixType) else max(type.size(), 1)


def _declared_size(type: MemoryType) -> int:
    """The bytes in which Vulkan allows nothing else, or -1 if it allows no such layout.

    Direct3D packs members into the padding after a matrix or a struct, and Vulkan does not.
    """
    if isinstance(type, MatrixType):
        return type.stride * (type.vector.count if type.transposed else type.count)
    if isinstance(type, ArrayType):
        element = _declared_size(type.element)
        if element < 0 or element > type.stride or type.stride % _alignment(type.element):
            return -1
        return max(type.length - 1, 0) * type.stride + element if type.stride else -1
    if not isinstance(type, StructType):
        return type.size()
    spans: list[tuple[int, int]] = []
    for member in type.members:
        size = _declared_size(member.type)
        if size < 0 or member.offset % _alignment(member.type):
            return -1
        spans.append((member.offset, size))
    end = 0
    for offset, size in sorted(spans):
        if offset < end:
            return -1
        end = offset + size
    return round_up(end, _alignment(type))
