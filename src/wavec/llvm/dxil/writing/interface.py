"""What a shader shows to the pipeline, and the container parts that state it.

The validator rebuilds each of these parts from the module's metadata and compares the bytes.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import module
from wavec.llvm.bitcode.span import pack_words
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.writing.packing import Element
from wavec.llvm.dxil.writing.profile import Profile
from wavec.llvm.dxil.writing.resources import Resource, Resources
from wavec.llvm.dxil.writing.signatures import Signature
from wavec.support.diagnostics import error_at

_WORD: Final = 0xFFFFFFFF
_SIGNATURE_HEADER_SIZE: Final = 8
_SIGNATURE_ROW_SIZE: Final = 32
_RESOURCE_SIZE: Final = 24
_ELEMENT_SIZE: Final = 16
_IS_PLACED: Final = 0x40
_DEPTHS: Final = ("depth", "depth_less", "depth_greater")
_PER_SAMPLE_MODES: Final = (6, 7)
_INSIDE_MODES: Final = (5, 7)  # noperspective, at the centroid or at a sample


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _bytes(numbers: list[int]) -> int:
    return int.from_bytes(bytes(numbers), "little")


def _used_scalars(signature: Signature) -> int:
    mask = 0
    for element in signature.elements:
        if element.row >= 0:
            for row in range(element.row, element.row + element.rows):
                mask |= element.used << 4 * row + element.column
    return mask


class Interface:
    def __init__(
        self, profile: Profile, resources: Resources, inputs: Signature, outputs: Signature
    ) -> None:
        self.profile = profile
        self.resources = resources
        self.inputs = inputs
        self.outputs = outputs
        if profile.stage == module.PIXEL:
            self._check_conservative_depth()
        # Validators that call themselves 1.7 disagree on whether a repeated name is stored once:
        # that came in April 2022. All of them accept the form of 1.6.
        is_disputed = inputs.repeats_a_name() or outputs.repeats_a_name()
        if profile.validator == 7 and profile.minor < 7 and is_disputed:
            profile.validator = 6

    def _check_conservative_depth(self) -> None:
        """Direct3D compares it with a position that must lie within the primitive."""
        inputs = self.inputs.elements
        at_centre = any(
            each.system is enums.POSITION and each.interpolation not in _INSIDE_MODES
            for each in inputs
        )
        if not at_centre or any(each.variable_builtin() == "sample_index" for each in inputs):
            return
        for element in self.outputs.elements:
            varying = element.variable.varying
            if varying is not None and varying.builtin in _DEPTHS[1:]:
                if varying.semantic:
                    message = f"{element.name} needs a `centroid` or `sample` SV_Position"
                    raise error_at(element.variable.location, message)
                element.system = enums.SYSTEM_VALUES["depth"]  # the bound is only a promise
                element.name = element.system.name

    def dependencies(self, input_count: int, output_count: int) -> list[int]:
        """Masks of the outputs that may depend on the view, then on each input scalar.

        They overstate, which is safe: each output that is written depends on all that is read.
        """
        read, written = _used_scalars(self.inputs), _used_scalars(self.outputs)
        mask = [written >> shift & _WORD for shift in range(0, output_count, 32)]
        words = list(mask) if self.profile.flags & features.VIEW_ID else []
        for scalar in range(input_count):
            words += mask if read >> scalar & 1 else [0] * len(mask)
        return words

    def signature_part(self, signature: Signature) -> bytes:
        """ISG1 or OSG1."""
        count = sum([element.rows for element in signature.elements])
        start = _SIGNATURE_HEADER_SIZE + _SIGNATURE_ROW_SIZE * count
        is_modern = self.profile.validator >= 7
        names = b""
        offsets: dict[str, int] = {}
        rows: list[tuple[int, int, list[int]]] = []
        for element in signature.elements:
            # Validator 1.6 shares only the names of system values.
            if element.name not in offsets or not (is_modern or element.system.name):
                offsets[element.name] = start + len(names)
                names += element.name.encode() + b"\0"
            name, column = offsets[element.name], max(element.column, 0)
            used = element.used << column
            masks = [
                (1 << element.columns) - 1 << column,
                used if signature.is_input else ~used & 15,
            ]
            kinds = [element.system.container_code, enums.SIGNATURE_TYPES[element.component_type]]
            for row, index in enumerate(element.indices()):
                register = element.row + row if element.row >= 0 else _WORD
                rows.append((register, name, [0, name, index, *kinds, register, _bytes(masks), 0]))
        rows.sort(key=lambda row: row[0] << 32 | row[1])
        words = [count, _SIGNATURE_HEADER_SIZE, *[word for row in rows for word in row[2]]]
        return pack_words(words) + (_padded(names) if is_modern else names)

    def pipeline_part(self) -> bytes:
        """PSV0."""
        names = bytearray(1)
        indices: list[int] = []
        elements: list[int] = []
        for element in self.inputs.elements + self.outputs.elements:
            elements += _pipeline_element(element, names, indices)
        words = self._runtime_info()
        if self.profile.validator >= 8:
            words.append(len(names))
            names += self.profile.entry.encode() + b"\0"
        resources = self.resources.in_pipeline_order()
        words = [4 * len(words), *words, len(resources)]
        if resources:
            words.append(_RESOURCE_SIZE)
        for resource in resources:
            bounds = [resource.space, resource.first, resource.last()]
            words += [_binding_type(resource), *bounds, resource.kind, int(resource.has_atomic_64)]
        table = _padded(bytes(names))
        rest = [len(indices), *indices]
        if elements:
            rest += [_ELEMENT_SIZE, *elements]
        rest += self.dependencies(4 * self.inputs.rows(), 4 * self.outputs.rows())
        return pack_words([*words, len(table)]) + table + pack_words(rest)

    def _runtime_info(self) -> list[int]:
        profile, inputs, outputs = self.profile, self.inputs.elements, self.outputs.elements
        if profile.stage == module.PIXEL:
            writes_depth = any(each.variable_builtin() in _DEPTHS for each in outputs)
            per_sample = any(
                each.interpolation in _PER_SAMPLE_MODES or each.variable_builtin() == "sample_index"
                for each in inputs
            )
            stage_info = _bytes([int(writes_depth), int(per_sample)])
        else:
            stage_info = int(any(each.system is enums.POSITION for each in outputs))
        sizes = profile.wave_sizes if profile.stage == module.COMPUTE else []
        uses_view = int(bool(profile.flags & features.VIEW_ID))
        return [
            stage_info, 0, 0, 0,
            *([sizes[0], max(sizes)] if sizes else [0, _WORD]),
            _bytes([enums.SHADER_KINDS[profile.stage], uses_view]),
            _bytes([len(inputs), len(outputs), 0, self.inputs.rows()]),
            self.outputs.rows(),
            *profile.group_size,
        ]  # fmt: skip


def _pipeline_element(element: Element, names: bytearray, indices: list[int]) -> list[int]:
    name = 0
    if element.system is enums.ARBITRARY:
        name = len(names)
        names += element.name.encode() + b"\0"
    wanted = element.indices()
    start = 0
    while start < len(indices) and indices[start : start + len(wanted)] != wanted:
        start += 1
    if start == len(indices):
        indices += wanted
    columns = element.columns | (_IS_PLACED | element.column << 4 if element.row >= 0 else 0)
    shape = _bytes([element.rows, max(element.row, 0), columns, element.system.kind])
    type = enums.SIGNATURE_TYPES[element.component_type]
    return [name, start, shape, _bytes([type, element.interpolation, element.indexed])]


def _binding_type(resource: Resource) -> int:
    """PSV0 counts: sampler, CBV, typed, raw and structured SRV, then UAV, then with a counter."""
    if resource.group in (enums.SAMPLERS, enums.CBV):
        return 1 if resource.group == enums.SAMPLERS else 2
    typed = 6 if resource.group == enums.UAV else 3
    if resource.kind == enums.STRUCTURED_BUFFER:
        return typed + 2 + int(resource.has_counter)
    return typed + int(resource.kind == enums.RAW_BUFFER)
