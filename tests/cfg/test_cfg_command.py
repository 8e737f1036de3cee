"""`wavec cfg`."""

from xml.etree import ElementTree

import pytest

SHADER = """
RWByteAddressBuffer Out;
[numthreads(8, 1, 1)]
void main(uint t : SV_GroupIndex) {
  for (;;) {
    if (WaveReadLaneFirst(t) == t) {
      Out.InterlockedAdd(0, t);
      break;
    }
  }
  Out.Store(4 + 4 * t, 1);
}
"""


@pytest.fixture
def shader(tmp_path):
    path = tmp_path / "waterfall.hlsl"
    path.write_text(SHADER)
    return path


def test_the_atomic_is_drawn_inside_its_loop(cli, shader):
    done = cli("cfg", shader)
    assert done.status == 0
    _, _, rest = done.out.partition("subgraph cluster_f0_loop1 {")
    box = rest.partition("\n    }")[0]
    for mark in ("<b>atomic</b>", "<b>wave</b>", "<b>divergent</b>", "line 5"):
        assert mark in box
    assert "store" in done.out
    assert "store" not in box


def test_names_stay_text_in_the_picture(cli, tool, tmp_path):
    tool("dot")
    name = "<b>&\\5CN\\22"
    source = tmp_path / "names.ll"
    source.write_text(f'define void @"{name}"() {{\n"{name}":\n  ret void\n}}\n')
    assert cli("cfg", source, "-o", tmp_path / "names.svg").status == 0
    texts = list(ElementTree.parse(tmp_path / "names.svg").getroot().itertext())
    assert '<b>&\\N":' in texts


def test_svg_without_graphviz_says_what_to_do(cli, shader, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = cli("cfg", shader, "-o", tmp_path / "out.svg")
    assert done.status == 1
    assert "not on PATH" in done.err
    assert not (tmp_path / "out.svg").exists()


def test_an_unknown_extension_is_bad_usage(cli, shader, tmp_path):
    assert cli("cfg", shader, "-o", tmp_path / "out.png").status == 2
