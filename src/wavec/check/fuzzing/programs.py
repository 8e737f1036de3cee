"""Whole programs, and inputs that suit them. A seed gives the same program in both languages."""

from __future__ import annotations

import struct
from collections.abc import Container
from dataclasses import dataclass, replace
from random import Random
from typing import Final

from wavec.check.fields import WORD, is_texture
from wavec.check.fuzzing import forms
from wavec.check.fuzzing.expressions import INPUT_WORDS, OWN_WORDS, SCRATCH, Scope
from wavec.check.fuzzing.features import FEATURES, Data, Feature
from wavec.check.fuzzing.statements import ATOMICS, Lines, Statements, indented
from wavec.ir.module import IMAGE, Module
from wavec.run.dispatch import Dispatch
from wavec.run.resources import Buffer, Image

LANGUAGES: Final = ("hlsl", "glsl")
DEFAULT_SIZE: Final = 14  # statements

_THREADS: Final = (8, 8, 12, 12, 16, 16, 20, 36)
# Each declares and sets some variables, and has the places in them and a digest of those.
_AGGREGATES: Final = (
    (
        "uint r[4] = {t, 1u, a, 3u};",
        ("r[1]", "r[$l & 3u]", "r[$l & 3u]"),
        "r[0] + r[1] * 3u + r[2] * 5u + r[3] * 7u",
    ),
    ("uint2 v = uint2(b, t);", ("v.x", "v.y", "v[$l & 1u]"), "v.x + v.y * 3u"),
    (
        "Pair s = {a, {t, 2u}};",
        ("s.one", "s.two[$l & 1u]"),
        "s.one + s.two[0] * 3u + s.two[1] * 5u",
    ),
)
_RESOURCES: Final = (
    Data("In", "StructuredBuffer", words=INPUT_WORDS),
    Data("Out", "RWStructuredBuffer", words_per_thread=OWN_WORDS),
    Data("Sums", "RWStructuredBuffer", words=2 * len(ATOMICS)),
)
_HLSL: Final = """\
[[vk::binding(0)]] StructuredBuffer<uint> In : register(t0);
[[vk::binding(1)]] RWStructuredBuffer<uint> Out : register(u1);
[[vk::binding(2)]] RWStructuredBuffer<uint> Sums : register(u2);
{declarations}

[numthreads({threads}, 1, 1)]
void main(uint t : SV_GroupIndex) {{
{body}
}}
"""
_GLSL: Final = """\
layout(binding = 0) readonly buffer InBlock {{ uint In[]; }};
layout(binding = 1) buffer OutBlock {{ uint Out[]; }};
layout(binding = 2) buffer SumsBlock {{ uint Sums[]; }};
{declarations}

layout(local_size_x = {threads}) in;
void main() [[maximally_reconverges]] {{
  uint t = gl_LocalInvocationIndex;
{body}
}}
"""


