"""Invalid and unsupported HLSL gets a located message, and valid HLSL within the limits none."""

import pytest
from hlsl_support import load, program, results

import wavec
from wavec.support import limits

# (declarations, body, part of the message)
INVALID = [
    ("", "put(missing);", "undeclared identifier 'missing'"),
    ("", "float3 v = float2(1, 2);", "cannot implicitly convert 'float2' to 'float3'"),
    ("", "float3 v = float3(1, 2);", "too few elements"),
    ("", "int a[2] = {1, 2, 3};", "too many elements"),
    ("", "float f = 1; put(f & 1);", "invalid operands to '&'"),
    ("", "const int c = In[0]; c = 2;", "'c', which is const"),
    ("", "In[0] = 1;", "cannot write to a 'StructuredBuffer<int>'"),
    ("", "int2 v; v.xx = 1;", "duplicate components"),
    ("", "int2 v; put(v.z);", "invalid swizzle 'z'"),
    ("", "int2 v = 1; if (v) put(1);", "must be a scalar"),
    ("", "bool2 v = true; v = v && v;", "for vectors use 'and'"),
    ("", "int x; int x;", "redefinition of 'x'"),
    ("", "break;", "not in loop or switch"),
    ("", "switch (In[0]) { case 1: case 1: break; }", "duplicate case value 1"),
    ("", "int a[In[0]];", "integer constant expression"),
    ("", "int local; InterlockedAdd(local, 1);", "needs groupshared memory"),
    ("", "discard;", "not available in a compute shader"),
    ("", "StructuredBuffer<int> none; put(none[0]);", "never initialized"),
    ("", "int16_t small;", "needs -enable-16bit-types"),
    ("", "RayQuery<0> query;", "'RayQuery' is not supported"),
    ("", "put(dot(1, 2, 3));", "no matching function for call to 'dot("),
    ("int f(int n) { return n ? f(n - 1) : 0; }", "put(f(3));", "recursive call of 'f'"),
    ("int f(int n) { if (n) return 1; }", "", "with no return"),
    ("int unused() { return undeclared; }", "", "undeclared identifier"),
    ("int f();", "put(f());", "never defined"),
    ("void f(out int x) { x = 1; }", "f(3);", "not assignable"),
    ("void f(int a, float b) {} void f(float a, int b) {}", "f(In[0], In[0]);", "ambiguous"),
    ("struct S { int a; }; struct T { int a; };", "S s; T t = s;", "convert 'S' to 'T'"),
    ("struct S { S inner; };", "", "incomplete type"),
    ("enum class E { A };", "put(E::A);", "no matching function"),
    ("template<typename T> int f(T t) { return t.nope; }", "f(Out);", "no member named 'nope'"),
    ("cbuffer C { float4 a : packoffset(c0); float b : packoffset(c0.y); }", "", "overlaps"),
    ("Buffer<int> A : register(t1);", "put(A[0] + In[0]);", "overlap those of 'In'"),
    ("Texture2D T : register(u3);", "", "needs a 't' register"),
    ("Texture2D T; SamplerComparisonState S;", "T.SampleLevel(S, 0, 0);", "to 'SamplerState'"),
    ("", "case 1: ;", "a label must be in a switch"),
    ("", "switch (In[0]) { case 0: if (In[1]) { case 1: ; } }", "outside its ifs and loops"),
    ("", "auto x;", "the variable 'x' cannot be deduced"),
    ("", "auto y = y;", "the variable 'y' cannot be deduced"),
    ("", "auto x = {1};", "from a list"),
    ("auto f();", "f();", "before its result's type is known"),
    ("void f(groupshared int x) {}", "int local; f(local);", "call to 'f(int)'"),
    ("template<class T> void f(T a, T b) {}", "f(In[0], 1u);", "call to 'f(int, uint)'"),
    ("enum E { A = 1ull << 40 };", "", "does not fit in 'int'"),
    ("", "vector<float, 5> v = 1; put(length(v));", "'length(vector<float, 5>)'"),
    ("", "vector<float, 1025> v;", "of 1 to 1024"),
    ('_Static_assert(sizeof(int) == 2, "small");', "", "static assertion failed: small"),
]


