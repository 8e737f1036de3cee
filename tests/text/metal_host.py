"""Compiles MSL as C++, and runs a kernel that has only buffers, with a thread for each lane."""

import ctypes
import re
from pathlib import Path

FLAGS = (
    "-x",
    "c++",
    "-std=c++20",
    "-w",
    "-fno-strict-aliasing",
    "-I",
    Path(__file__).parent / "metal",
)

_HOST = """
extern "C" {
int pthread_create(void**, void*, void* (*)(void*), void*), pthread_join(void*, void**);
int pthread_barrier_init(void*, void*, uint), pthread_barrier_wait(void*);
}
static long barrier[16];
static void** buffers;
static uint3 groups, group;
static const uint3 size = {%(size)s};

extern "C" void wait_for_threadgroup() { pthread_barrier_wait(barrier); }

static void* lane(void* number) {
    uint index = uint(ulong(number));
    uint3 local = {index %% size.x, index / size.x %% size.y, index / size.x / size.y};
    %(call)s;
    return nullptr;
}

extern "C" void dispatch(void** given, uint x, uint y, uint z) {
    buffers = given;
    groups = uint3(x, y, z);
    uint count = size.x * size.y * size.z;
    void* threads[1024];
    pthread_barrier_init(barrier, nullptr, count);
    for (uint n = 0; n < x * y * z; n++) {
        group = uint3(n %% x, n / x %% y, n / x / y);
        for (ulong i = 0; i < count; i++) pthread_create(&threads[i], nullptr, lane, (void*)i);
        for (ulong i = 0; i < count; i++) pthread_join(threads[i], nullptr);
    }
}
"""
_BUILTINS = {
    "thread_position_in_grid": "group * size + local",
    "threadgroup_position_in_grid": "group",
    "thread_position_in_threadgroup": "local",
    "thread_index_in_threadgroup": "index",
    "threadgroups_per_grid": "groups",
}


def as_cpp(msl):
    """Group memory is static, and a function constant that nobody sets is zero."""
    msl = re.sub(r"^( +)threadgroup ", r"\1static ", msl, flags=re.MULTILINE)
    return re.sub(r"\[\[function_constant\(\d+\)\]\]", "= 0", msl)


def run_kernel(clang, msl, buffers, folder, groups=(1, 1, 1)):
    """`buffers` has a bytearray for each parameter's name, and is changed in place."""
    name, parameters = re.search(r"kernel void (\w+)\((.*?)\) \{", msl, re.DOTALL).groups()
    sizes = (ctypes.c_uint32 * 32)()
    pointers = (ctypes.c_void_p * 32)()
    arguments = []
    for type, parameter, attribute in re.findall(r"\s*([^,]+?) (\w+) \[\[(.*?)\]\]", parameters):
        if attribute in _BUILTINS:
            arguments.append(_BUILTINS[attribute])
            continue
        slot = int(attribute.removeprefix("buffer(").removesuffix(")"))
        data = sizes if parameter == "spvBufferSizeConstants" else buffers[parameter]
        pointers[slot], sizes[slot] = ctypes.addressof(ctypes.c_char.from_buffer(data)), len(data)
        arguments.append(f"{'*' * type.endswith('&')}({type[:-1]}*)buffers[{slot}]")
    size = re.search(r"threadgroups of (.*)\.", msl)[1]
    host = _HOST % {"size": size, "call": f"{name}({', '.join(arguments)})"}
    library = folder / "kernel.so"
    clang(*FLAGS, "-shared", "-fPIC", "-", "-lm", "-o", library, input=as_cpp(msl) + host)
    ctypes.CDLL(str(library)).dispatch(pointers, *groups)
