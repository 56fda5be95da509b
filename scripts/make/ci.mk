# What continuous integration runs. Other files add their own targets to `ci`.

.PHONY: ci

ci: lint test demo gpu-bundle-check ## Run everything that CI runs
