"""Pipeline files: the YAML with which LLVM's offload-test-suite describes a dispatch."""
