"""What HLSL's constructs compute: as read, and after optimization and a trip through SPIR-V."""

import re

import numpy as np
import pytest
from hlsl_support import load, program, results

import wavec

pytestmark = pytest.mark.filterwarnings("ignore:.*implicit truncation")

# name: (declarations, body, what it puts[, flags])
PROGRAMS = {
    "literals take the other operand's type": (
        "",
        "put(7 / 2); put(7 / 2.0 * 2); put(-1 < In[1]); put(-1 < (uint)In[1]); put(1 << 33 >> 31);",
        [3, 7, 1, 0, 4],
    ),
    "conforming literals are 32 bits": (
        "",
        "put(1 << 33); put(0xFFFFFFFF > 0);",
        [2, 1],
        "-HV",
        "202x",
    ),
    "shifts use the low bits of the count": (
        "",
        "put(In[1] << (32 + In[2])); put(-8 >> In[1]);",
        [4, -4],
    ),
    "booleans promote": (
        "",
        "bool t = In[1]; put(t + t); put(-t); put(~t); put(t & In[3]);",
        [2, -1, -2, 1],
    ),
    "16-bit integers do not promote": (
        "",
        "uint16_t a = 60000 + In[0]; put(a + a); put(sizeof(a));",
        [54464, 2],
        "-enable-16bit-types",
    ),
    "64-bit integers": (
        "",
        "uint64_t a = 1ull << (32 + In[3]); put(a >> 33); put(countbits(a - 1));",
        [4, 35],
    ),
    "short circuits": (
        "bool seen(int n) { put(n); return true; }",
        "bool b = In[0] && seen(1); b = In[1] || seen(2); b = In[1] ? seen(3) : seen(4);",
        [3],
    ),
    "no short circuits in 2018": (
        "bool seen(int n) { put(n); return true; }",
        "bool b = In[0] && seen(1); b = In[1] ? seen(3) : seen(4); put((int2(0, 1) ? 5 : 6).y);",
        [1, 3, 4, 5],
        "-HV",
        "2018",
    ),
    "a loop's variable outlives it in 2018": (
        "",
        "for (int i = 0; i < In[3]; i++); put(i); for (int i = 5; i < 7; i++); put(i);",
        [3, 7],
        "-HV",
        "2018",
    ),
    "increments": (
        "",
        "int a = In[1]; put(a++); put(++a); ++a = 9; put(a); a *= 1.5; put(a);",
        [1, 3, 9, 13],
    ),
    "the right side of += comes first": (
        "static int x = 1; int bump() { x = 10; return 5; }",
        "x += bump(); put(x);",
        [15],
    ),
    "swizzles": (
        "",
        """int4 v = int4(1, 2, 3, 4); v.zx = v.xy; v.wzy.y += 10; put(v.r); put(v.b);
        put(In[5].xxx.z);""",
        [2, 11, 5],
    ),
    "a vector indexed at run time": (
        "",
        "int3 v = {4, 5, 6}; v[In[1]] = 9; put(v[In[2]]); put(v.y); put(v.x);",
        [6, 9, 4],
    ),
    "matrices": (
        "",
        """int2x3 m = {1, 2, 3, 4, 5, 6}; put(m._21); put(m._m02_m11.y); put(transpose(m)[2][0]);
        m[In[1]][In[2]] = 9; put(m._23); put(((int2x2)m)[1][1]); put(mul(m, int3(1, 0, 1)).y);
        put(mul(int2(1, 1), m).z); put(mul(m, transpose(m))._12);""",
        [4, 5, 3, 9, 5, 13, 12, 41],
    ),
    "initializers and casts flatten": (
        "struct P { int2 a; float b; }; struct Q { P p[2]; };",
        """Q q = {1, int3(2, 3, 4), {5.5, 6.5}}; put(q.p[1].a.y); int flat[6] = (int[6])q;
        put(flat[In[5]]); P z = (P)7; put(z.a.y + z.b); int2 sized[] = {1, 2, 3, 4};
        put(sized[1].x);""",
        [5, 6, 14, 3],
    ),
    "alike structs convert in 2018": (
        "struct A { int x, y; }; struct B { int2 v; };",
        "A a = {1, 2}; B b = a; put(b.v.y);",
        [2],
        "-HV",
        "2018",
    ),
    "an array in a loop is fresh in each iteration": (
        "",
        "for (int i = 0; i < In[2]; i++) { int a[2] = {10, 20}; a[In[i]] += 1; put(a[0] + a[1]); }",
        [31, 31],
    ),
    "a constant table": (
        "static const int2 T[3] = {1, 2, 3, 4, 5, 6};",
        "put(T[In[2]].y); int a[T[1].x]; put(sizeof(a));",
        [6, 12],
    ),
    "methods and inheritance": (
        """struct A { int x; int twice() { return later() * 2; } int later() { return x; }
        static int three() { return 3; } static int count; }; int A::count = 4;
        struct B : A { int y; void set(int v); }; void B::set(int v) { x = v; this.y = v + 1; }
        int base(A a) { return a.x; }""",
        """B b; b.set(In[5]); put(b.twice()); put(b.y); put(base(b)); put(A::three() + b.count);
        ((A)b).x = 1; put(b.x);""",
        [10, 6, 5, 7, 1],
    ),
    "bit fields": (
        "struct F { uint a : 3; int b : 4; uint c : 30; };",
        """F f = {9, -3, 5}; put(f.a); put(f.b); f.b += In[12]; put(f.b); put(f.a); put(f.c);
        put(sizeof(F));""",
        [1, -3, -7, 1, 5, 8],
    ),
    "enums and namespaces": (
        """namespace n { enum E { A, B = 5, C }; enum class S : uint { X = C + 1, Y };
        struct T { int v; }; int near(T t) { return t.v; } } using n::E; typedef n::T U;""",
        """E e = n::C; put(e + 1); put((int)n::S::Y); put(n::S::X < n::S::Y); U u = {4};
        put(near(u));""",
        [7, 8, 1, 4],
    ),
    "overloads": (
        """int f(int x) { return 1; } int f(uint x) { return 2; } int f(float x) { return 3; }
        int f(half x) { return 4; } int f(float2 x) { return 5; }
        int g(int a, int b = 7) { return a + b; }
        int max(int a, int b, int c) { return max(a, max(b, c)); }""",
        """put(f(1)); put(f(1u)); put(f(1.0)); put(f(1.0h)); put(f(int2(1, 2))); put(f(true));
        put(g(1)); put(max(1, 9, 3));""",
        [1, 2, 3, 4, 5, 1, 8, 9],
    ),
    "outputs are copied and converted": (
        "void f(out float a, inout int2 b) { a = 2.75; b = b.yx; }",
        "int a; float3 v = {1, 2, 3}; f(a, v.zx); put(a); put(v.x); put(v.z);",
        [2, 3, 1],
    ),
    "an array argument is a copy": (
        "int f(int a[2], inout int b[2]) { b[In[0]] = 50; a[In[1]] += 1; return a[In[0]] + a[1]; }",
        "int a[2] = {1, 2}; a[In[0]] += 1; put(f(a, a)); put(a[0]); put(a[1]);",
        [5, 50, 2],
    ),
    "function templates": (
        """template<typename T> T twice(T x) { return x + x; }
        template<> uint twice<uint>(uint x) { return 0; }
        template<typename T, int N> int size(vector<T, N> v) { return N; }
        template<int N = 3, typename T> T scaled(T x) { return x * N; }""",
        """put(twice(1.75)); put(twice(4u)); put(twice<int>(1.75)); put(size(float3(0, 0, 0)));
        put(scaled(2)); put(scaled<5>(2));""",
        [3, 0, 2, 3, 6, 10],
    ),
    "struct templates": (
        """template<int N> struct Factorial {
            static const int value = N * Factorial<N - 1>::value;
        };
        template<> struct Factorial<0> { static const int value = 1; };
        template<bool B, typename T> struct If {};
        template<typename T> struct If<true, T> { using type = T; };
        template<typename T> typename If<sizeof(T) == 4, int>::type width(T x) { return 32; }
        template<typename T> typename If<sizeof(T) == 8, int>::type width(T x) { return 64; }
        template<typename T> struct Box { T v; T get(); };
        template<typename U> U Box<U>::get() { return v; }""",
        """put(Factorial<5>::value); put(width(1u)); put(width(1ull)); Box<int2> b = {1, 2};
        put(b.get().y);""",
        [120, 32, 64, 2],
    ),
    "operators": (
        """struct V { int x; V operator+(V o) { V r = {x + o.x}; return r; }
        bool operator<(int n) { return x < n; }
        int operator[](int i) { return x * i; }
        int operator()(int a, int b) { return x + a * b; } };""",
        "V a = {2}, b = {3}; put((a + b).x); put(a < 3); put(b[4]); put(a(3, 4));",
        [5, 1, 12, 14],
    ),
    "statics": (
        """static int first = In[4]; static int second = first * 2;
        int next() { static int n = In[7]; return n++; }""",
        "put(second); for (int i = 0; i < In[3]; i++) put(next());",
        [8, 7, 8, 9],
    ),
    "else if chains": (
        """int f(int n) { if (n == 0) return 10; else if (n == 1) n = 20;
        else if (n == 2) n = 30; else n = 40; return n; }""",
        "for (int i = 0; i < In[4]; i++) put(f(i));",
        [10, 20, 30, 40],
    ),
    "switches fall through, also from the default": (
        """int f(int n) { int r = 0; switch (n) { case 0: int late; r += 1;
        default: late = 10; r += late;
        case 1: r += 100; break; case 2: return -1; } return r; }""",
        "for (int i = 0; i < In[4]; i++) put(f(i));",
        [111, 100, -1, 110],
    ),
    "loops": (
        "",
        """int n = 0; do { if (++n == 2) continue; put(n); } while (n < In[3]);
        [unroll] for (int i = 0; i < 9; i++) {
            if (i == In[1]) continue; if (i == In[3]) break; put(10 + i);
        }
        while (true) { switch (n--) { case 3: continue; } break; } put(n);""",
        [1, 3, 10, 12, 1],
    ),
    "a variable may name itself": (
        "int f() { int x = 0 * 0 + (x = 4); return x; }",
        "put(f()); put(f());",
        [4, 4],
    ),
    "a variable may share its type's name": (
        "struct S { int v; }; static S S = {3};",
        "put(S.v);",
        [3],
    ),
    "what is unsupported may go unused": (
        """RaytracingAccelerationStructure scene : register(t9); void trace() { RayQuery<0> query; }
        [maxvertexcount(3)] void other(triangle float4 p[3] : P) {}""",
        "RayDesc ray = (RayDesc)2; put(ray.TMax);",
        [2],
    ),
    "a long is an int before 202x": (
        "",
        "put((In[3] * 0x80000000UL) >> 31); put(sizeof(1L)); put(sizeof(1LL));",
        [1, 4, 8],
    ),
    "a long has 64 bits in 202x": (
        "",
        "put(sizeof(1L)); put(sizeof(1.0f64)); put(sizeof(1.0F32));",
        [8, 8, 4],
        "-HV",
        "202x",
    ),
    "a shift's count does not widen a literal": ("", "put(1 << (uint64_t)(32 + In[1]));", [2]),
    "an assignment gives what a bit field keeps": (
        "struct S { uint a : 3; int b : 4; };",
        "S s = (S)0; put(s.a = In[13]); put(s.b = In[9]); put(s.a += 4); put(s.b--);",
        [5, -7, 1, -7],
    ),
    "bit fields of bools, enums and padding": (
        """enum E { A, B, C, D };
        struct S { bool a : 1; uint : 2; E e : 2; uint : 0; uint c : 5; uint : 32; int d; };""",
        "S s = {In[2], D, 4, 5}; put(s.a); put(s.e); put(s.c); put(s.d); put(sizeof(S));",
        [1, 3, 4, 5, 16],
    ),
    "flags of one enum combine": (
        "enum Flags { A = 1, B = 2 }; int f(Flags flags) { return flags; }",
        "put(f(A | B));",
        [3],
    ),
    "a value outside an enum falls through": (
        "enum E { A, B };",
        "switch (In[0]) { case 0: switch ((E)In[5]) { case A: case B: return; } case 1: put(1); }",
        [1],
    ),
    "labels in nested blocks": (
        """void f(int n) { int x = 7; switch (n) {
            case 0: { int x = 1; put(x); { case 1: x = 2; } put(x); } default: put(x); } }""",
        "f(In[0]); f(In[1]); f(In[2]);",
        [1, 2, 7, 2, 7, 7],
    ),
    "auto, decltype and static_cast": (
        "template<class T> auto twice(T x) { return x + x; } auto nothing() {}",
        """auto half_ = twice(In[1] * 0.75); const auto n = 2; decltype(In[0]) cut[n] = {half_, 0};
        nothing(); put(half_ * 2); put(cut[0]); put(static_cast<int>(half_) * 2);""",
        [3, 1, 2],
    ),
    "a groupshared parameter is the memory itself": (
        """groupshared int2 cell; int f(int x) { return -1; }
        int f(groupshared int x) { x = 5; InterlockedAdd(x, 1); return cell.y; }""",
        "put(f(cell.y)); put(f(In[0]));",
        [6, -1],
    ),
    "long vectors": (
        "groupshared vector<float, 6> kept;",
        """vector<float, 6> v = {1, 2, 3, 4, 5, 6}; v[In[5]] += 1; kept = v * 2;
        put(kept[In[5]]); put(dot(v, 1)); put(all(abs(-v) > 0)); put(((float3)v).z);
        put(sizeof(vector<int, 9>)); put(WaveActiveSum(v)[4]);""",
        [14, 22, 1, 3, 36, 5],
    ),
    "an anonymous struct lends its members": (
        "struct S { struct { int a; }; int b; };",
        "S s = {1, 2}; s.a += 2; put(s.a); put(s.b); put(sizeof(S));",
        [3, 2, 8],
    ),
    "interfaces and local prototypes": (
        """interface I { int f(); }; class C : I { int a; int f() { int g(int); return g(a); } };
        int g(int x) { return x * 3; }""",
        "C c; c.a = In[2]; put(c.f());",
        [6],
    ),
    "overloads are ranked as DXC ranks them": (
        """int a(float) { return 1; } int a(int2) { return 2; }
        int b(float) { return 1; } int b(bool) { return 2; }
        int c(uint) { return 1; } int c(uint64_t) { return 2; }
        int d(float) { return 1; } int d(int) { return 2; }""",
        "put(a(In[0])); put(b(In[0])); put(c(In[0])); put(d((int64_t)In[0]));",
        [2, 2, 2, 2],
    ),
    "an overload of an intrinsic's name may truncate every argument": (
        "int abs(int a, int b, int c) { return a + b + c; }",
        "int2 v = In[2]; put(abs(v, v, v));",
        [6],
    ),
    "overloads from several namespaces compete": (
        """namespace A { int f(int) { return 1; } struct S { int a; }; int g(S) { return 3; } }
        namespace B { int h(int) { return 5; } } namespace C { int h(float) { return 6; } }
        int f(float) { return 2; } int g(float) { return 4; } using B::h; using C::h;""",
        """A::S s = {0}; put(g(s)); put(h(In[0])); put(h(1.0f));
        using namespace A; put(f(In[0])); put(f(1.0f));""",
        [3, 5, 6, 1, 2],
    ),
    "the most special specialization": (
        """template<class T> struct W { T t; };
        template<class T> static const int kind = 0;
        template<class T> static const int kind<const T> = 1 + kind<T>;
        template<class T> static const int kind<W<T> > = 2;
        template<class T> static const int kind<W<W<T> > > = 3;""",
        "put(kind<int>); put(kind<const int>); put(kind<W<int> >); put(kind<W<W<int> > >);",
        [0, 1, 2, 3],
    ),
    "methods defined outside their template": (
        """template<class T> struct S { int f(int); int f(float); int g() { return 3; } };
        template<class T> int S<T>::f(int) { return 1; }
        template<class T> int S<T>::f(float) { return 2; }
        template<> int S<int>::g() { return 4; }""",
        "S<float> a; S<int> b; put(a.f(In[0])); put(a.f(1.0f)); put(a.g()); put(b.g());",
        [1, 2, 3, 4],
    ),
    "deduction through bases and aliases": (
        """template<class T> struct B { T t; }; struct D : B<int2> {};
        template<class T> using Three = vector<T, 3>;
        template<class T> int f(B<T>) { return sizeof(T); }
        template<class T> T f(Three<T> v) { return v.z; }
        template<class T> int g(T, T) { return 1; }
        template<class T, class U> int g(T, U) { return 2; }""",
        "put(f((D)0)); put(f(int3(1, 2, 3))); put(g(In[0], In[1])); put(g(In[0], 1u));",
        [8, 3, 1, 2],
    ),
    "with 16-bit types, minimum precision is 16 bits but overloads apart": (
        "int f(min16float x) { return 1; } int f(half x) { return 3; }",
        "put(f((min16float)In[0])); put(f((half)In[0])); put(sizeof(min16int));",
        [1, 3, 2],
        "-enable-16bit-types",
    ),
    "an assignment stands for its target, however often": (
        "",
        "int a = 1, b = 5; ++(++(++a)); put(a); --(b += 3) *= 2; put(b);",
        [4, 14],
    ),
    "bits": (
        "",
        """put(firstbithigh(In[12])); put(firstbithigh(-In[2])); put(firstbitlow(In[0]));
        put(reversebits(In[1]) < 0);
        put(pack_clamp_u8(int4(-5, 300, 1, 0))); put(unpack_s8s32(0x80FF).y);
        put(dot4add_i8packed(0xFF02, 0x0303, 1));
        put(msad4(0x00010203, uint2(0x01010101, 0), 10).x);
        put(AddUint64(uint2(-1, 1), uint2(1, 1)).y);""",
        [3, 0, -1, 1, 0x1FF00, -128, 4, 13, 3],
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    declarations, body, expected, *flags = PROGRAMS[name]
    shader = load(program(body, declarations), *flags)
    assert results(shader) == expected
    assert results(wavec.loads(shader.compile("spirv"), "spirv")) == expected


# DXC 1.7 gets the first two wrong, and lacks or rejects something in each of the others.
BEYOND_DXC = {
    "conforming literals are 32 bits",
    "switches fall through, also from the default",
    "a constant table",
    "enums and namespaces",
    "overloads",
    "struct templates",
    "a long has 64 bits in 202x",
    "bit fields of bools, enums and padding",
    "labels in nested blocks",
    "auto, decltype and static_cast",
    "a groupshared parameter is the memory itself",
    "long vectors",
    "overloads from several namespaces compete",
    "the most special specialization",
    "deduction through bases and aliases",
    "bits",
}


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name not in BEYOND_DXC])
def test_dxc_agrees_with_the_expected_values(name, dxc):
    declarations, body, expected, *flags = PROGRAMS[name]
    version = [] if "-HV" in flags else ["-HV", "2021"]
    dxil = dxc.compile(program(body, declarations), "-T", "cs_6_6", *version, *flags)
    assert results(wavec.loads(dxil)) == expected


