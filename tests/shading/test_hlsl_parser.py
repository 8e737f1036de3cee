"""The HLSL parser: the shape of its trees, its errors and its limits."""

import math
import random

import pytest

from wavec.shading import syntax_tree as tree
from wavec.shading.hlsl.parser import parse
from wavec.shading.options import SourceOptions
from wavec.shading.preprocessor import preprocess
from wavec.support.diagnostics import CompileError, Diagnostics, FatalError
from wavec.support.source import Source


def parse_text(text, version=2021, diagnostics=None):
    options = SourceOptions()
    options.stage, options.hlsl_version = "pixel", version
    diagnostics = diagnostics or Diagnostics()
    tokens = preprocess(Source("a.hlsl", text), options, [], diagnostics).tokens
    declarations = parse(tokens, options, diagnostics)
    diagnostics.raise_if_failed()
    return declarations


PRELUDE = """
struct S { typedef int I; static const int n = 1; template<class T> T get(); };
template<typename T, int N = 2> struct V { using E = T; };
template<int N> int g();
namespace ns { struct U {}; enum E { one }; }
typedef S Alias;
"""


def body(text):
    return parse_text(PRELUDE + "void f() {" + text + "}")[-1].body.statements


def show(node):
    """An expression or a type, with all grouping explicit and types in braces."""

    def listed(nodes):
        return ", ".join(map(show, nodes))

    match node:
        case None:
            return ""
        case tree.Name():
            scope = show(node.scope) + "::" if node.scope else ""
            return (
                scope
                + node.text
                + ("" if node.arguments is None else f"<{listed(node.arguments)}>")
            )
        case tree.TypeName():
            return "{" + show(node.name) + "".join(f"[{show(d)}]" for d in node.dimensions) + "}"
        case tree.Binary():
            return f"({show(node.left)} {node.operator} {show(node.right)})"
        case tree.Assignment():
            return f"({show(node.target)} {node.operator}= {show(node.value)})"
        case tree.Conditional():
            return f"({show(node.condition)} ? {show(node.if_true)} : {show(node.if_false)})"
        case tree.Unary():
            return f"({node.operator}{show(node.operand)})"
        case tree.Increment():
            return f"{'post' if node.is_postfix else 'pre'}{node.operator}({show(node.operand)})"
        case tree.Member():
            return f"{show(node.base)}.{show(node.name)}"
        case tree.Index():
            return f"{show(node.base)}[{show(node.index)}]"
        case tree.Call():
            return f"{show(node.callee)}({listed(node.arguments)})"
        case tree.Construct():
            return f"{show(node.type)}({listed(node.arguments)})"
        case tree.Cast():
            return f"cast({show(node.type)}, {show(node.operand)})"
        case tree.SizeOf():
            return f"sizeof({show(node.operand)})"
    return repr(node.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b - c * d << e", "(((a - b) - (c * d)) << e)"),
        ("a || b && c | d ^ e & f == g", "(a || (b && (c | (d ^ (e & (f == g))))))"),
        ("a = b += c ? d : e ? f : h = 1, 2", "((a = (b += (c ? d : (e ? f : (h = 1))))) , 2)"),
        ("-a++ + --b[1].x", "((-post+(a)) + pre-(b[1].x))"),
        ("(a) - b", "(a - b)"),
        ("(S) - b.x", "cast({S}, (-b.x))"),
        ("(Alias::I)(b)", "cast({Alias::I}, b)"),
        ("(S::n) - 1", "(S::n - 1)"),
        ("(const unsigned int2[2])b", "cast({uint2[2]}, b)"),
        ("(float2(1, 2)).x", "{float2}(1, 2).x"),
        ("(V<int>::E)+1", "cast({V<{int}>::E}, (+1))"),
        ("(::ns::U)0", "cast({::ns::U}, 0)"),
        ("f(a < b, c > (d))", "f((a < b), (c > d))"),
        ("a < float(b) || c > (d)", "((a < {float}(b)) || (c > d))"),
        ("a < vector<int, 2>(b)", "(a < {vector<{int}, 2>}(b))"),
        ("g<(1 > 2)>() + g<1 << 2>()", "(g<(1 > 2)>() + g<(1 << 2)>())"),
        ("b.Load<vector<half, 2>>(0)", "b.Load<{vector<{half}, 2>}>(0)"),
        ("f(c.g < 1, c.b > (2))", "f((c.g < 1), (c.b > 2))"),
        ("s.template get<int[2]>()", "s.get<{int[2]}>()"),
        ("s.S::get<S>()", "s.S::get<{S}>()"),
        ("later<3>()", "later<3>()"),
        ("(struct V<int>)0", "cast({V<{int}>}, 0)"),
        ("s.operator[](1)", "s.operator[](1)"),
        ("vk::RawBufferLoad<ns::U>(a)", "vk::RawBufferLoad<{ns::U}>(a)"),
        ("sizeof(S) + sizeof(a) * sizeof b", "(sizeof({S}) + (sizeof(a) * sizeof(b)))"),
        ("sample = linear * point.x", "(sample = (linear * point.x))"),
        ("1.xx + 0.5.xx", "(1.xx + 0.5.xx)"),
        (r"""f("a\n" "\x41\101", 'a', true)""", r"f('a\nAA', 97, True)"),
    ],
)
def test_expressions(text, expected):
    assert show(body(text + ";")[0].expression) == expected


