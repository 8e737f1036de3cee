"""`wavec check` and `wavec.check`, as a user meets them."""

import json
import re
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path

import pytest
from checking import TALLY, TALLY_THREADED, compute

import wavec
from wavec.driver.command_lines import join_command, split_command

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    Path("a.hlsl").write_text(TALLY)
    Path("b.hlsl").write_text(TALLY_THREADED)


def case_source(name):
    text = (CASES / f"{name}.test").read_text()
    return text[text.index("[[vk::binding") : text.index("//--- pipeline")]


def test_the_printed_commands_replay_the_difference(cli):
    done = cli("check", "a.hlsl", "b.hlsl")
    assert done.status == 1
    assert "Counts[0] is 31 in A, and 0 in B" in done.out
    a, b = (cli(*split_command(line)) for line in re.findall(r"wavec (run .*)", done.out))
    assert (a.status, b.status) == (0, 0)
    assert re.search(r"\[ *31, 1 *\]", a.out)
    assert re.search(r"\[ *0, 32 *\]", b.out)


def test_a_witness_serves_as_a_pipeline(cli):
    assert cli("check", "a.hlsl", "b.hlsl", "--witness", "w.yaml").status == 1
    assert cli("check", "a.hlsl", "b.hlsl", "--pipeline", "w.yaml").status == 1
    same = cli("check", "a.hlsl", "a.hlsl", "--pipeline", "w.yaml")
    assert same.status == 0
    assert "Tried 1 input" in same.out


def test_a_hazard_replays(cli):
    Path("h.hlsl").write_text(compute("if (In[t] == 9) GroupMemoryBarrierWithGroupSync();"))
    done = cli("check", "h.hlsl", "--json")
    (hazard,) = json.loads(done.out)["hazards"]
    assert done.status == 1
    assert "reach this barrier" in cli("run", "h.hlsl", "--pipeline", hazard["witness"]).err


def test_json(cli):
    verdict = json.loads(cli("check", "a.hlsl", "b.hlsl", "--json").out)
    assert (verdict["version"], verdict["status"]) == (1, "differs")
    assert verdict["difference"]["values"][0] == {
        "resource": "Counts", "element": "Counts[0]", "a": "31", "b": "0",
    }  # fmt: skip
    manual = (Path(__file__).parents[2] / "docs" / "checking.md").read_text()
    keys = [*verdict, *verdict["coverage"], *verdict["difference"], *verdict["pairing"][0]]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "takes two shaders"),
        (["a.hlsl", "b.hlsl", "--compiler", "dxc"], "takes two shaders"),
        (["a.hlsl", "missing.dxil"], "missing.dxil"),
        (["a.hlsl", "broken.hlsl"], "broken.hlsl:1"),
        (["a.hlsl", "--report", "a.hlsl"], "would be overwritten"),
        (["a.hlsl", "b.hlsl", "--pair", "Nothing=Counts"], "has no resource 'Nothing'"),
        (["a.hlsl", "--wave-size", "5"], "the wave size is one of"),
        (["a.hlsl", "--pipeline", "broken.hlsl"], "broken.hlsl"),
    ],
)
def test_bad_input_is_never_a_finding(cli, words, message):
    Path("broken.hlsl").write_text("void main( {")
    done = cli("check", *words)
    assert done.status == 2
    assert message in done.err


def test_inconclusive_status(cli):
    Path("racy.hlsl").write_text(compute("Out[t] = Out[t ^ 1] + t + 1000;"))
    done = cli("check", "racy.hlsl", "racy.hlsl", "--wave-size", "8")
    assert (done.status, done.out.partition(":")[0]) == (3, "inconclusive")


def test_a_long_check_shows_progress(cli, monkeypatch):
    monkeypatch.setattr("wavec.driver.commands.check._QUIET_SECONDS", 0.0)
    assert cli("check", "a.hlsl", "b.hlsl").err.startswith("wavec: checking,")


