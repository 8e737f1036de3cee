"""The outside tools that judge wavec. Tests get them through the fixtures in conftest.py."""
