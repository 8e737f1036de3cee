"""The named metadata of a DXIL module, and of the copy without code that reflection reads."""

from __future__ import annotations

from wavec.ir import module
from wavec.llvm import model
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.writing.declarations import Declarations
from wavec.llvm.dxil.writing.interface import Interface
from wavec.llvm.dxil.writing.packing import Element
from wavec.llvm.dxil.writing.resources import Resource
from wavec.llvm.dxil.writing.signatures import Signature
from wavec.llvm.model import I1, I8, I32, MetadataNode, MetadataString, Value


class MetadataWriter:
    def __init__(self, target: model.Module, entry: model.Function, interface: Interface) -> None:
        self.target = target
        self.entry = entry
        self.interface = interface
        self.declarations = Declarations(target)
        self._lists: dict[tuple[int, ...], MetadataNode] = {}
        self._records: dict[Resource, MetadataNode] = {}

    def describe(self) -> None:
        named, interface = self.target.named_metadata, self.interface
        profile = interface.profile
        word = self.target.i32
        named["llvm.ident"] = [MetadataNode([MetadataString("wavec")])]
        named["dx.version"] = [self._words([1, profile.minor])]
        named["dx.valver"] = [self._words([1, profile.validator])]
        stage = MetadataString(enums.PROFILES[profile.stage])
        named["dx.shaderModel"] = [MetadataNode([stage, word(6), word(profile.minor)])]
        resources = self._resources()
        if resources is not None:
            named["dx.resources"] = [resources]
        signatures = None
        if interface.inputs.elements or interface.outputs.elements:
            both = [self._signature(interface.inputs), self._signature(interface.outputs)]
            signatures = MetadataNode([*both, None])
        if interface.inputs.rows() or interface.outputs.rows():
            named["dx.viewIdState"] = [MetadataNode([self._view_state()])]
        name = MetadataString(profile.entry)
        entry = MetadataNode([self.entry, name, signatures, resources, self._properties()])
        named["dx.entryPoints"] = [entry]

    def strip_to_reflection(self) -> None:
        """Drop the code, and add the names and layouts that the program itself goes without."""
        target, named = self.target, self.target.named_metadata
        count = sum([len(block.instructions) for block in self.entry.blocks])
        self.entry.blocks = []
        target.functions = [self.entry]
        target.variables = []
        for resource, record in self._records.items():
            record.operands[2] = MetadataString(resource.name)
        named["dx.valver"] = [self._words([0, 0])]
        named["dx.typeAnnotations"] = self.declarations.annotations(self.entry)
        named["dx.counters"] = [MetadataNode([MetadataString("insts"), target.i32(count)])]

    def _words(self, numbers: list[int]) -> MetadataNode:
        key = tuple(numbers)
        if key not in self._lists:
            self._lists[key] = MetadataNode([self.target.i32(number) for number in numbers])
        return self._lists[key]

    def _resources(self) -> MetadataNode | None:
        table = self.interface.resources
        unnamed = MetadataString("")
        for resource in table.in_pipeline_order():
            self._records[resource] = self._resource(resource, unnamed)
        if not self._records:
            return None
        return MetadataNode([
            MetadataNode([self._records[each] for each in group]) if group else None
            for group in table.groups
        ])  # fmt: skip

    def _resource(self, resource: Resource, name: MetadataString) -> MetadataNode:
        word = self.target.i32
        fields: list[Value | None] = [word(resource.id), self.declarations.symbol(resource), name]
        fields += [word(resource.space), word(resource.first), word(resource.count)]
        tags: list[int] = []
        if resource.group == enums.CBV:
            fields.append(word(resource.size))
        elif resource.group == enums.SAMPLERS:
            fields.append(word(int(resource.compares)))
        else:
            fields.append(word(resource.kind))
            if resource.group == enums.SRV:
                fields.append(word(0))  # a multisampled texture's count, where the source gave one
            else:
                traits = [resource.has(module.COHERENT), resource.has_counter]
                traits.append(resource.has(module.ORDERED))
                fields += [self.target.scalar(I1, int(trait)) for trait in traits]
            if resource.kind == enums.STRUCTURED_BUFFER:
                tags = [enums.STRIDE_TAG, resource.size]
            elif resource.kind != enums.RAW_BUFFER:
                tags = [enums.ELEMENT_TYPE_TAG, resource.component_type]
            if resource.has_atomic_64:
                tags += [enums.ATOMIC_64_TAG, 1]
        fields.append(self._words(tags) if tags else None)
        return MetadataNode(fields)

    def _signature(self, signature: Signature) -> Value | None:
        if not signature.elements:
            return None
        return MetadataNode([self._element(element) for element in signature.elements])

    def _element(self, element: Element) -> MetadataNode:
        word, scalar = self.target.i32, self.target.scalar
        tags = [enums.INDEXED_MASK_TAG, element.indexed] if element.indexed else []
        tags += [enums.USED_MASK_TAG, element.used] if element.used else []
        return MetadataNode([
            word(element.id), MetadataString(element.name),
            scalar(I8, element.component_type), scalar(I8, element.system.kind),
            self._words(element.indices()), scalar(I8, element.interpolation),
            word(element.rows), scalar(I8, element.columns),
            word(element.row), scalar(I8, element.column),
            self._words(tags) if tags else None,
        ])  # fmt: skip

    def _view_state(self) -> Value:
        interface, target = self.interface, self.target
        inputs, outputs = interface.inputs.scalars(), interface.outputs.scalars()
        numbers = [inputs, outputs, *interface.dependencies(inputs, outputs)]
        type = target.array_type(I32, len(numbers))
        return model.AggregateConstant(type, [target.i32(number) for number in numbers])

    def _properties(self) -> MetadataNode | None:
        profile, word = self.interface.profile, self.target.i32
        tags: list[Value | None] = []
        if profile.flags:
            tags += [word(enums.FLAGS_TAG), self.target.scalar(model.I64, profile.flags)]
        if profile.stage == module.COMPUTE:
            tags += [word(enums.GROUP_SIZE_TAG), self._words(profile.group_size)]
            sizes = profile.wave_sizes
            if sizes and profile.minor >= 8:
                tags += [word(enums.WAVE_RANGE_TAG), self._words([*sizes, 0, 0][:3])]
            elif sizes:
                tags += [word(enums.WAVE_SIZE_TAG), self._words(sizes)]
        return MetadataNode(tags) if tags else None