@pytest.mark.parametrize(
    ("text", "value", "suffix"),
    [
        ("0xFFu", 255, "u"),
        ("017", 15, ""),
        ("0u", 0, "u"),
        ("0b11", 3, ""),
        ("18446744073709551615LLU", 2**64 - 1, "ull"),
        ("1e3", 1000.0, ""),
        ("09.5H", 9.5, "h"),
        (".25e+1f", 2.5, "f"),
        ("1.L", 1.0, "l"),
        ("1.#INF", math.inf, ""),
    ],
)
def test_literals(text, value, suffix):
    literal = body(text + ";")[0].expression
    assert (repr(literal.value), literal.suffix) == (repr(value), suffix)


def test_a_value_hides_a_type_only_in_its_scope():
    inner, outer = body("{ int S; (S) - 1; } (S) - 1;")
    assert show(inner.statements[1].expression) == "(S - 1)"
    assert show(outer.expression) == "cast({S}, (-1))"


def test_a_variable_may_share_its_types_name():
    text = "struct A { typedef int I; } A; void f() { A.x; (A::I)-1; }"
    statements = parse_text(text)[-1].body.statements
    assert [show(item.expression) for item in statements] == ["A.x", "cast({A::I}, (-1))"]


def test_types_are_found_through_bases_using_and_out_of_line_methods():
    text = "using namespace ns; struct D : S { void m(); }; void D::m() { (I)-1; (U)-1; }"
    statements = parse_text(PRELUDE + text)[-1].body.statements
    assert [type(statement.expression) for statement in statements] == [tree.Cast, tree.Cast]


def test_declarators_are_separate_variables():
    struct, a, b = parse_text("static struct { int x; } a, b[2][] = {{1}, {2},};")
    assert struct.name.startswith(tree.ANONYMOUS_PREFIX)
    assert (show(a.type), show(b.type)) == (f"{{{struct.name}}}", f"{{{struct.name}[2][]}}")
    assert b.type.qualifiers == tree.STATIC
    assert len(b.initializer.items) == 2


def test_bindings():
    texture, block = parse_text("""
        [[vk::binding(1, 2)]] Texture2D<unorm float4> t : register(ps, T3[1], space2)
            : register(vs, t9);
        cbuffer C : register(space1) { row_major float2x2 m : packoffset(c2.z); };
    """)
    (register,) = texture.registers
    assert (register.letter, register.number, register.space) == ("t", 4, 2)
    assert texture.attributes[0].name == "vk::binding"
    assert texture.type.name.arguments[0].qualifiers == tree.UNORM
    assert (block.register.letter, block.register.space) == ("", 1)
    assert block.members[0].pack_offset == 40


def test_functions():
    (function,) = parse_text("""
        [NumThreads(1, 2, 3)] inline float4 f(in [[vk::location(1)]] sample float2 sample : UV,
                                              inout int const a[2], int = 3)
            : SV_Target : register(c0);
    """)
    first, second, third = function.parameters
    assert (function.attributes[0].name, function.semantic) == ("numthreads", "SV_Target")
    assert (first.name, first.semantic, len(first.attributes)) == ("sample", "UV", 1)
    assert first.type.qualifiers == tree.IN | tree.SAMPLE
    assert second.type.qualifiers == tree.IN | tree.OUT | tree.CONST
    assert (third.name, third.initializer.value) == ("", 3)


def test_members():
    (struct,) = parse_text("""class C {
        uint a : 3, : 2; float b : B; enum class E : uint16_t { x = 1, y, };
        C operator<(C o); int operator()(int i) const { return this.a; } operator float();
    };""")
    a, padding, b, enum, *methods = struct.members
    assert (a.bit_width.value, padding.name, b.semantic) == (3, "", "B")
    assert (enum.is_scoped, show(enum.underlying), len(enum.enumerators)) == (True, "{uint16_t}", 2)
    assert [method.name for method in methods] == ["operator<", "operator()", "operator"]
    assert methods[1].is_const


def test_templates():
    partial, explicit, method, alias = parse_text(
        PRELUDE
        + """
        template<class T> struct V<vector<T, 2>, 1> { typename T::x y; };
        template<> int g<3>() { return 0; }
        template<class T, int N> void V<T, N>::m() { (E)-1; }
        template<class T = V<int>> using A = V<T>;
    """
    )[-4:]
    assert list(map(show, partial.declaration.specialization)) == ["{vector<{T}, 2>}", "1"]
    assert (explicit.parameters, explicit.declaration.specialization[0].value) == ([], 3)
    assert show(method.declaration.scope) == "V<{T}, N>"
    assert (alias.name, show(alias.parameters[0].default)) == ("A", "{V<{int}>}")


def test_else_if_chains_are_flat():
    (chain,) = body("if (a) b;" + " else [branch] if (a) b;" * 600 + " else c;")
    assert len(chain.arms) == 601
    assert chain.arms[1].attributes[0].name == "branch"
    assert show(chain.otherwise.statements[0].expression) == "c"