@pytest.mark.parametrize("guarded", ["b ? 6 / b : 0", "!b ? 0 : 6 % b", "b && 6 / b"])
def test_a_guarded_division_never_divides_by_zero(guarded):
    text = load(program(f"int b = In[0]; put({guarded});")).compile("wir", optimize=0)
    [divisor] = re.findall(r"= s(?:div|rem) 6, (%[\w.]+)", text)
    assert re.search(rf"{divisor}: i32 = select \S+, (%b, 1|1, %b)", text)


def test_float_intrinsics():
    body = """
        float x = In[3], whole, sine, cosine, exponent;
        put(lerp(x, 5, 0.25)); put(smoothstep(2, 4, x)); put(step(x, 3)); put(fmod(-7.5, x));
        put(pow(-x, 2)); put(modf(-x / 2, whole)); put(whole); put(frexp(-x, exponent));
        put(exponent);
        sincos(x - 3, sine, cosine); put(sine); put(cosine); put(length(float2(x, 4)));
        put(determinant(float3x3(x, 1, 0, 2, 1, 0, 0, 0, 4)));
        put(cross(float3(x, 0, 0), float3(0, 2, 0)).z);
        put(reflect(float2(x, -1), float2(0, 1)).y); put(lit(x, 2, 3).z); put(ldexp(x, 2));
        put(f16tof32(f32tof16(x + 0.0001))); put(round(x - 0.5));
        put(asfloat(asuint(x) ^ 1u << 31));
    """
    expected = [3.5, 0.5, 1, -1.5, 9, -0.5, -1, -0.75, 2, 0, 1, 5, 4, 6, 1, 8, 12, 3, 2, -3]
    assert results(load(program(body, element="float")), np.float32) == expected


