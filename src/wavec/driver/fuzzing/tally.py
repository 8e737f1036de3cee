"""A campaign's findings, grouped by cause, with the smallest program of each kept on disk."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, field

from wavec.check.wording import listed, plural
from wavec.driver.command_lines import join_command
from wavec.driver.fuzzing.campaign import Finding, Result
from wavec.driver.fuzzing.targets import EXTENSIONS
from wavec.driver.outside_compiler import DEFAULT_TIMEOUT
from wavec.driver.streams import write_output
from wavec.run.pipeline.writing import pipeline_text


@dataclass
class _Group:
    stem: str  # the path of its files, less their extensions
    smallest: Finding
    programs: set[str] = field(default_factory=set)
    targets: set[str] = field(default_factory=set)


class Tally:
    def __init__(self, folder: str) -> None:
        self.languages: Counter[str] = Counter()
        self.groups: dict[tuple[str, str], _Group] = {}
        self._folder = folder

    def add(self, result: Result) -> None:
        """Files are written at once, so that an interrupted campaign keeps them."""
        self.languages[result.language] += 1
        for finding in result.findings:
            name = "the source" if finding.target is None else finding.target.name
            is_shared = "from the pass" in finding.cause or "wavec crashes" in finding.cause
            stem = os.path.join(self._folder, f"cause-{len(self.groups) + 1}")
            key = "" if is_shared else name, finding.cause
            group = self.groups.setdefault(key, _Group(stem, finding))
            if not group.programs or len(finding.subject.text) < len(group.smallest.subject.text):
                group.smallest = finding
                self._save(group)
            group.programs.add(finding.subject.name)
            group.targets.add(name)

    def report(self, target_names: list[str]) -> str:
        lines = []
        for group in self.groups.values():
            finding, count = group.smallest, plural(len(group.programs), "program")
            lines.append(f"{listed(sorted(group.targets))}: {finding.cause} ({count})")
            lines += [f"  The smallest is {finding.subject.name}:"]
            lines += [f"    {line}" for line in finding.details.splitlines()[:4]]
            lines += [f"  {_next_step(group)}", ""]
        kinds = ", ".join(f"{n} {name.upper()}" for name, n in sorted(self.languages.items()))
        faulty = {name for group in self.groups.values() for name in group.programs}
        found = f"{len(faulty)} failed, with {plural(len(self.groups), 'cause')}"
        tried = f"{plural(self.languages.total(), 'program')} ({kinds}) on {listed(target_names)}"
        return "\n".join([*lines, f"{tried}: {found if faulty else 'none failed'}", ""])

    def _save(self, group: _Group) -> None:
        os.makedirs(self._folder, exist_ok=True)
        write_output(_source_path(group), group.smallest.subject.text)
        if group.smallest.pipeline:
            write_output(f"{group.stem}.yaml", pipeline_text(group.smallest.pipeline))


def _source_path(group: _Group) -> str:
    return group.stem + EXTENSIONS[group.smallest.subject.language]


def _next_step(group: _Group) -> str:
    finding, path = group.smallest, _source_path(group)
    if finding.target is None:
        return join_command(["wavec", "check", path, *finding.subject.flags])
    words = [path, "--pipeline", f"{group.stem}.yaml", *finding.target.words()]
    if finding.subject.timeout != DEFAULT_TIMEOUT:
        words += ["--timeout", str(finding.subject.timeout)]
    return join_command(["wavec", "reduce", *words, *finding.subject.flags])
