"""The lexer and the preprocessor. Clang is the judge of what macros expand to."""

import codecs
import os

import pytest

from wavec.shading.hlsl.predefined import predefined_macros
from wavec.shading.lexer import tokenize
from wavec.shading.options import SourceOptions
from wavec.shading.preprocessor import preprocess, render
from wavec.support.diagnostics import CompileError, Diagnostics, FatalError
from wavec.support.files import decode_text
from wavec.support.source import Source


def run(text, path="a.hlsl", options=None, diagnostics=None, hook=None):
    options = options or SourceOptions()
    diagnostics = diagnostics or Diagnostics()
    result = preprocess(
        Source(str(path), text), options, predefined_macros(options), diagnostics, hook
    )
    diagnostics.raise_if_failed()
    return result


def spelled(tokens):
    return " ".join(token.text for token in tokens[:-1])


def expand(text, **settings):
    return spelled(run(text, **settings).tokens)


def lexed(text):
    return spelled(tokenize(Source("a.hlsl", text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a<<=b>>c>=d---e...f::g", "a <<= b >> c >= d -- - e ... f :: g"),
        (
            "1.xxx 1.0.rr 2..xx 1.f .5e-3h 0xe+1 1.#INF",
            "1 . xxx 1.0 . rr 2. . xx 1.f .5e-3h 0xe + 1 1.#INF",
        ),
        ('a/**/b/*/ */c//d\n"/*\\""', 'a b c "/*\\""'),
        ("fl\\\noat +\\  \n= // a \\\n b\nc", "float += c"),
        ("a\u00a0b\ufeff\x1a", "a b"),
    ],
)
def test_tokens(text, expected):
    assert lexed(text) == expected


def test_locations_survive_line_splices():
    assert str(tokenize(Source("a", "x \\\n\\\n  y"))[1]) == "a:3:3"


CAT = "#define CAT_(a, b) a ## b\n#define CAT(a, b) CAT_(a, b)\n"
STR = "#define STR_(...) #__VA_ARGS__\n#define STR(...) STR_(__VA_ARGS__)\n"
EXPANSIONS = [
    ("#define A B\n#define B A\nA B", "A B"),
    ("#define F(x) x F\nF(1)(2)(3)", "1 F ( 2 ) ( 3 )"),
    ("#define F(a) a*G\n#define G(a) F(a)\nF(2)(9)", "2 * 9 * G"),
    ("#define I(x) x\n#define R R+\nI(I(R))", "R +"),
    ("#define I(x) x\nI(I)(1) I\n(2) I", "I ( 1 ) 2 I"),
    ("#define F (x) x\nF(1)", "( x ) x ( 1 )"),
    ("#define F\\\n(x) x\nF(1)", "1"),
    ("#define OPEN F(\n#define F(x) [x]\nOPEN 1)", "[ 1 ]"),
    ("#define E\n#define D(m) m E\n#define V(x) x\n#define F() 1\nD(F)() V(D(F)())", "F ( ) 1"),
    (CAT + "#define N 4\nCAT(float, N) CAT_(float, N) CAT(,) CAT(a,) CAT(,b)", "float4 floatN a b"),
    (CAT + "#define AB 7\nCAT(A, B) CAT(x y, z w) CAT(<, <=) CAT(1, e3)", "7 x yz w <<= 1e3"),
    ("#define T(a, b, c) [a ## b ## c]\nT(1,,3) T(,,3) T(,,) T(,2,)", "[ 13 ] [ 3 ] [ ] [ 2 ]"),
    (STR + 'STR(  a  +b /**/ "c\\n"\n d) STR() STR(a,b , c)', r'"a +b \"c\\n\" d" "" "a,b , c"'),
    (STR + "#define E\nSTR(a E+b)", '"a +b"'),
    (STR + "#define P(x) [ x]\nSTR(P())", '"[ ]"'),
    (STR + "#define H # ## #\nSTR(a H b)", '"a ## b"'),
    ("#define P(f, ...) p(f, ## __VA_ARGS__)\nP(a) P(a, b, c)", "p ( a ) p ( a , b , c )"),
    ("#define P(rest...) {rest}\nP() P((a, b), c)", "{ } { ( a , b ) , c }"),
    ("#define F(a, b) a b\nF(1,\n#ifdef X\n2\n#else\n3\n#endif\n)", "1 3"),
    ("#define D(x) x x\nD(__COUNTER__) __COUNTER__", "0 0 1"),
    ('#define L __LINE__\n\nL\n#line 40 "b.h"\nL __FILE__', '3 40 "b.h"'),
    ("#if 0\ndon't\n#bad\n#if 1/0\n#else\n#endif\n#elif 1\na\n#elif 1/0\nb\n#endif", "a"),
    ("#define D defined(D) && !defined X\n#if D\na\n#endif\n#\ndefined", "a defined"),
    ('#define A 1\n#pragma push_macro("A")\n#undef A\nA\n#pragma pop_macro("A")\nA', "A 1"),
]
CONDITIONS = [
    "-1 > 0u && -1 < 0",
    "-7 / 2 == -3 && -7 % 2 == -1",
    "1 || 1 / 0",
    "!(0 && 1 % 0)",
    "(1 ? -1 : 0u) > 0",
    "0 ? 1 / 0 : 1 ? 2 : 0",
    "1 << 40 == 0x10000000000 && -8 >> 1 == -4",
    "~0u == 18446744073709551615u",
    "2 + 3 * 4 == 14 && (6 & 3 | 8 ^ 1) == 11",
    "'a' == 97 && '\\n' == 012 && true && !false && !UNKNOWN",
    'defined(__has_include) && !__has_include("none.h") && !__has_include(<none.h>)',
]
EXPANSIONS += [(f"#if {condition}\nyes\n#endif", "yes") for condition in CONDITIONS]


@pytest.mark.parametrize(("text", "expected"), EXPANSIONS)
def test_expansion(text, expected):
    assert expand(text) == expected
    assert expand(render(run(text).tokens)) == expected


@pytest.mark.parametrize(("text", "expected"), EXPANSIONS)
def test_clang_expands_alike(tool, text, expected):
    assert lexed(tool("clang-22")("-E", "-P", "-w", "-x", "c++", "-", input=text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#if 1", "1:2: error: unterminated conditional"),
        ("#endif", "#endif without #if"),
        ("#if 0\n#else\n#else\n#endif", "3:2: error: #else after #else"),
        ("#if\n#endif", "expected value"),
        ("#if 1 2\n#endif", "expected an operator"),
        ("#if 1/0\n#endif", "division by zero"),
        ("#if 1.5\n#endif", "floating point"),
        ("#if defined(\n#endif", "must be an identifier"),
        ("#error don't do this", "error: don't do this"),
        ("#version 450", "invalid preprocessing directive '#version'"),
        ("#define", "macro name missing"),
        ("#define F(a, a)", "duplicate macro parameter"),
        ("#define F(a,)", "invalid token in macro parameter list"),
        ("#define F(a) #b", "'#' is not followed"),
        ("#define F ## a", "either end"),
        ("#define F(a)\nF(1, 2)", "too many arguments"),
        ("#define F(a, b)\nF(1)", "too few arguments"),
        ("#define F(a)\nF(1", "unterminated invocation"),
        (CAT + "CAT(/, /)", "pasting formed '//'"),
        ("#include", 'expected "FILENAME"'),
        ('#include "none.h"', "'none.h' file not found"),
        ("#line x", "positive integer"),
        ("a /* b", "1:3: error: unterminated /* comment"),
        ("#define F(x) x\n" + "F(" * 300 + ")" * 300, "nest deeper"),
        ("#if " + "(" * 300, "nesting is deeper"),
    ],
)
def test_errors(text, message, deep_stack):
    with pytest.raises(CompileError) as caught:
        run(text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "#define D(x) x x\n" + "D(" * 60 + "1" + ")" * 60,
        CAT + "#define D(x) CAT(x, x)\n" + "D(" * 60 + "a" + ")" * 60,
        STR + "STR(" * 60 + '"a"' + ")" * 60,
        "#define A0\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(60)) + "A60",
    ],
    ids=["arguments", "pasting", "stringizing", "empty"],
)
def test_exponential_macros_end(text):
    with pytest.raises(FatalError, match="macro expansion exceed"):
        run(text)


