"""Invalid GLSL gets one located error, and what wavec lacks is refused by name."""

import pytest

HEAD = """#version 450
struct S { int a; };
layout(binding = 0) uniform U { vec4 u; };
layout(binding = 1) buffer B { readonly int r; writeonly int w; uint rest[]; };
layout(binding = 2) uniform sampler2D s;
layout(binding = 3, rgba8) readonly uniform image2D img;
layout(constant_id = 0) const int N = 2;
"""
LINE = HEAD.count("\n") + 1

IN_MAIN = {
    "int i = 1.0;": "cannot convert 'float' to 'int'",
    "int i = 1u;": "cannot convert 'uint' to 'int'",
    "vec3 v = u;": "cannot convert 'vec4' to 'vec3'",
    "float f = x; f++;": "undeclared identifier 'x'",
    "nope(1);": "undeclared function 'nope'",
    "if (1) {}": "must be a 'bool'",
    "u.x = 1;": "which is 'uniform'",
    "r++;": "which is 'readonly'",
    "int i = w;": "'writeonly'",
    "gl_FragCoord.x = 0;": "which is 'in'",
    "vec2 v; v.xx = v;": "repeats a component",
    "vec2 v; v.z;": "no member 'z'",
    "vec2 v; v.xg;": "no member 'xg'",
    "1 = 2;": "cannot be assigned",
    "int i; i += 1.5;": "invalid operands to '+='",
    "1.5 % 2.0;": "invalid operands to '%'",
    "u < u;": "invalid operands to '<'",
    "mat2(1) * u;": "'mat2' and 'vec4'",
    "true + true;": "invalid operands",
    "!1;": "invalid operand to '!'",
    "s == s;": "cannot have the type 'sampler2D'",
    "true ? 1 : u;": "the arms of '?:' differ",
    "vec3(1, 2);": "needs 3 components",
    "vec2(1, 2, 3);": "too many arguments",
    "S(1, 2);": "too many values",
    "int a[2] = {1};": "too few values",
    "int a[2]; a[2];": "out of range",
    "int a[r];": "must be a constant integer",
    "int a[0];": "from 1 to",
    "int a[N], b[N]; a = b;": "specialized size",
    "u[1.0];": "an index must be an integer",
    "int i; float i;": "redefinition of 'i'",
    "const int c;": "needs an initializer",
    "int input;": "reserved word",
    "int gl_x;": "starts with 'gl_'",
    "void v;": "'void'",
    "sampler2D t;": "cannot have the type",
    "uniform int i;": "cannot be 'uniform'",
    "return 1;": "returns no value",
    "break;": "not in loop",
    "switch (r) { case 1: case 1: break; }": "duplicate case value 1",
    "switch (1.0) { default: break; }": "needs an integer",
    "main();": "recursive",
    "4294967296;": "does not fit",
    "sin(1.0lf);": "no matching function for call to 'sin(double)'",
    "texture(s, u);": "no matching function",
    "textureOffset(s, u.xy, ivec2(r));": "constant expression",
    "textureGather(s, u.xy, 4);": "from 0 to 3",
    "imageStore(img, ivec2(0), u);": "'readonly'",
    "int i; atomicAdd(i, 1);": "shared memory",
    "subgroupAdd(1);": "GL_KHR_shader_subgroup_arithmetic",
    "float16_t h;": "GL_EXT_shader_explicit_arithmetic_types_float16",
    "gl_Position;": "not available in a pixel shader",
    "barrier();": "not available in a pixel shader",
    "int i = (int) 1.0;": "expected ';'",
}
AT_TOP = {
    "uniform float f;": "outside a block",
    "uniform T { int t; };": "needs a 'layout(binding = N)'",
    "in vec2 v;": "needs a 'layout(location = N)'",
    "layout(location = 0) in int i;": "must be 'flat'",
    "layout(location = 0) in bool b;": "cannot have the type 'bool'",
    "layout(location = 0) in mat2 m; layout(location = 1) in float f;": "location 1 is used twice",
    "layout(location = 0, component = 3) in vec2 v;": "cannot start at component 3",
    "layout(location = 0) flat out vec4 o;": "cannot be 'flat'",
    "layout(binding = 4, colour) uniform sampler2D t;": "'colour' does not apply",
    "layout(binding) uniform sampler2D t;": "needs a value",
    "layout(binding = 4) uniform image2D t;": "has no format",
    "layout(binding = 4, r32ui) uniform image2D t;": "does not suit",
    "layout(binding = 4, std430) uniform T { int t; };": "GL_EXT_scalar_block_layout",
    "layout(binding = 4, std430) buffer T { layout(offset = 4) vec2 t; };": "multiple of 8",
    "layout(binding = 4) uniform T { sampler2D t; };": "cannot hold 'sampler2D'",
    "layout(constant_id = 0) const int M = 1;": "used twice",
    "layout(constant_id = 1) const vec2 M = vec2(1);": "'const' scalar",
    "const float c = u.x;": "constant initializer",
    "shared int i;": "needs a compute shader",
    "struct T { int a; int a; };": "duplicate member",
    "int f() {}": "never returns",
    "void f() {} void f() {}": "redefinition of 'f'",
    "void f(int); void f(out int x) {}": "differs from its earlier declaration",
    "void f(int, float); void f(float, int); void g() { f(1, 1); }": "ambiguous",
    "void f(out int x) { f(1); }": "cannot be assigned",
}
REFUSED = {
    "layout(binding = 4, std430) buffer T { vec2 y; layout(offset = 4) int z; };": "overlaps",
    "int a[];": "needs a size",
    "layout(binding = 4) buffer T { int t[]; int z; };": "last member",
    "#extension GL_KHR_cooperative_matrix : require": "GL_KHR_cooperative_matrix is not supported",
    "layout(buffer_reference) buffer R { int x; };": "buffer references are not supported",
    "coopmat<float, 3, 16, 16, 0> m;": "cooperative matrices ('coopmat') are not supported",
    "uniform isampler2DRect t;": "rectangle textures",
    "varying vec4 v;": "the qualifiers of GLSL 120",
    "int i = gl_WarpIDNV;": "a built-in that is not supported",
    "layout(binding = 4) uniform sampler2D t[2][N];": "only the first size",
}
INVALID = {
    **{f"void main() {{ {line} }}": message for line, message in IN_MAIN.items()},
    **{f"{line}\nvoid main() {{}}": message for line, message in AT_TOP.items()},
}
ALL = INVALID | {f"{line}\nvoid main() {{}}": message for line, message in REFUSED.items()}