@pytest.mark.parametrize(("declarations", "body", "message"), INVALID, ids=[c[2] for c in INVALID])
def test_invalid(declarations, body, message):
    with pytest.raises(wavec.CompileError) as caught:
        load(program(body, declarations)).reflect()
    [error] = caught.value.diagnostics
    assert message in error.message
    assert error.location.line_text().strip() in (declarations, body)


def test_several_errors_come_in_one_run_and_none_follows_from_another(cli, tmp_path):
    (tmp_path / "inner.h").write_text("float f() { return one; }\n")
    source = tmp_path / "a.hlsl"
    source.write_text(
        '#include "inner.h"\n[numthreads(1, 1, 1)] void main() {\n'
        "  float broken[0];\n  broken[0] = f();\n  int x = two;\n}\n"
    )
    done = cli("compile", source, "-o", tmp_path / "a.spv")
    assert done.status == 1
    assert done.err.replace(f"{tmp_path}", "").replace("\\", "/").splitlines() == [
        "In file included from /a.hlsl:1:",
        "/inner.h:1:20: error: use of undeclared identifier 'one'",
        "float f() { return one; }",
        "                   ^",
        "/a.hlsl:3:16: error: an array's size must be positive",
        "  float broken[0];",
        "               ^",
        "/a.hlsl:5:11: error: use of undeclared identifier 'two'",
        "  int x = two;",
        "          ^",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("float4 main(float4 p) : SV_Target { return p; }", "needs a semantic"),
        ("float4 main(float a : A, float b : a0) : SV_Target { return 0; }", "used twice"),
        ("float4 main(uint i : SV_GroupIndex) : SV_Target { return i; }", "not valid as an input"),
        ("float4 main(float4 p : P) : SV_Position { return ddx(p); }", "in a vertex shader"),
        ("float main(vector<float, 5> v : V) : SV_Target { return 0; }", "cannot be an input"),
        ("[numthreads(1, 1, 1)] void main(groupshared int x) {}", "a groupshared parameter"),
        ("[numthreads(64, 32, 1)] void main() {}", "1 to 1024 threads"),
        ("[numthreads(1, 1, 1)] void a() {} [numthreads(1, 1, 1)] void b() {}", "with -E"),
        ('[shader("mesh")] void main() {}', "mesh shaders are not supported"),
        ("void main(inout PointStream<float> s) {}", "'PointStream' is not supported"),
    ],
)
def test_invalid_entry(text, message):
    with pytest.raises(wavec.CompileError, match=message):
        wavec.loads(text).reflect()


def _chain(count, link):
    links = "".join(link.format(n=n + 1, before=n) for n in range(count))
    return f"int f0(int x) {{ return x; }}{links}"


@pytest.mark.parametrize(
    ("declarations", "body"),
    [
        (
            _chain(limits.MAX_CALL_DEPTH + 1, "int f{n}(int x) {{ return f{before}(x); }}"),
            f"f{limits.MAX_CALL_DEPTH + 1}(1);",
        ),
        ("template<int N> int f() { return f<N + 1>(); }", "f<0>();"),
        ("template<int N> struct S { S<N + 1> s; };", "S<0> s;"),
        ("", "int a[4096][4096];"),
        ("", "[unroll] for (int i = 0; i < 100000; i++);"),
        (
            _chain(40, "int f{n}(int x) {{ return f{before}(x) + f{before}(x); }}"),
            "put(f40(In[0]));",
        ),
    ],
    ids=["calls", "function templates", "struct templates", "arrays", "unrolling", "inlining"],
)
def test_past_a_limit(declarations, body):
    with pytest.raises(wavec.CompileError, match="the limit of"):
        load(program(body, declarations)).reflect()


def test_long_chains_do_not_nest():
    count = 2 * limits.MAX_REGION_DEPTH
    chain = " else ".join(f"if (n == {n}) put({n * 2});" for n in range(count))
    cases = " ".join(f"case {n}: total++;" for n in range(count))
    body = f"int n = In[9], total = 0; {chain} switch (n) {{ {cases} }} put(total);"
    assert results(load(program(body))) == [18, count - 9]
