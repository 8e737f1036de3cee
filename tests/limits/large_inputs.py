"""Sources that grow in one direction. Each function takes the size, and gives the text."""

_HLSL = """RWStructuredBuffer<int> B;
{}
[numthreads(1, 1, 1)] void main() {{ int x = B[0]; {} B[1] = x; }}
"""
_GLSL = """#version 450
layout(binding = 0) buffer Data {{ int B[]; }};
{}
void main() {{ int x = B[0]; {} B[1] = x; }}
"""


def hlsl(body, declarations=""):
    return _HLSL.format(declarations, body)


def glsl(body, declarations=""):
    return _GLSL.format(declarations, body)


def chain(count, link):
    return "".join(link.format(n=n + 1, before=n) for n in range(count))


def brackets(size, wrap=hlsl):
    return wrap(f"x = {'(x * ' * size}x{')' * size};")


def arguments(size, wrap=hlsl):
    return wrap(f"x = {'max(B[2], ' * size}x{')' * size};")


def operators(size, wrap=hlsl):
    return wrap(f"x = {' + '.join(f'B[{n}]' for n in range(size))};")


def loops(size, wrap=hlsl):
    return wrap(chain(size, "for (; x > B[{n}]; x--) ") + "B[0] += x;")


def calls(size, wrap=hlsl, link="int f{n}(int x) {{ return f{before}(x) + 1; }}"):
    return wrap(f"x = f{size}(x);", "int f0(int x) { return x - 1; }" + chain(size, link))


def calls_in_loops(size, wrap=hlsl):
    inner = "while (x > B[{n}]) " * 10 + "x = f{before}(x);"
    return calls(size, wrap, "int f{n}(int x) {{" + inner + " return x; }}")


def calls_in_sums(size, wrap=hlsl):
    return calls(size, wrap, "int f{n}(int x) {{ return f{before}(x)" + " + x" * 99 + "; }}")


def doubling_calls(size, wrap=hlsl):
    return calls(size, wrap, "int f{n}(int x) {{ return f{before}(x) * f{before}(x + 1); }}")


def structs(size, wrap=hlsl):
    types = "struct S0 { int m; };" + chain(size, "struct S{n} {{ S{before} m; }};")
    path = ".m" * (size + 1)
    return wrap(f"S{size} s[2]; s[x]{path} = x; x = s[B[2]]{path};", types)


def array(size, wrap=hlsl):
    return wrap(f"int a[{size}]; a[x] = x; x = a[B[2]];")


def templates(size):
    step = "template<int N> struct S { static const int v = S<N - 1>::v + 1; };"
    return hlsl(f"x = S<{size}>::v;", step + "template<> struct S<0> { static const int v = 0; };")


def unrolling(size):
    return hlsl(f"[unroll] for (int i = 0; i < {size}; i++) x = x * x + i;")


def macro_arguments(size):
    return hlsl(f"x = {'M(' * size}x{')' * size};", "#define M(a) a")


def doubling_macros(size):
    return hlsl(f"M{size}", "#define M0 ;\n" + chain(size, "#define M{n} M{before} M{before}\n"))


def doubling_pastes(size):
    macros = "#define JOIN(a) a##a\n#define M(a) JOIN(a)"
    return hlsl(f"int {'M(' * size}y{')' * size};", macros)


def includes(size):
    """It includes itself, so it must be saved as large.hlsl."""
    steps = "".join(
        f'#elif !defined(D{n})\n#define D{n}\n#include "large.hlsl"\n' for n in range(size)
    )
    return f"#if 0\n{steps}#else\n{hlsl('')}#endif\n"


def llvm_loops(size):
    heads = chain(size, "h{before}:\n  br label %h{n}\n")
    tails = "".join(
        f"t{n + 1}:\n  %v{n} = load volatile i32, ptr addrspace(1) %p\n"
        f"  %c{n} = icmp eq i32 %v{n}, {n}\n  br i1 %c{n}, label %h{n}, label %t{n}\n"
        for n in reversed(range(size))
    )
    start = "define amdgpu_kernel void @main(ptr addrspace(1) %p) {\n  br label %h0\n"
    return f"{start}{heads}h{size}:\n  br label %t{size}\n{tails}t0:\n  ret void\n}}\n"


def calls_in_constant_branches(size, wrap=hlsl):
    inner = "if (true) {{ x++; " * 100 + "x = f{before}(x);" + " }}" * 100
    return calls(size, wrap, "int f{n}(int x) {{" + inner + " return x; }}")


def constant_buffer(size):
    return hlsl("x = a[x].x;", f"cbuffer C {{ int4 a[{size}]; }};")


def bytes_of_source(size):
    return " " * size


def tokens(size):
    return ";" * size


def doubling_templates(size):
    step = "S<N - 1, 2 * K>::v + S<N - 1, 2 * K + 1>::v"
    return hlsl(
        f"x = S<{size}, 0>::v;",
        f"template<int N, int K> struct S {{ static const int v = {step}; }};"
        "template<int K> struct S<0, K> { static const int v = 1; };",
    )


def doubling_names(size):
    names = chain(size, "typedef Pair<T{before}, T{before}> T{n};")
    return hlsl("", "template<class A, class B> struct Pair {}; typedef int T0;" + names)


def doubling_empty_structs(size):
    return hlsl(f"S{size} s;", "struct S0 {};" + chain(size, "struct S{n} {{ S{before} a, b; }};"))


def copies(size):
    return hlsl("int a[100000] = (int[100000])x;" + chain(size, "int b{n}[100000] = a;"))


def doubling_structs(size, wrap=hlsl):
    types = "struct S0 { int m; };" + chain(size, "struct S{n} {{ S{before} a, b; }};")
    return wrap(f"S{size} s;", types)