@dataclass(frozen=True)
class Program:
    """A compute shader for one group, whose results are defined for any input and wave size."""

    seed: int
    language: str
    text: str
    threads: int
    resources: tuple[Data, ...]  # by binding
    flags: tuple[str, ...]  # that the source needs

    def buffers(self, variant: int) -> list[bytes]:
        """The contents of each resource."""
        random = Random(f"{self.seed} {variant}")
        bits = (3, 3, 3, 5, 32) if variant % 2 else (3,)
        contents = []
        for data in self.resources:
            count = data.words + data.words_per_thread * self.threads - data.float_words
            floats = [random.randrange(-3, 5) for _ in range(data.float_words)]
            words = [random.getrandbits(random.choice(bits)) for _ in range(count)]
            contents.append(struct.pack(f"<{len(floats)}f{count}I", *floats, *words))
        return contents

    def case(self, module: Module, variant: int, wave_size: int) -> Dispatch:
        """An input for `module`, which was read from the text."""
        case, buffers = Dispatch(wave_size), self.buffers(variant)
        for variable in module.variables:
            if (place := variable.binding or variable.register) is not None:
                buffer, data = Buffer(bytearray(buffers[place.index])), self.resources[place.index]
                rows = self.threads if is_texture(variable) else 1
                image = Image(buffer, WORD, 1, data.words_per_thread * self.threads // rows, rows)
                case.bind(variable, image if variable.space == IMAGE else buffer)
        return case


def generate(
    seed: int,
    language: str,
    size: int = DEFAULT_SIZE,
    is_portable: bool = True,
    allowed: Container[Feature] = FEATURES,
) -> Program:
    """`size` is about the number of statements. For `is_portable`, see `Statements`."""
    random, features = Random(seed), _features(seed, allowed)
    writer = _Writer(random, Statements(random, is_portable, features), random.choice(_THREADS))
    for _ in range(random.choice((0, 0, 1, 2))):
        writer.add_function(size // 4)
        size -= size // 5
    body, declarations = "\n".join(indented(writer.main(size))), "\n".join(writer.declarations)
    resources, head = list(_RESOURCES), ""
    for feature in features:
        if declaration := feature.hlsl if language == "hlsl" else feature.glsl:
            head += declaration.replace("#N", str(len(resources))) + "\n"
        resources += [feature.data] if feature.data else []
    if language == "hlsl":
        text = _HLSL.format(declarations=head + declarations, threads=writer.threads, body=body)
        flags = tuple(flag for feature in features for flag in feature.flags)
        return Program(seed, language, text, writer.threads, tuple(resources), flags)
    extensions = [name for feature in features for name in feature.extensions]
    text = "#version 450\n" + "".join(f"#extension {name} : require\n" for name in extensions)
    text += forms.GLSL_PRELUDE + _GLSL.format(
        declarations=head + forms.as_glsl(declarations),
        threads=writer.threads,
        body=forms.as_glsl(body),
    )
    return Program(seed, language, text, writer.threads, tuple(resources), ())


def _features(seed: int, allowed: Container[Feature]) -> list[Feature]:
    """Few at a time, so that each is used often enough to meet itself."""
    random = Random(f"features {seed}")
    chosen = random.sample(FEATURES, random.choice((0, 1, 1, 2)))
    return [feature for feature in FEATURES if feature in chosen and feature in allowed]


class _Writer:
    """`t` is the thread's index. `h` is a static, so that functions have effects beyond memory."""

    def __init__(self, random: Random, statements: Statements, threads: int) -> None:
        self.threads = threads
        self.declarations = ["struct Pair { uint one; uint two[2]; };", "static uint h = 1u;"]
        self._random = random
        self._statements = statements

    def add_function(self, size: int) -> None:
        name, statements = f"f{len(self._statements.functions)}", self._statements
        scope = Scope(("a", "b", "c", "h", *SCRATCH), ("p",), ("t",), "return $u;", loops=1)
        lines = ["uint c = a ^ t;", "bool p = b > a;"]
        statements.left = size
        while statements.left > 0:
            lines += statements.statement(scope)
        lines.append(statements.fill("return c + $u;", scope))
        head = f"uint {name}(uint t, uint a, inout uint b) {{"
        self.declarations += ["", head, *indented(lines), "}"]
        statements.functions.append(name)

    def main(self, size: int) -> Lines:
        random, statements = self._random, self._statements
        lines = [
            f"uint a = In[t % {INPUT_WORDS}u], b = In[(t + 11u) % {INPUT_WORDS}u], c = In[0];",
            "bool p = (a & 1u) != 0u, q = (c & 1u) != 0u;",
        ]
        places, digest = ["a", "b", "c", "a", "b", "c", *SCRATCH], ["uint(p) + uint(q) * 2u"]
        for declaration, parts, summary in _AGGREGATES:
            if random.random() < 0.25:
                lines.append(declaration)
                places += parts
                digest.append(summary)
        if is_shared := random.random() < 0.2:
            self.declarations.append(f"groupshared uint tile[{self.threads}];")
            lines.append("tile[t] = b;")
            places.append("tile[t]")
            digest.append("tile[t]")
        # No thread may return before a barrier, or before its quad is done with it.
        is_whole = is_shared or random.random() < 0.15
        leave = "" if is_whole else f"{{ Out[t * {OWN_WORDS}u + 4u] = h + $u; return; }}"
        scope = Scope(tuple(places), ("p", "q"), ("t", "t", "In[1]"), leave)
        statements.left = size
        while statements.left > 0:
            lines += statements.statement(scope)
            if is_whole and random.random() < 0.3:
                lines += self._exchange(replace(scope, has_waves=False), is_shared)
        results = ("a", "b", "c", " + ".join(["h * 9u", *digest]))
        return lines + [f"Out[t * {OWN_WORDS}u + {4 + n}u] = {x};" for n, x in enumerate(results)]

    def _exchange(self, scope: Scope, is_shared: bool) -> Lines:
        """Statements that every thread must reach."""
        fill = self._statements.fill
        if not is_shared:
            return [fill(f"$p += {self._random.choice(forms.QUAD)};", scope)]
        barrier = "GroupMemoryBarrierWithGroupSync();"
        lines = [barrier, fill(f"a += tile[$u % {self.threads}u];", scope), barrier]
        if self._random.random() < 0.5:
            return lines
        head = "for (uint n = 0u; n < (In[2] & 3u); n++) {"
        return [head, *indented([*lines, fill("tile[t] = a + $u;", scope)]), "}"]
