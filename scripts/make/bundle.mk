# The tests and examples as one folder, for a GPU node that has no compiler.

BUNDLE ?= build/gpu-bundle

.PHONY: gpu-bundle gpu-bundle-check

gpu-bundle: test-programs ## Pack the tests for a GPU node into build/gpu-bundle and its .tar.xz
	@scripts/need-packages xz-utils
	scripts/make-gpu-bundle $(BUILD)/stage $(BUNDLE) $(FC)

# Unpacks the archive elsewhere and runs some tests that need no GPU.
gpu-bundle-check: gpu-bundle
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && tar -xf $(BUNDLE).tar.xz -C "$$folder" && \
	    "$$folder"/*/run --on emulated --jobs $(JOBS) --only '^(heat|poisson|ranks|shared_libraries)\.'
