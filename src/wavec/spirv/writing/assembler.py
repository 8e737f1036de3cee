"""The sections of a module under construction, with its ids, types and constants."""

from __future__ import annotations

import struct
from typing import Final

from wavec.ir.types import BOOL, I32, Type
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.binary import MAGIC
from wavec.spirv.options import SpirvOptions
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

V1_3: Final = 0x10300
V1_4: Final = 0x10400
V1_5: Final = 0x10500
V1_6: Final = 0x10600
_NEVER_CORE: Final = 0xFFFFFF
_MAX_WORD_COUNT: Final = 0xFFFF
HLSL_FUNCTIONALITY: Final = "SPV_GOOGLE_hlsl_functionality1"

_NEWEST_SPIRV: Final = {(1, 0): (1, 0), (1, 1): (1, 3), (1, 2): (1, 5)}
_INTEGER_CAPABILITIES: Final = {8: e.CapabilityInt8, 16: e.CapabilityInt16, 64: e.CapabilityInt64}
_FLOAT_CAPABILITIES: Final = {16: e.CapabilityFloat16, 64: e.CapabilityFloat64}


def string_words(text: str) -> list[int]:
    """A string ends at its first NUL, as in C."""
    data = text.encode("utf-8", "replace").partition(b"\0")[0]
    count = len(data) // 4 + 1
    return list(struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0")))


def literal_words(type: Type, bits: int, signed: bool = False) -> list[int]:
    if type.bits == 64:
        return [bits & 0xFFFFFFFF, bits >> 32]
    return [type.signed(bits) & 0xFFFFFFFF if signed else bits]


class Assembler:
    def __init__(self, options: SpirvOptions) -> None:
        self.options = options
        self.only_stored: set[Type] = set()  # see `narrow_types`
        major, minor = options.spirv_version
        if not major:
            major, minor = _NEWEST_SPIRV.get(options.vulkan_version, (1, 6))
        self.version = major << 16 | minor << 8
        self.location: Location | None = None  # of what is being written, for errors
        self.bound = 1

        self.modes: list[int] = []
        self.sources: list[int] = []
        self.names: list[int] = []
        self.decorations: list[int] = []
        self.globals: list[int] = []
        self.code: list[int] = []

        self._capabilities: dict[int, None] = {e.CapabilityShader: None}
        self._extensions: dict[str, None] = {}
        self._imports: dict[str, int] = {}
        self._strings: dict[str, int] = {}
        self._declared: dict[tuple[int, ...], int] = {}
        self._scalars: dict[Type, int] = {}
        self._vectors: dict[int, int] = {}
        self._pointers: dict[int, int] = {}
        self._constants: dict[int, dict[int, int]] = {}

    def new_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def put(self, section: list[int], opcode: int, operands: list[int]) -> None:
        if len(operands) >= _MAX_WORD_COUNT:
            message = f"a SPIR-V instruction cannot have {len(operands)} operands"
            raise error_at(self.location, message)
        section.append(len(operands) + 1 << 16 | opcode)
        section.extend(operands)

    def statement(self, opcode: int, operands: list[int]) -> None:
        self.put(self.code, opcode, operands)

    def op(self, opcode: int, type: int, operands: list[int]) -> int:
        """Append an instruction with a result to the code, and return its id."""
        result = self.new_id()
        code = self.code
        code.append(len(operands) + 3 << 16 | opcode)
        code.append(type)
        code.append(result)
        code.extend(operands)
        return result

    def glsl(self, instruction: int, type: int, operands: list[int]) -> int:
        return self.op(o.ExtInst, type, [self.imported("GLSL.std.450"), instruction, *operands])

    def define(self, opcode: int, type: int, operands: list[int]) -> int:
        """A new global. A type has no `type` of its own: pass 0."""
        result = self.new_id()
        self.put(self.globals, opcode, [type, result, *operands] if type else [result, *operands])
        return result

    def declare(self, opcode: int, type: int, operands: list[int]) -> int:
        """As `define`, but each is made once."""
        key = (opcode, type, *operands)
        result = self._declared.get(key, 0)
        if not result:
            result = self._declared[key] = self.define(opcode, type, operands)
        return result

    def capability(self, capability: int) -> None:
        self._capabilities[capability] = None

    def allows(self, extension: str) -> bool:
        allowed = self.options.allowed_extensions
        if allowed is None or extension in allowed:
            return True
        return "KHR" in allowed and extension.startswith("SPV_KHR_")

    def extension(self, name: str, core_since: int = _NEVER_CORE) -> None:
        if self.version < core_since and name not in self._extensions:
            if not self.allows(name):
                message = f"this needs the extension {name}, which -fspv-extension does not allow"
                raise error_at(self.location, message)
            self._extensions[name] = None

    def feature(self, capability: int, extension: str, core_since: int = _NEVER_CORE) -> None:
        self.extension(extension, core_since)
        self.capability(capability)

    def imported(self, name: str) -> int:
        result = self._imports.get(name, 0)
        if not result:
            result = self._imports[name] = self.new_id()
        return result

    def string(self, text: str) -> int:
        result = self._strings.get(text, 0)
        if not result:
            result = self._strings[text] = self.new_id()
            self.put(self.sources, o.String, [result, *string_words(text)])
        return result

    def name(self, target: int, name: str) -> None:
        if name:
            self.put(self.names, o.Name, [target, *string_words(name)])

    def decorate(self, target: int, decoration: int, value: int = -1) -> None:
        operands = [target, decoration] if value < 0 else [target, decoration, value]
        self.put(self.decorations, o.Decorate, operands)

    def decorate_string(self, target: int, decoration: int, text: str) -> None:
        self.extension(HLSL_FUNCTIONALITY, V1_4)
        self.put(self.decorations, o.DecorateString, [target, decoration, *string_words(text)])

    def scalar(self, type: Type, signed: bool = False) -> int:
        """Values are unsigned. Only what an application can see is declared as signed."""
        if signed:
            self._require_width(type)
            return self.declare(o.TypeInt, 0, [type.bits, 1])
        result = self._scalars.get(type, 0)
        if not result:
            self._require_width(type)
            if type is BOOL:
                result = self.define(o.TypeBool, 0, [])
            elif type.is_float:
                result = self.define(o.TypeFloat, 0, [type.bits])
            else:
                result = self.define(o.TypeInt, 0, [type.bits, 0])
            self._scalars[type] = result
        return result

    def _require_width(self, type: Type) -> None:
        capabilities = _FLOAT_CAPABILITIES if type.is_float else _INTEGER_CAPABILITIES
        if type.bits in capabilities and type not in self.only_stored:
            self.capability(capabilities[type.bits])

    def vector(self, element: int, count: int) -> int:
        """A vector of one component is the component."""
        if count == 1:
            return element
        key = element << 3 | count
        result = self._vectors.get(key, 0)
        if not result:
            result = self._vectors[key] = self.define(o.TypeVector, 0, [element, count])
        return result

    def pointer(self, storage: int, pointee: int) -> int:
        key = pointee << 4 | storage
        result = self._pointers.get(key, 0)
        if not result:
            result = self._pointers[key] = self.define(o.TypePointer, 0, [storage, pointee])
        return result

    def constant(self, type: Type, bits: int, signed: bool = False) -> int:
        type_id = self.scalar(type, signed)
        known = self._constants.get(type_id)
        if known is None:
            known = self._constants[type_id] = {}
        result = known.get(bits, 0)
        if not result:
            if type is BOOL:
                result = self.define(o.ConstantTrue if bits else o.ConstantFalse, type_id, [])
            else:
                result = self.define(o.Constant, type_id, literal_words(type, bits, signed))
            known[bits] = result
        return result

    def word(self, bits: int) -> int:
        return self.constant(I32, bits)

    def finish(self, entry_point: list[int]) -> bytes:
        """The whole module, given the operands of its OpEntryPoint."""
        memory_model = e.MemoryModelGLSL450
        if self.options.vulkan_memory_model:
            memory_model = e.MemoryModelVulkan
            self.feature(e.CapabilityVulkanMemoryModel, "SPV_KHR_vulkan_memory_model", V1_5)
        if self.bound > self.options.max_id:
            message = f"the module needs {self.bound} ids, and the limit is {self.options.max_id}"
            raise error_at(None, message)
        words = [MAGIC, self.version, 0, self.bound, 0]
        for capability in self._capabilities:
            self.put(words, o.Capability, [capability])
        for extension in self._extensions:
            self.put(words, o.Extension, string_words(extension))
        for name, result in self._imports.items():
            self.put(words, o.ExtInstImport, [result, *string_words(name)])
        self.put(words, o.MemoryModel, [e.AddressingModelLogical, memory_model])
        self.put(words, o.EntryPoint, entry_point)
        for section in [self.modes, self.sources, self.names, self.decorations, self.globals]:
            words.extend(section)
        words.extend(self.code)
        try:
            return struct.pack(f"<{len(words)}I", *words)
        except struct.error:
            message = f"a size, offset or binding of {max(words)} does not fit SPIR-V's 32 bits"
            raise error_at(None, message) from None