def test_a_declaration_in_a_condition_moves_in_front_of_its_test():
    (block,) = body("if (int x = a) b; else c;")
    variable, test = block.statements
    assert (variable.name, show(test.arms[0].condition)) == ("x", "x")
    assert test.otherwise is not None


def test_loops_and_switches():
    counted, repeated, switch = body("""
        [unroll(2)] for (int i = 0, j;; ++i) continue;
        do discard; while (a);
        switch (a) { case 1: case ns::one: b; default: case 3: break; }
    """)
    assert (len(counted.setup), counted.condition, counted.tests_first) == (2, None, True)
    assert not repeated.tests_first
    assert [(len(case.values), case.is_default) for case in switch.cases] == [(2, False), (1, True)]


def test_pragmas_may_stand_anywhere():
    text = "int a = 1 +\n#pragma other\n2;\n#pragma pack_matrix(row_major)\nint b;"
    _, pragma, _ = parse_text(text)
    assert pragma.row_major


def test_effect_syntax_is_skipped_with_warnings():
    diagnostics = Diagnostics()
    text = """
        float a <string name = "a";> = 1; SamplerState b { Filter = X; };
        sampler c = sampler_state { Texture = <t>; }; BlendState d { E[0] = 1; };
        technique11 T { pass P { SetPixelShader(0); } }
    """
    assert [item.name for item in parse_text(text, diagnostics=diagnostics)] == ["a", "b", "c"]
    assert [message.severity for message in diagnostics.messages] == ["warning"] * 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int a = 1\nint b;", "1:10: error: expected ';' after declaration"),
        ("struct S {}\nvoid f();", "1:12: error: expected ';' after struct"),
        ("int a = 08;", "invalid digit '8'"),
        ("int a = 1q;", "invalid suffix 'q'"),
        ("int a = 0x;", "invalid suffix 'x'"),
        ("int a = 1e;", "exponent has no digits"),
        ("int a = " + "9" * 5000 + ";", "too large"),
        ('int a = "b;', 'missing terminating " character'),
        ("int a = @;", "unexpected character '@'"),
        ("int a = float;", "expected '(' for function-style cast"),
        ("unsigned float a;", "cannot be signed or unsigned"),
        ("int a : register(t);", "followed by a number"),
        ("void f() { void g() {} }", "cannot be defined here"),
        ("struct S { S() {} };", "constructors are not supported"),
        ("void f(int& a);", "references are not supported"),
        ("struct A::B { int a; };", "outside its scope"),
        ("void f() { switch (1) { default: default: ; } }", "multiple default labels"),
        ("void f() {", "expected '}'"),
        ("}", "extraneous closing brace"),
    ],
)
def test_errors(text, message):
    with pytest.raises(CompileError) as caught:
        parse_text(text)
    assert message in str(caught.value)
    assert len(caught.value.diagnostics) == 1


@pytest.mark.parametrize(
    "text", ["template<class T> void f();", "struct S { int a : 1; };", "S operator+(S a);"]
)
def test_hlsl_2018_refuses_newer_syntax(text):
    with pytest.raises(CompileError, match="HLSL 2021"):
        parse_text(text, version=2018)


def test_one_run_reports_each_error_once():
    text = """void f() {
        int a[] = {1, +};
        if (a +) { b; } else { c; }
        for (int i = ; i < 2; ++i) { b; }
        good();
    }
    struct S { int 1; int b; };
    void g(int,, int) { b; }
    int c = ;"""
    with pytest.raises(CompileError) as caught:
        parse_text(text)
    assert [error.location.line() for error in caught.value.diagnostics] == [2, 3, 4, 7, 8, 9]


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("int a = ", piece)
        for piece in ["(", "-  ", "{", "(int)", "f(", "a[", "a?", "a+", "a=", "a.", "a::"]
    ]
    + [("void f() {", piece) for piece in ["{", "if (a) ", "do ", "switch (a) ", "struct S {"]]
    + [("", piece) for piece in ["vector<", "namespace a {", "template<> "]]
    + [("int a", "[1]"), ("namespace ", "a::"), ("int a = ", "a<")],
)
def test_depth_is_bounded(start, repeated, deep_stack):
    with pytest.raises(FatalError, match="deeper than"):
        parse_text(start + repeated * 2100 + "a;")


def test_damaged_sources_give_only_compile_errors():
    text = PRELUDE + "cbuffer C : register(b0) { int a; } [a(1)] int f(in S s) : A {"
    text += "for (int i; i < g<1>(); ++i) switch (i) { case 1: if (i) return (int)s.get<S>(); } }"
    words = [
        token.text
        for token in preprocess(Source("", text), SourceOptions(), [], Diagnostics()).tokens
    ]
    generator = random.Random(1)
    rejected = 0
    for length in range(len(words)):
        mutated = [generator.choice(words) if generator.random() < 0.03 else word for word in words]
        for damaged in (words[:length], mutated):
            try:
                parse_text(" ".join(damaged))
            except CompileError:
                rejected += 1
    assert rejected > len(words)