def test_macro_tokens_report_the_place_of_use():
    tokens = run("#define F(x) 1 + x\n  F(\ny)").tokens
    assert [str(token) for token in tokens[:-1]] == ["a.hlsl:2:3", "a.hlsl:2:3", "a.hlsl:3:1"]


def test_command_line_and_predefined_macros():
    options = SourceOptions()
    options.stage, options.shader_model, options.for_vulkan = "compute", (6, 6), True
    options.defines, options.undefines = [("F(x)", "x+1"), ("G", "1")], ["G"]
    text = "F(2) G __SHADER_TARGET_STAGE __SHADER_TARGET_MINOR __HLSL_VERSION __spirv__"
    assert expand(text, options=options) == "2 + 1 G 5 6 2021 1"


def test_the_fingerprint_tells_line_numbers_apart():
    assert run("#line 5\nx").fingerprint() != run("#line 6\nx").fingerprint()


def test_macro_text():
    result = run('#define A "a, "\n#define RS A "b"')
    assert (result.macro_text("RS"), result.macro_text("NONE")) == ("a, b", None)


def test_language_directives_define_macros():
    def hook(line):
        return [("__VERSION__", line.operands[0].text)]

    assert expand("#version 450 core\n__VERSION__", hook=hook) == "version 450"


def test_rendering_keeps_lines_pragmas_and_token_boundaries():
    text = '#define M -\n  a -M b\n\nc _Pragma("x y") d\n#line 90\ne'
    assert render(run(text).tokens) == (
        '#line 2 "a.hlsl"\n  a - - b\n\nc\n#line 4 "a.hlsl"\n#pragma x y\n'
        '#line 4 "a.hlsl"\nd\n#line 90 "a.hlsl"\ne\n'
    )


