"""Bounds on what an input may ask for.

Compiled code recurses on the C stack with no guard, so every reader checks depth as it reads.
"""

from __future__ import annotations

from typing import Final

MAX_ERRORS: Final = 20
MAX_SOURCE_BYTES: Final = 64 << 20

MAX_INCLUDE_DEPTH: Final = 200
MAX_MACRO_DEPTH: Final = 256
MAX_TOKENS: Final = 4_000_000  # after macro expansion

MAX_NESTING: Final = 256  # of brackets, statements and types in a source
MAX_EXPRESSION_DEPTH: Final = 2048  # of a tree, where `a + b + c` is two deep
MAX_TEMPLATE_DEPTH: Final = 256
MAX_TEMPLATE_USES: Final = 100_000  # counting those that other templates make
MAX_TYPE_NAME: Final = 1 << 16  # characters, with the arguments of templates spelled out
MAX_CALL_DEPTH: Final = 128
MAX_LOWERING_DEPTH: Final = 2560  # of expressions, statements and inlined calls together
MAX_REGION_DEPTH: Final = 512  # of constructs in the IR, after inlining

MAX_OPS: Final = 1_000_000  # in one function, after inlining and unrolling
MAX_FUNCTIONS: Final = 10_000  # that one entry point reaches
MAX_UNROLL: Final = 4096  # iterations of one loop
MAX_VALUE_SCALARS: Final = 1 << 20  # in a variable that is not a buffer
MAX_BUFFER_BYTES: Final = (1 << 32) - 1  # every target's offsets have 32 bits
MAX_SPIRV_MEMBERS: Final = 1 << 16  # in one type, with those of nested structs
MAX_LLVM_SCALARS: Final = 4096  # in one SSA value
MAX_LENGTH_TERMS: Final = 512  # of a specialized length, counting each use of a shared term

# As on every target.
MAX_GROUP_THREADS: Final = 1024
MAX_GROUP_DEPTH: Final = 64  # in z

MAX_PRINTED_VALUES: Final = 1 << 24  # of a pipeline's buffers, as text
MAX_PERMUTATIONS: Final = 10_000_000  # outputs of one manifest

# The Python frames that the depths above can need, in the pure build.
RECURSION_LIMIT: Final = 40_000
