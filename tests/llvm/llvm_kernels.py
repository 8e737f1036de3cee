"""Reading and running small LLVM kernels."""

import struct

from wavec.llvm.reading.module import read_module
from wavec.llvm.text.parser import parse_module
from wavec.run.dispatch import Dispatch
from wavec.run.interpreter.launch import execute
from wavec.run.resources import Buffer

_PRELUDE = """\
target triple = "amdgcn-amd-amdhsa"
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.readfirstlane.i32(i32)
declare i32 @llvm.amdgcn.wave.reduce.add.i32(i32, i32)
attributes #0 = { convergent "amdgpu-flat-work-group-size"="8,8" }
"""


def kernel(body, rest=""):
    """Eight threads, numbered `%t`, each of which stores its `%r` in `%out`."""
    return f"""{_PRELUDE}{rest}
define amdgpu_kernel void @main(ptr addrspace(1) %out) #0 {{
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
{body}
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %r, ptr addrspace(1) %own
  ret void
}}
"""


def read(text):
    return read_module(parse_module(text, "test.ll"), "test.ll")


def run(text):
    module, words = read(text), bytearray(32)
    dispatch = Dispatch(8)
    dispatch.bind(module.variables[0], Buffer(words))
    findings = execute(module, dispatch).findings
    assert not findings, findings[0].message
    return list(struct.unpack("<8I", words))
