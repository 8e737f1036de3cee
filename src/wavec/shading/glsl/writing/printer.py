"""Writes the operations that GLSL spells in its own way."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import image_of, path_indices, path_operands, variable_of
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.module import COMPUTE, IMAGE, PIXEL
from wavec.ir.nodes import (
    DONT_FLATTEN,
    DONT_UNROLL,
    FLATTEN,
    NON_UNIFORM,
    UNROLL,
    Construct,
    Op,
    Print,
    Value,
)
from wavec.ir.types import BOOL, F32, I32, I64
from wavec.shading.glsl.writing import images
from wavec.shading.glsl.writing.target import Target
from wavec.shading.glsl.writing.vocabulary import (
    COMBINERS,
    FUNCTIONS,
    TYPE_EXTENSIONS,
    VERSIONS,
    WAVES,
)
from wavec.shading.printing.operands import (
    INTERPOLATIONS,
    four_channels,
    is_image_access,
    wants_status,
)
from wavec.shading.printing.signs import stored_sign
from wavec.shading.printing.syntax import SIGNED, UNSIGNED, Expr, call, quoted

DEMOTE_EXTENSION: Final = "GL_EXT_demote_to_helper_invocation"
_ATTRIBUTES: Final = {
    UNROLL: "unroll", DONT_UNROLL: "dont_unroll", FLATTEN: "flatten", DONT_FLATTEN: "dont_flatten",
}  # fmt: skip


class GlslPrinter(Target):
    def attribute(self, construct: Construct) -> str:
        if not self.vulkan or construct.hint not in _ATTRIBUTES:
            return ""
        self.extensions.add("GL_EXT_control_flow_attributes")
        return f"[[{_ATTRIBUTES[construct.hint]}]] "

    def precise_qualifier(self) -> str:
        if not self.has_version(400, 320):
            self.require_version(330, 310, "'precise'")
            self.extensions.add("GL_EXT_gpu_shader5" if self.es else "GL_ARB_gpu_shader5")
        return "precise "

    def subscript(self, ref: Value) -> str:
        if isinstance(ref, Op) and ref.flags & NON_UNIFORM:
            self.require_vulkan("a non-uniform index into resources")
            self.extensions.add("GL_EXT_nonuniform_qualifier")
            self.non_uniform = "nonuniformEXT"
        return super().subscript(ref)

    def needs_statement(self, op: Op) -> bool:
        return wants_status(op)

    def compute(self, op: Op) -> Expr:
        info = op.info
        if info in VERSIONS:
            self.require_version(VERSIONS[info][0], VERSIONS[info][1], f"'{info.name}'")
        if is_image_access(op):
            return images.read_image(self, op)
        if info in ops.IMAGE_QUERIES:
            return images.query_image(self, op)
        if info.flags & ops.WRITES:
            return self._atomic(op)
        if info is ops.ARRAY_LENGTH:
            return Expr(f"{self.place(op).text}.length()", I32, SIGNED)
        if info is ops.LANE_INDEX or info is ops.WAVE_SIZE:
            self._require_waves("basic")
            return Expr(f"gl_Subgroup{'Size' if info is ops.WAVE_SIZE else 'InvocationID'}", I32)
        if info is ops.IS_HELPER:
            return self._is_helper()
        if info in INTERPOLATIONS:
            input, operands = self.place(op), path_operands(op)
            arguments = [input.text, self.text(operands, SIGNED)] if operands else [input.text]
            return Expr(call(FUNCTIONS[info], arguments), input.type, UNSIGNED, input.count)
        if info in WAVES:
            self._require_waves(WAVES[info][1])
            if op.args and op.args[0].type in TYPE_EXTENSIONS:
                width = TYPE_EXTENSIONS[op.args[0].type]
                self.extensions.add(f"GL_EXT_shader_subgroup_extended_types_{width}")
        return super().compute(op)

    def effect(self, op: Op) -> None:
        info = op.info
        if info is ops.IMAGE_STORE:
            parts = image_operands(op)
            texel = self.text(four_channels(parts.texel), stored_sign(image_of(parts.image)))
            arguments = images.texel_arguments(self, parts.image, parts)
            self.line(call("imageStore", [*arguments, texel]) + ";")
        elif info is ops.DEMOTE:
            self.line("demote;")
        elif info is ops.TERMINATE:
            self.line("discard;")
        elif info.flags & ops.ORDERS:
            self._barrier(op)
        elif isinstance(op, Print):
            self.require_vulkan("'printf'")
            self.extensions.add("GL_EXT_debug_printf")
            values = [self.value(arg).text for arg in op.args]
            self.line(call("debugPrintfEXT", [quoted(op.format), *values]) + ";")
        else:
            super().effect(op)

    def _require_waves(self, extension: str) -> None:
        self.require_version(430, 310, "a wave operation")
        self.extensions.add(f"GL_KHR_shader_subgroup_{extension}")

    def _is_helper(self) -> Expr:
        if self.module.stage != PIXEL:
            return Expr("false", BOOL)
        demotes = DEMOTE_EXTENSION in self.extensions
        return Expr("helperInvocationEXT()" if demotes else "gl_HelperInvocation", BOOL)

    def _barrier(self, op: Op) -> None:
        """`barrier()` orders group memory itself, and `subgroupBarrier()` all memory."""
        has_groups = self.module.stage == COMPUTE
        if op.imm & ops.DEVICE_MEMORY:
            self.line("memoryBarrier();")
        elif op.imm & ops.DEVICE_MEMORY_IN_GROUP and op.info is not ops.WAVE_BARRIER:
            self.line("groupMemoryBarrier();" if has_groups else "memoryBarrier();")
        elif op.imm and op.info is ops.FENCE and has_groups:
            self.line("memoryBarrierShared();")
        if op.info is ops.BARRIER:
            self.line("barrier();")
        elif op.info is ops.WAVE_BARRIER:
            self._require_waves("basic")
            self.line("subgroupBarrier();")

    def _atomic(self, op: Op) -> Expr:
        info, ref, type = op.info, op.args[0], op.type
        if info.combiner is None:
            verb = "Exchange" if info is ops.ATOMIC_EXCHANGE else "CompSwap"
        else:
            verb = COMBINERS[info.combiner]
        if (type.is_float and verb == "CompSwap") or (not type.is_float and type.bits < 32):
            raise self.unsupported(f"'{info.name}' on {type.name}")
        if type is I64:
            self.extensions.add("GL_EXT_shader_atomic_int64")
        elif type.is_float:
            self.extensions.add("GL_EXT_shader_atomic_float")
            if type.bits < F32.bits or verb in ("Min", "Max"):
                self.extensions.add("GL_EXT_shader_atomic_float2")
        if variable_of(ref).space == IMAGE:
            if not self.has_version(420, 320):
                self.extensions.add("GL_OES_shader_image_atomic")
            parts = ImageOperands(ref)
            parts.coordinates = path_indices(op)
            if image_of(ref).multisampled:
                parts.sample = [parts.coordinates.pop()]
            name, sign = "imageAtomic", stored_sign(image_of(ref))
            arguments = images.texel_arguments(self, ref, parts)
        else:
            target = self.place(op)
            name, sign, arguments = "atomic", target.sign, [target.text]
        arguments += [self.text([value], sign) for value in path_operands(op)]
        return Expr(call(name + verb, arguments), type, sign)
