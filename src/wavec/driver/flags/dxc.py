"""Every flag of dxc, and what `wavec dxc` does with it. docs/dxc.md shows this table."""

from __future__ import annotations

from typing import Final

from wavec.driver.flags import Flag, ignored, refused
from wavec.driver.flags.dxil import DXIL_FLAGS
from wavec.driver.flags.source import SOURCE_FLAGS

_HONOURED: Final = [
    Flag("-Fo", "FILE", "write the binary"),
    Flag("-Fc", "FILE", "write a listing; with no output file, it goes to standard output"),
    Flag("-Fh", "FILE", "write the binary as an array in a C header"),
    Flag("-Vn", "NAME", "that array's name; the default is `g_` and the entry's name"),
    Flag("-Fe", "FILE", "write warnings and errors there"),
    Flag("-P -Po", "", "only preprocess, to the input's name with `.i`; also `-P FILE INPUT`"),
    Flag("-Fi", "FILE", "where `-P` writes"),
    Flag("-M", "", "only print the files that the input includes, as a Make rule"),
    Flag("-MD", "", "compile, and write that rule to the input's name with `.d`"),
    Flag("-MF", "FILE", "write that rule there"),
    Flag("-H -Vi", "", "name each included file on standard error"),
    Flag("-dumpbin", "", "take a DXIL or SPIR-V binary as the input"),
    Flag("-O0", "", "do only what the target needs"),
    Flag("-O1", "", "optimize a little"),
    Flag("-O2", "", "optimize"),
    Flag("-O3", "", "optimize fully (the default)"),
    Flag("-Od", "", "as `-O0`, and tell the driver so"),
    Flag("-Zi -Zs", "", "write source lines into SPIR-V; for DXIL, warn that there are none"),
    Flag("-fspv-debug", "KIND", "write source lines; warn if KIND asks for more"),
    Flag("-encoding", "NAME", "of text outputs: only utf8"),
    Flag("-print-after", "PASS", "print wavec's IR after that pass of wavec's"),
    Flag("-print-after-all", "", "print wavec's IR after each pass"),
    Flag("-ftime-report", "", "print the time that each pass takes"),
]

_LIFETIMES: Final = "no variable outlives its scope, with markers or without"
_TUNING: Final = "tunes an optimizer that wavec does not have"
_NO_DEBUG: Final = "DXIL gets no debug information"
_MESSAGES: Final = "changes only how messages look"
_LISTINGS: Final = "changes only how listings look"
_LIBRARIES: Final = "applies only to libraries"
_ALREADY: Final = "wavec always does this"

_IGNORED: Final = [
    ignored("-enable-lifetime-markers", "", _LIFETIMES),
    ignored("-disable-lifetime-markers", "", _LIFETIMES),
    ignored("-force-zero-store-lifetimes", "", _LIFETIMES),
    ignored("-opt-enable", "NAME", _TUNING),
    ignored("-opt-disable", "NAME", _TUNING),
    ignored("-opt-select", "NAME VARIANT", _TUNING),
    ignored("-memdep-block-scan-limit", "N", _TUNING),
    ignored("-fnew-inlining-behavior", "", _TUNING),
    ignored("-fspv-reduce-load-size", "", _TUNING),
    ignored("-fspv-fix-func-call-arguments", "", "every call is inlined"),
    ignored("-Gfa -Gfp", "", "a hint about branches"),
    ignored("-ffinite-math-only", "", "allows rewrites, and requires none"),
    ignored("-res-may-alias -res_may_alias", "", "wavec always assumes that they may"),
    ignored("-pack-prefix-stable -pack_prefix_stable", "", _ALREADY),
    ignored("-fspv-use-emulated-heap", "", _ALREADY),
    ignored("-Qstrip_reflect_from_dxil", "", "`-Qstrip_reflect` decides whether there is any"),
    ignored("-Zsb -Zss", "", "the shader hash is always that of the binary"),
    ignored("-Qstrip_debug -Qembed_debug -Qsource_in_debug_module", "", _NO_DEBUG),
    ignored("-preserve-intermediate-values -fdisable-loc-tracking", "", _NO_DEBUG),
    ignored("-Qstrip_priv", "", "a container gets no private data"),
    ignored("-Vd", "", "dxc's validator is never run, and a container is always signed"),
    ignored("-Ges", "", "dxc ignores it too"),
    ignored("-no-legacy-cbuf-layout -not_use_legacy_cbuf_load", "", "dxc ignores it too"),
    ignored("-W", "WARNING", "wavec's warnings have no names; `-no-warnings` silences all"),
    ignored("--all-warnings -Qunused-arguments -verbose -v -nologo", "", _MESSAGES),
    ignored("-fdiagnostics-show-option -fno-diagnostics-show-option", "", _MESSAGES),
    ignored("-fdiagnostics-color -fdiagnostics-format -ferror-limit", "[=VALUE]", _MESSAGES),
    ignored("-ignore-line-directives", "", _MESSAGES),
    ignored("-Cc -Ni -No -Lx", "", _LISTINGS),
    ignored("-default-linkage -exports", "VALUE", _LIBRARIES),
    ignored("-export-shaders-only", "", _LIBRARIES),
    ignored("-enable-payload-qualifiers -disable-payload-qualifiers", "", _LIBRARIES),
    ignored("-disable-exception-handling", "", "concerns dxc's own crashes"),
]

_INTERNALS: Final = "it works on dxc's internals"
_EDITING: Final = "wavec does not edit containers"
_FXC: Final = "wavec does not imitate fxc"

_REFUSED: Final = [
    refused("-Fd", "FILE", _NO_DEBUG),
    refused("-Qpdb_in_private -recompile", "", _NO_DEBUG),
    refused("-Fre -Frs -Fsh", "FILE", "parts of a container are not written apart"),
    refused("-setrootsignature -verifyrootsignature -setprivate -getprivate", "FILE", _EDITING),
    refused("-extractrootsignature -Qkeep_reflect_in_dxil", "", _EDITING),
    refused("-force-rootsig-ver -force_rootsig_ver", "VERSION", "root signatures are version 1.1"),
    refused("-Gec -flegacy-macro-expansion -flegacy-resource-reservation", "", _FXC),
    refused("-pack-optimized -pack_optimized", "", "signatures are packed prefix-stable"),
    refused("-precise-output", "SEMANTIC", "mark the output `precise` in the source"),
    refused("-import-binding-table -binding-table-define", "TABLE", "use `register` instead"),
    refused("-ignore-semdef -override-semdef", "NAME", "there are no semantic defines"),
    refused("-ignore-opt-semdefs", "", "there are no semantic defines"),
    refused("-link", "", "libraries are not supported"),
    refused("-metal", "", "use `wavec compile --to msl`"),
    refused("-Oconfig", "PASSES", "wavec does not run spirv-opt"),
    refused("-fspv-use-descriptor-heap", "", "heaps are written as arrays of descriptors"),
    refused("-fspv-use-unknown-image-format", "", 'use `[[vk::image_format("unknown")]]`'),
    refused("-ast-dump -ast-dump-implicit -fcgl -Odump -skip-serialization", "", _INTERNALS),
    refused("-print-before-all -fspv-print-all --help-hidden", "", _INTERNALS),
    refused("-print-before -external -external-fn", "NAME", _INTERNALS),
    refused("-verify -ftime-trace -ftime-trace-granularity", "[=VALUE]", _INTERNALS),
]

DXC_FLAGS: Final = [*_HONOURED, *DXIL_FLAGS, *SOURCE_FLAGS, *_IGNORED, *_REFUSED]
