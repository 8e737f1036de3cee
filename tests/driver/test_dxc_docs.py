"""docs/dxc.md shows the table of flags that the drop-in uses. Run this file to rewrite it."""

from pathlib import Path

from wavec.driver.dxc_flags import DXC_FLAGS

PAGE = Path(__file__).parents[2] / "docs" / "dxc.md"


def current_page():
    prose, mark, _ = PAGE.read_text(encoding="utf-8").partition("-->\n")
    rows = ["", "| Flag | Value | Is | Meaning or reason |", "|---|---|---|---|"]
    for flag in DXC_FLAGS:
        names = " ".join(f"`{name}`" for name in flag.names)
        rows.append(f"| {names} | {flag.values} | {flag.treatment} | {flag.meaning} |")
    return prose + mark + "\n".join(rows) + "\n"


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == current_page(), f"run python {__file__}"


def test_no_spelling_has_two_rows():
    names = [name for flag in DXC_FLAGS for name in flag.names]
    assert len(names) == len(set(names))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8", newline="\n")
