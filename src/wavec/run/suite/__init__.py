"""The `.test` files of LLVM's offload-test-suite."""
