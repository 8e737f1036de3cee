"""How a compile's time and memory grow when the shader is made ten times as large.

Time is the process's CPU time, the best of three. Memory is the peak that tracemalloc sees.
"""

import argparse
import time
import tracemalloc

import wavec

_SHADER = """
RWStructuredBuffer<uint> Out;
{declarations}
[numthreads(8, 1, 1)] void main(uint t : SV_GroupIndex) {{
    uint x = Out[t];
    {body}
    Out[t] = x;
}}
"""


def straight_line(size):
    return "", "".join(f"x = x * {n} + Out[t + {n}]; Out[x & {n}] = x;\n" for n in range(size))


def nesting(size):
    level = "if (x > {n}) {{ x += WaveActiveSum(x);\n"
    level += "for (uint i = 0; i < t; i++) {{ x ^= Out[i];\n"
    return "", "".join(level.format(n=n) for n in range(size)) + "}}" * size


def branches(size):
    return "", "".join(f"if (x & {n}) {{ Out[{n}] = x; x += t; }}\n" for n in range(size))


def functions(size):
    function = "uint f{n}(uint x) {{ if (x == {n}) return Out[{n}]; return x * 3 + {n}; }}\n"
    declarations = "".join(function.format(n=n) for n in range(size))
    return declarations, "".join(f"x = f{n}(x);\n" for n in range(size))


def macros(size):
    declarations = "".join(f"#define M{n}(a, b) ((a) * {n} ^ (b))\n" for n in range(size))
    return declarations, "".join(f"x = M{n}(x, M0(t, t));\n" for n in range(size))


def unrolled_loop(size):
    loops = f"""uint a[{size}];
        [unroll] for (uint i = 0; i < {size}; i++) a[i] = Out[i] + x;
        [unroll] for (uint j = 0; j < {size}; j++) x = x * a[j] + j;"""
    return "", loops


SHAPES = {
    straight_line: 400,
    nesting: 5,
    branches: 400,
    functions: 400,
    macros: 400,
    unrolled_loop: 400,
}


def measure(shape, size, target):
    declarations, body = shape(size)
    shader = wavec.loads(_SHADER.format(declarations=declarations, body=body), profile="cs_6_6")
    times = []
    for _ in range(3):
        start = time.process_time()
        shader.compile(target)
        times.append(time.process_time() - start)
    tracemalloc.start()
    shader.compile(target)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


def growth(target="dxil", scale=1.0):
    """For each shape, the factors by which time and memory grow."""
    factors = {}
    for shape, size in SHAPES.items():
        size = max(1, round(size * scale))
        small, large = measure(shape, size, target), measure(shape, 10 * size, target)
        factors[shape.__name__.replace("_", " ")] = large[0] / small[0], large[1] / small[1]
    return factors


def report(target="dxil", scale=1.0):
    print("at ten times the size")
    for name, (seconds, memory) in growth(target, scale).items():
        print(f"  {name:14} time {seconds:5.1f} x   memory {memory:5.1f} x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="dxil")
    parser.add_argument("--scale", type=float, default=1.0, help="of the shaders' sizes")
    args = parser.parse_args()
    report(args.target, args.scale)


if __name__ == "__main__":
    main()