def test_python_api():
    verdict = wavec.check(wavec.load("a.hlsl"), wavec.load("b.hlsl"), wave_size=8, seed=3)
    assert not verdict
    assert verdict.status == "differs"
    assert "WaveSize: 8" in verdict.witness
    with pytest.raises(TypeError):
        wavec.check("a.hlsl")


def test_finds_that_dxc_threads_a_waterfall_loop(cli, dxc):
    command = join_command([*dxc.command])
    assert "after the loop" in cli("check", "a.hlsl", "--compiler", command, "-T", "cs_6_6").out
    assert cli("check", "a.hlsl", "--compiler", f"{command} -disable-lifetime-markers").status == 0


def test_finds_that_dxc_merges_equal_conditions(dxc):
    source = case_source("wave_between_equal_conditions")
    verdict = wavec.check(wavec.loads(source), wavec.loads(dxc.compile(source, "-T", "cs_6_6")))
    assert verdict.status == "differs"


@pytest.mark.filterwarnings("ignore:.*after the loop")
def test_finds_that_spirv_opt_moves_a_break_block(tool):
    shader = wavec.loads(case_source("wave_break_block"))
    module = shader.compile("spirv", flags=["--no-maximal-reconvergence"])
    optimized = tool("spirv-opt")("-O", "-", "-o", "-", input=module)
    assert "after the loop" in str(wavec.check(wavec.loads(module), wavec.loads(optimized)))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_the_report_in_a_browser(cli, tool, tmp_path):
    tool("dot")
    markup = "<script>document.title = 'run'</script><img src=x>"
    Path("a.hlsl").write_text(TALLY.replace("CountBits(true);", f"CountBits(true); // {markup}"))
    assert cli("check", "a.hlsl", "b.hlsl", "--report", "report.html").status == 1
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    profile, address = (
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "report.html").as_uri(),
    )
    page = Page(tool("chromium")(*flags, profile, "--dump-dom", address))
    assert markup in page.text
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href"} & {name for name, _ in page.attributes}
    assert page.tags.count("svg") == page.text.count("HERE") == 2
    assert page.attributes.count(("class", "wave marked")) == 3  # twice in A, and once in B


def test_a_report_of_hazards_without_graphviz(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    Path("h.hlsl").write_text(compute("Out[0] = t;"))
    assert cli("check", "h.hlsl", "--report", "report.html").status == 1
    text = Page(Path("report.html").read_text()).text
    assert "data-race" in text
    assert "needs Graphviz" in text


def test_pytest_collects_only_shader_tests():
    right = (CASES / "phi_swap.test").read_text()
    Path("right.test").write_text(right)
    Path("wrong.test").write_text(right.replace("Out[", "Out[1 + "))
    Path("foreign.test").write_text("# RUN: false\n")
    Path("pytest.ini").write_text("[pytest]\nwavec_wave_sizes = 8 32\n")
    words = ["-q", "--disable-plugin-autoload", "-p", "wavec.driver.pytest_plugin"]
    done = subprocess.run([sys.executable, "-m", "pytest", *words], capture_output=True, text=True)
    assert "2 failed, 2 passed" in done.stdout
    assert "wrong.test::wrong[wave8]" in done.stdout


def test_the_plugin_loads_no_compiler():
    code = "import sys, wavec.driver.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "yaml", "wavec.ir", "wavec.run"} & set(loaded)


def test_a_pipeline_must_bind_what_is_used(cli):
    cli("check", "a.hlsl", "b.hlsl", "--witness", "w.yaml")
    Path("c.hlsl").write_text(compute("Out[t] = 1;"))
    done = cli("check", "c.hlsl", "c.hlsl", "--pipeline", "w.yaml")
    assert done.status == 2
    assert "the pipeline has nothing for 'Out'" in done.err


def test_an_older_compiler_is_told_the_language_version(cli, dxc):
    Path("c.hlsl").write_text(compute("uint n = 0; bool b = t > 1 && n++ == 0; Out[t] = n;"))
    assert cli("check", "c.hlsl", "--compiler", join_command([*dxc.command])).status == 0
