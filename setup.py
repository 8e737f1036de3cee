"""Compiles the core with mypyc. Everything else about the package is in pyproject.toml.

The build is pure Python if it is editable, if WAVEC_PURE=1, or if no C compiler works.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError
from setuptools.extension import Extension

CORE = ("support", "ir", "analysis", "passes", "cfg", "shading", "spirv", "llvm")
INTERPRETER = ("run/interpreter/*.py", "run/dispatch.py", "run/resources.py", "run/values.py")
COMPILED = (*(f"{package}/**/*.py" for package in CORE), *INTERPRETER)
# Plain Python cannot derive from a compiled class, and others derive from the error classes.
NOT_COMPILED = ("**/__init__.py", "support/diagnostics.py")
BUILDING_COMMANDS = {"bdist_wheel", "build", "build_ext", "install"}


class ParallelBuild(build_ext):
    """mypyc makes one library of many C files, which setuptools would compile one by one."""

    def build_extensions(self):
        compile_in_turn = self.compiler.compile

        def compile_at_once(sources, *args, **kwargs):
            if len(sources) == 1:
                return compile_in_turn(sources, *args, **kwargs)
            largest_first = sorted(sources, key=os.path.getsize, reverse=True)
            with ThreadPoolExecutor(self.parallel) as pool:
                objects = pool.map(lambda c: compile_in_turn([c], *args, **kwargs), largest_first)
                return [path for paths in objects for path in paths]

        if self.compiler.compiler_type == "msvc" and not self.compiler.initialized:
            self.compiler.initialize()  # which is not safe in two threads
        self.compiler.compile = compile_at_once
        self.parallel = self.parallel or usable_cores()
        super().build_extensions()


def usable_cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_build_extensions():
    """Whether there is a C compiler, with Python's headers and a linker."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        source.write_text("#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return 0; }\n")
        command = build_ext(Distribution({"ext_modules": [Extension("probe", [str(source)])]}))
        command.build_lib = command.build_temp = folder
        try:
            command.ensure_finalized()
            command.run()
        except (BaseError, CCompilerError, OSError):
            return False
    return True


def matching(patterns):
    return {path.as_posix() for pattern in patterns for path in Path("src/wavec").glob(pattern)}


def native_modules():
    if os.environ.get("WAVEC_PURE") == "1" or not BUILDING_COMMANDS & set(sys.argv):
        return []
    if not can_build_extensions():
        print(
            "warning: no working C compiler, so wavec is installed as pure Python, "
            "which compiles shaders several times more slowly",
            file=sys.stderr,
        )
        return []
    from mypyc.build import mypycify

    modules = sorted(matching(COMPILED) - matching(NOT_COMPILED))
    extensions = mypycify(
        ["--config-file=native/mypy.ini", *modules],
        opt_level="1",
        debug_level="0",
        multi_file=True,
        group_name="wavec",
    )
    for extension in extensions:  # a new warning of some C compiler must not fail an install
        extension.extra_compile_args = [a for a in extension.extra_compile_args if a != "-Werror"]
    return extensions


setup(ext_modules=native_modules(), cmdclass={"build_ext": ParallelBuild})
