"""Opening the file that `--pipeline` names."""

from __future__ import annotations

from wavec.driver.compilation import print_warning
from wavec.driver.streams import read_source
from wavec.run.pipeline.model import Pipeline
from wavec.run.pipeline.reading import read_pipeline


def open_pipeline(path: str) -> Pipeline:
    pipeline = read_pipeline(read_source(path))
    for warning in pipeline.warnings:
        print_warning(warning)
    return pipeline
