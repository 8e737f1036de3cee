"""Writes a shader as a signed DXIL container."""

from __future__ import annotations

import hashlib
from typing import Final

from wavec.ir.module import Module
from wavec.llvm import model
from wavec.llvm.bitcode.writer import write_bitcode
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.container import program_part, write_container
from wavec.llvm.dxil.options import DxilOptions
from wavec.llvm.dxil.writing.blocks import entry_graph
from wavec.llvm.dxil.writing.body import BodyWriter
from wavec.llvm.dxil.writing.interface import Interface
from wavec.llvm.dxil.writing.metadata import MetadataWriter
from wavec.llvm.dxil.writing.profile import Profile
from wavec.llvm.dxil.writing.root_signature import root_signature_part
from wavec.llvm.dxil.writing.survey import Survey

_TRIPLE: Final = "dxil-ms-dx"
_WIDE_LAYOUT: Final = "i8:32-i16:32-i32:32-i64:64-f16:32"
_NATIVE_LAYOUT: Final = "i8:8-i16:16-i32:32-i64:64-f16:16"


def write_dxil(shader: Module, options: DxilOptions) -> bytes:
    """The shader's calls must have been inlined. Ops that DXIL lacks are expanded in it."""
    profile = Profile(shader, options)
    target = model.Module(typed_pointers=True)
    entry = target.add_function(profile.entry, target.function_type(model.VOID, []))
    entry.attributes.function = _entry_attributes(shader, options, profile)

    flat = entry_graph(shader)
    survey = Survey(flat)
    if survey.may_need_expansion():
        from wavec.llvm.dxil.writing.expansions import expand_missing_ops

        expand_missing_ops(shader)
        flat = entry_graph(shader)
        survey = Survey(flat)
    body = BodyWriter(target, shader, flat, survey, profile)
    body.write(entry)

    scalars = _NATIVE_LAYOUT if profile.flags & features.NATIVE_16BIT else _WIDE_LAYOUT
    target.data_layout = f"e-m:e-p:32:32-i1:32-{scalars}-f32:32-f64:64-n8:16:32:64"
    target.triple = _TRIPLE
    interface = Interface(profile, body.resources, body.inputs, body.outputs)
    metadata = MetadataWriter(target, entry, interface)
    metadata.describe()
    program = write_bitcode(target)

    parts = [
        (b"SFI0", features.feature_bits(profile.flags).to_bytes(8, "little")),
        (b"ISG1", interface.signature_part(body.inputs)),
        (b"OSG1", interface.signature_part(body.outputs)),
        (b"PSV0", interface.pipeline_part()),
    ]
    if shader.root_signature:
        root_signature = root_signature_part(shader.root_signature, interface)
        if not options.strip_root_signature:
            parts.append((b"RTS0", root_signature))
    kind = enums.SHADER_KINDS[shader.stage]
    if not options.strip_reflection:
        metadata.strip_to_reflection()
        parts.append((b"STAT", program_part(kind, shader.shader_model, write_bitcode(target))))
    parts.append((b"HASH", bytes(4) + hashlib.md5(program, usedforsecurity=False).digest()))
    parts.append((b"DXIL", program_part(kind, shader.shader_model, program)))
    return write_container(parts)


def _entry_attributes(shader: Module, options: DxilOptions, profile: Profile) -> tuple[str, ...]:
    attributes: list[str] = []
    if options.denormals != "any":
        profile.require(2, "-denorm", None)
        attributes.append(f'"fp32-denorm-mode"="{options.denormals}"')
    if shader.helpers_in_waves:
        profile.require(7, "[WaveOpsIncludeHelperLanes]", profile.location)
        attributes.append('"waveops-include-helper-lanes"')
    return tuple(attributes)
