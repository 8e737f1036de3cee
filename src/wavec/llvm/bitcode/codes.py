"""The numbers that LLVM 3.7 bitcode gives to blocks, records and keywords."""

from __future__ import annotations

from typing import Final

MODULE_BLOCK: Final = 8
ATTRIBUTE_LIST_BLOCK: Final = 9
ATTRIBUTE_GROUP_BLOCK: Final = 10
CONSTANT_BLOCK: Final = 11
FUNCTION_BLOCK: Final = 12
SYMBOL_BLOCK: Final = 14
METADATA_BLOCK: Final = 15
ATTACHMENT_BLOCK: Final = 16
TYPE_BLOCK: Final = 17

MODULE_VERSION: Final = 1
MODULE_TRIPLE: Final = 2
MODULE_DATA_LAYOUT: Final = 3
MODULE_VARIABLE: Final = 7
MODULE_FUNCTION: Final = 8
MODULE_ALIASES: Final = (9, 14)

ATTRIBUTE_LIST: Final = 2
ATTRIBUTE_GROUP: Final = 3
OF_FUNCTION: Final = 0xFFFFFFFF  # in place of a parameter's number
ATTRIBUTE_KEYWORD: Final = 0
ATTRIBUTE_NUMBER: Final = 1
ATTRIBUTE_KEY: Final = 3
ATTRIBUTE_KEY_VALUE: Final = 4

TYPE_COUNT: Final = 1
TYPE_OPAQUE: Final = 6
TYPE_INTEGER: Final = 7
TYPE_POINTER: Final = 8
TYPE_ARRAY: Final = 11
TYPE_VECTOR: Final = 12
TYPE_LITERAL_STRUCT: Final = 18
TYPE_NAME: Final = 19
TYPE_NAMED_STRUCT: Final = 20
TYPE_FUNCTION: Final = 21
SIMPLE_TYPES: Final = {"void": 2, "float": 3, "double": 4, "label": 5, "half": 10, "metadata": 16}

CONSTANT_TYPE: Final = 1
CONSTANT_ZERO: Final = 2
CONSTANT_UNDEF: Final = 3
CONSTANT_INTEGER: Final = 4
CONSTANT_FLOAT: Final = 6
CONSTANT_AGGREGATE: Final = 7
CONSTANT_STRING: Final = 8
CONSTANT_C_STRING: Final = 9
CONSTANT_BINARY: Final = 10
CONSTANT_CAST: Final = 11
CONSTANT_ADDRESS: Final = 12
CONSTANT_INBOUNDS_ADDRESS: Final = 20
CONSTANT_DATA: Final = 22

METADATA_STRING: Final = 1
METADATA_VALUE: Final = 2
METADATA_NODE: Final = 3
METADATA_NAME: Final = 4
METADATA_DISTINCT_NODE: Final = 5
METADATA_KIND: Final = 6
METADATA_NAMED_NODE: Final = 10
METADATA_ATTACHMENT: Final = 11
# Debug records that lead to a file's name, and which of their numbers is the next step.
FILE_FIELDS: Final = {16: 1, 21: 4, 22: 2, 23: 2}

SYMBOL_VALUE: Final = 1
SYMBOL_BLOCK_LABEL: Final = 2

BLOCK_COUNT: Final = 1
BINARY: Final = 2
CAST: Final = 3
EXTRACT_ELEMENT: Final = 6
INSERT_ELEMENT: Final = 7
SHUFFLE: Final = 8
RETURN: Final = 10
BRANCH: Final = 11
SWITCH: Final = 12
UNREACHABLE: Final = 15
PHI: Final = 16
ALLOCA: Final = 19
LOAD: Final = 20
EXTRACT_VALUE: Final = 26
INSERT_VALUE: Final = 27
COMPARE: Final = 28
SELECT: Final = 29
SAME_LOCATION: Final = 33
CALL: Final = 34
LOCATION: Final = 35
FENCE: Final = 36
ATOMIC: Final = 38
ATOMIC_LOAD: Final = 41
ADDRESS: Final = 43
STORE: Final = 44
ATOMIC_STORE: Final = 45
COMPARE_EXCHANGE: Final = 46

CALL_HAS_TYPE: Final = 1 << 15
ALLOCA_HAS_TYPE: Final = 1 << 6
VARIABLE_HAS_TYPE: Final = 2
FIRST_INTEGER_PREDICATE: Final = 32

# Each keyword's number is its position.
# fmt: off
INTEGER_BINARIES: Final = (
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
)
FLOAT_BINARIES: Final = ("fadd", "fsub", "fmul", "", "fdiv", "", "frem")
CASTS: Final = (
    "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext",
    "ptrtoint", "inttoptr", "bitcast", "addrspacecast",
)
ATOMICS: Final = ("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin")
ORDERINGS: Final = ("", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst")
LINKAGES: Final = (
    "", "weak", "appending", "internal", "linkonce", "", "", "extern_weak", "common", "private",
    "weak_odr", "linkonce_odr", "available_externally", "private", "private", "", "weak",
    "weak_odr", "linkonce", "linkonce_odr",
)
ATTRIBUTES: Final = (
    "", "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest",
    "noalias", "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline",
    "nonlazybind", "noredzone", "noreturn", "nounwind", "optsize", "readnone", "readonly",
    "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
    "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
    "dereferenceable_or_null", "convergent", "safestack", "argmemonly",
)
# LLVM gives these kinds of attachment fixed numbers.
METADATA_KINDS: Final = (
    "dbg", "tbaa", "prof", "fpmath", "range", "tbaa.struct", "invariant.load", "alias.scope",
    "noalias", "nontemporal", "llvm.mem.parallel_loop_access", "nonnull", "dereferenceable",
    "dereferenceable_or_null",
)
# fmt: on

# Each flag's bit is its position.
FLOAT_FLAGS: Final = ("fast", "nnan", "ninf", "nsz", "arcp")
WRAP_FLAGS: Final = ("nuw", "nsw")
FLAG_BITS: Final = {
    "fast": 31, "nnan": 2, "ninf": 4, "nsz": 8, "arcp": 16, "nuw": 1, "nsw": 2, "exact": 1,
}  # fmt: skip


def numbered(keywords: tuple[str, ...], first: int = 0) -> dict[str, int]:
    return {keyword: first + position for position, keyword in enumerate(keywords) if keyword}