@pytest.fixture
def errors(cli, tmp_path):
    def compile_badly(text, name="a.frag"):
        path = tmp_path / name
        path.write_text(text)
        done = cli("glslc", path, "-o", tmp_path / "a.spv")
        assert done.status == 1
        assert not (tmp_path / "a.spv").exists()
        return [line for line in done.err.splitlines() if ": error: " in line]

    return compile_badly


@pytest.mark.parametrize("text", ALL)
def test_one_located_error(text, errors):
    [error] = errors(HEAD + text)
    assert f"a.frag:{LINE}:" in error
    assert ALL[text] in error


def test_glslc_rejects_the_invalid_programs_too(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = {text: tmp_path / f"{n}.frag" for n, text in enumerate(["void main() {}", *INVALID])}
    for text, path in paths.items():
        path.write_text(HEAD + text)
    tool("glslc").run("-c", *paths.values())
    accepted = [text for text, path in paths.items() if path.with_suffix(".frag.spv").exists()]
    assert accepted == ["void main() {}"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.frag", "void main() {}", "must start with"),
        ("a.frag", "#version 300 es\nvoid main() {}", "#version 300 es is not supported"),
        ("a.frag", "#version 310 es\nvoid main() { float f; }", "needs a precision"),
        ("a.vert", "#version 310 es\nvoid main() { float f = 1; }", "cannot convert"),
        ("a.vert", "#version 450\nvoid main() { gl_VertexID; }", "'gl_VertexIndex'"),
        ("a.vert", "#version 450\nvoid main() { discard; }", "only a fragment shader"),
        ("a.geom", "#version 450\nvoid main() {}", "geometry shaders are not supported"),
        ("a.glsl", "#version 450\nvoid main() {}", "cannot tell the stage"),
        ("a.comp", "#version 450\nvoid start() {}", "'main' is not defined"),
        ("a.comp", "#version 450\nlayout(local_size_z = 65) in;", "from 1 to 64"),
        ("a.comp", "#version 450\nint a[1 << 30];", "more than the limit"),
        ("a.comp", "#version 450\nint a = " + "(" * 1000, "nesting is deeper"),
    ],
)
def test_errors_of_a_whole_shader(name, text, message, errors):
    assert message in errors(text, name)[0]


@pytest.mark.parametrize(
    ("extension", "use", "message"),
    [
        ("GL_ARB_shader_clock", "clockARB();", "'clockARB' is not supported"),
        ("GL_ARM_shader_core_builtins", "gl_CoreIDARM;", "'gl_CoreIDARM' is not supported"),
        ("GL_EXT_bfloat16", "bfloat16_t b;", "unknown type 'bfloat16_t', unless it is of"),
        ("GL_AMD_shader_trinary_minmax", "min3(1, 2, 3);", "'min3', unless it is of"),
    ],
)
def test_a_name_of_an_unsupported_extension_names_it(extension, use, message, errors):
    [error] = errors(f"#version 450\n#extension {extension} : enable\nvoid main() {{ {use} }}")
    assert message in error
    assert extension in error


def test_several_errors_are_reported_at_once(errors):
    assert len(errors(HEAD + "T t;\nvoid main() { t.x; a; if (true) { b; } }")) == 3