def test_include_search_guards_and_once(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/once.h").write_text('#pragma once\nonce\n#include "guard.h"')
    (tmp_path / "lib/guard.h").write_text("#ifndef G\n#define G\nguard\n#endif")
    (tmp_path / "twice.h").write_text("#ifndef T\n#define T\n1\n#else\n2\n#endif")
    options = SourceOptions()
    options.include_folders = [str(tmp_path / "lib")]
    names = ["<once.h>", '"lib/../lib/once.h"', "NAME", '"twice.h"', '"twice.h"']
    text = "#define NAME <guard.h>\n" + "".join(f"#include {name}\n" for name in names)
    result = run(text, tmp_path / "a.hlsl", options)
    assert spelled(result.tokens) == "once guard 1 2"
    assert {os.path.basename(path) for path in result.files} == {"once.h", "guard.h", "twice.h"}


@pytest.mark.parametrize("name", ["Lib\\Tools.h", "lib/TOOLS.H", "..\\src\\LIB\\tools.h"])
def test_windows_include_names(tmp_path, name):
    folder = tmp_path / "src"
    (folder / "Lib").mkdir(parents=True)
    (folder / "Lib/Tools.h").write_text("found")
    diagnostics = Diagnostics()
    assert expand(f'#include "{name}"', path=folder / "a", diagnostics=diagnostics) == "found"
    assert len(diagnostics.messages) == (0 if (folder / name).exists() else 1)


def test_include_tokens_are_reused_until_the_bytes_change(tmp_path):
    def first_token():
        return run('#include "h.h"', tmp_path / "a").tokens[0]

    (tmp_path / "h.h").write_text("old")
    assert first_token() is first_token()
    (tmp_path / "h.h").write_text("new")
    assert first_token().text == "new"


def test_line_directives_do_not_leak_between_compiles(tmp_path):
    (tmp_path / "h.h").write_text("#ifdef X\n#line 50\n#endif\n__LINE__")
    assert expand('#define X\n#include "h.h"', path=tmp_path / "a") == "51"
    assert expand('#include "h.h"', path=tmp_path / "a") == "4"


def test_errors_show_the_include_chain(tmp_path):
    (tmp_path / "h.h").write_text("#error inner")
    with pytest.raises(CompileError, match=r"In file included from .*a\.hlsl:2:"):
        run('\n#include "h.h"', tmp_path / "a.hlsl")


def test_include_cycle(tmp_path, deep_stack):
    (tmp_path / "h.h").write_text('#include "h.h"')
    with pytest.raises(FatalError, match="nested deeper"):
        run('#include "h.h"', tmp_path / "a")


SAVED = "// {}\n#define A 1 \\\n + 2\nint a = A;\n"


@pytest.mark.parametrize(
    "data",
    [
        SAVED.replace("\n", "\r\n").encode(),
        SAVED.format("é").encode("utf-8-sig"),
        SAVED.format("é").encode("utf-16"),
        codecs.BOM_UTF16_BE + SAVED.encode("utf-16-be"),
        SAVED.format("déjà é").encode("latin-1"),
        SAVED.format("表").encode("shift_jis"),  # its second byte is a backslash
        SAVED.rstrip().encode(),
    ],
    ids=["crlf", "bom", "utf-16", "utf-16-be", "latin-1", "shift-jis", "no-newline"],
)
def test_encodings(tmp_path, data):
    (tmp_path / "h.h").write_bytes(data)
    assert expand('#include "h.h"\nb', path=tmp_path / "a") == "int a = 1 + 2 ; b"
    assert expand(decode_text(data)) == "int a = 1 + 2 ;"
