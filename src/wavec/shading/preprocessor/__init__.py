"""The C preprocessor, which HLSL and GLSL share."""

from wavec.shading.preprocessor.directives import Preprocessed, preprocess
from wavec.shading.preprocessor.rendering import render

__all__ = ["Preprocessed", "preprocess", "render"]
