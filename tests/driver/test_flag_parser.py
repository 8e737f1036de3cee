"""The parser that every command shares, and dxc's source flags."""

import pytest

from wavec import CompileError, UsageError
from wavec.driver.flags import Flag, FlagTable, ignored, refused
from wavec.driver.flags.source import compilation_from, parse_source_flags
from wavec.shading.options import ALL_SPACES, HLSL_202X, LAYOUT_SCALAR

FLAGS = [
    Flag("-o --output", "FILE", "write"),
    Flag("-D", "MACRO", "define"),
    Flag("-Fo", "FILE", "write"),
    Flag("-pair", "A B", "take two"),
    Flag("-color", "[=WHEN]", "colour"),
    Flag("-q", "", "be quiet"),
    ignored("-fast", "", "it is"),
    refused("-link", "", "no libraries"),
]
TABLE = FlagTable("", FLAGS, slashes=True)


@pytest.mark.parametrize(
    ("words", "given"),
    [
        ("-o a", [("-o", ["a"])]),
        ("-oa", [("-o", ["a"])]),
        ("--output=a=b", [("-o", ["a=b"])]),
        ("-DA=1 /DB -D C", [("-D", ["A=1"]), ("-D", ["B"]), ("-D", ["C"])]),
        ("/Fo/no/such/folder/a.bin", [("-Fo", ["/no/such/folder/a.bin"])]),
        ("-pair -1 2 -q", [("-pair", ["-1", "2"]), ("-q", [])]),
        ("-color -color=never", [("-color", []), ("-color", ["never"])]),
        ("/home/a.hlsl -", [("", ["/home/a.hlsl"]), ("", ["-"])]),
    ],
)
def test_spellings(words, given):
    assert TABLE.parse(words.split()).given == given


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--outptu a", "did you mean '--output'"),
        ("-q=1", "unknown flag '-q=1'"),
        ("-pair 1", "-pair needs A B"),
        ("/link", "/link is not supported: no libraries"),
        ("@no-such-file", "cannot read response file 'no-such-file'"),
    ],
)
def test_bad_usage_is_named(words, message):
    with pytest.raises(UsageError, match=message):
        TABLE.parse(words.split())


def test_two_dashes_end_the_flags():
    assert TABLE.parse(["-q", "--", "-q", "a"]).inputs == ["-q", "a"]


def test_one_dash_or_two():
    table = FlagTable("", FLAGS, any_dashes=True)
    assert table.parse(["-output", "a", "--q"]).given == [("-o", ["a"]), ("-q", [])]


def test_an_existing_path_is_no_flag(tmp_path):
    if not str(tmp_path).startswith("/"):
        pytest.skip("paths do not start with a slash here")
    table = FlagTable("", [Flag(f"-{str(tmp_path)[1]}", "VALUE", "")], slashes=True)
    assert table.parse([f"{tmp_path}/a.hlsl"]).inputs == [f"{tmp_path}/a.hlsl"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_response_files(tmp_path, encoding):
    inner, outer = tmp_path / "inner.rsp", tmp_path / "outer.rsp"
    inner.write_text('-D "S=\\"a b\\"" # -link\r\n', encoding=encoding)
    outer.write_text(f'# -link\n-o "C:\\out\\a b".bin "@{inner}"\nlast', encoding=encoding)
    assert TABLE.parse([f"@{outer}"]).given == [
        ("-o", ["C:\\out\\a b.bin"]),
        ("-D", ['S="a b"']),
        ("", ["last"]),
    ]


def test_a_response_file_that_names_itself(tmp_path):
    path = tmp_path / "loop.rsp"
    path.write_text(f'"@{path}" "@{path}"')
    with pytest.raises(UsageError, match="too many response files"):
        TABLE.parse([f"@{path}"])


def configured(words):
    return compilation_from(parse_source_flags(words.split()))


def test_source_flags():
    options = configured("/Tps_6_7 -Ef -DA -DB= -DC=x=y -Ia -I b -HV 202x -Zpc -Zpr -Gis").source
    assert (options.stage, options.shader_model, options.entry) == ("pixel", (6, 7), "f")
    assert options.defines == [("A", "1"), ("B", ""), ("C", "x=y")]
    assert options.include_folders == ["a", "b"]
    assert (options.hlsl_version, options.row_major) == (HLSL_202X, True)
    assert options.strict_floats


def test_vulkan_flags():
    compilation = configured(
        "-fvk-t-shift 16 all -fvk-u-shift 0x20 1 -fvk-bind-globals 3 2 -fvk-use-scalar-layout "
        "-fspv-target-env=vulkan1.1spirv1.4 -fspv-extension=KHR"
    )
    vulkan = compilation.source.vulkan
    assert vulkan.shifts == {("t", ALL_SPACES): 16, ("u", 1): 32}
    assert (vulkan.globals_binding, vulkan.layout) == ((2, 3), LAYOUT_SCALAR)
    assert compilation.spirv.spirv_version == (1, 4)
    assert compilation.spirv.allowed_extensions == ["KHR"]
    assert configured("-vkbr t5 1 7 2").source.vulkan.bound_registers == {("t", 5, 1): (2, 7)}


@pytest.mark.parametrize(
    "words",
    [
        "-T cs",
        "-T xs_6_0",
        "-HV 2020",
        "-fvk-b-shift -1 0",
        "-fvk-b-shift 4294967296 0",
        "-vkbr x1 0 0 0",
        "-vkbr t1 0 0 0 -fvk-b-shift 1 0",
        "-fvk-use-gl-layout -fvk-use-dx-layout",
        "-fspv-target-env=opengl",
    ],
)
def test_wrong_source_flags(words):
    with pytest.raises(UsageError):
        configured(words)


@pytest.mark.parametrize(("profile", "named"), [("gs_6_0", "geometry"), ("cs_6_9", "6.0 to 6.8")])
def test_unsupported_profiles_are_refused_by_name(profile, named):
    with pytest.raises(CompileError, match=named):
        configured(f"-T {profile}")