def test_a_literal_keeps_a_doubles_precision():
    shader = load(program("put(In[1] ? 0.1 : 0.2); put(0.1f); put(0.1.xx.y);", element="double"))
    assert results(shader, np.float64) == [0.1, float(np.float32(0.1)), 0.1]


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = 0; i < In[2]; i++) { StructuredBuffer<int> s = i ? B : A; put(s[0]); }",
        "StructuredBuffer<int> s = A; for (int i = 0; i < In[2]; i++) { put(s[0]); s = B; }",
        "StructuredBuffer<int> all[] = {A, B}; put(all[In[0]][0]); put(all[In[1]][0]);",
        "Holder h = {A, 0}; for (; h.n < In[1]; h.n++) put(h.first()); h.s = B; put(h.first());",
    ],
)
def test_a_resource_chosen_at_run_time(body, spirv_val):
    declarations = """StructuredBuffer<int> A, B;
        struct Holder { StructuredBuffer<int> s; int n; int first() { return s[0]; } };"""
    shader = load(program(body, declarations))
    assert results(shader, A=np.int32([11]), B=np.int32([22])) == [11, 22]
    spirv_val(shader.compile("spirv"))


@pytest.mark.parametrize(
    ("flags", "expected"), [([], [1, 2, 5]), (["-Zpr"], [2, 1, 5])], ids=["columns", "rows"]
)
def test_a_raw_buffer_loads_any_type(flags, expected):
    declarations = "ByteAddressBuffer Raw; struct S { int2x2 m; bool b; int last; };"
    shader = load(
        program("S s = Raw.Load<S>(0); put(s.m._21); put(s.m._12); put(s.last);", declarations),
        *flags,
    )
    assert results(shader, Raw=np.arange(6, dtype=np.int32)) == expected


def test_precise_reaches_what_a_variable_is_made_from():
    body = (
        "float a = In[1] * 3.0; float b = In[2] * 5.0; precise float c = a + 1; put(b + 1); put(c);"
    )
    text = load(program(body, element="float")).compile("wir", optimize=0)
    products = [line for line in text.splitlines() if "fmul" in line]
    assert ["precise" in line for line in products] == [True, False]


@pytest.mark.parametrize("profile", ["cs_6_0", "cs_6_6"])
def test_compute_derivatives_are_taken_over_squares(profile):
    text = """RWStructuredBuffer<float> Out;
        [numthreads(4, 2, 1)] void main(uint2 t : SV_GroupThreadID, uint i : SV_GroupIndex) {
            Out[i] = ddy_fine(t.x + 10.0 * t.y);
        }"""
    out = np.zeros(8, np.float32)
    wavec.loads(text, profile=profile, flags=["-spirv"]).run({"Out": out})
    assert out.tolist() == [10] * 8
