# Formatting and static checks. C, C++ and Fortran are checked as they compile, by -Werror.

LINT_ENV := build/lint-env
SOURCES = git ls-files --cached --others --exclude-standard
# $(call scripts,EXTENSION,INTERPRETER) lists the files that have either.
scripts = $(sort $(shell $(SOURCES) '*.$(1)') \
    $(shell $(SOURCES) | xargs awk 'FNR == 1 && /^.!.*$(2)/ { print FILENAME } { nextfile }'))

.PHONY: lint lint-rust lint-shell lint-python

lint: lint-rust lint-shell lint-python ## Check formatting and run the linters

lint-rust: rust
	cargo fmt --all --check
	cargo clippy --all-targets --all-features --jobs $(JOBS) -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --lib --no-deps --all-features --document-private-items --jobs $(JOBS)

lint-shell:
	@scripts/need-packages git shellcheck
	shellcheck --external-sources $(call scripts,sh,sh$$)

lint-python: $(LINT_ENV)/bin/mypy
	$(LINT_ENV)/bin/ruff format --check $(call scripts,py,python)
	$(LINT_ENV)/bin/ruff check $(call scripts,py,python)
	$(LINT_ENV)/bin/mypy --strict --scripts-are-modules --cache-dir build/mypy $(call scripts,py,python)

$(LINT_ENV)/bin/mypy: scripts/make/lint.mk
	@scripts/need-packages git python3-venv
	python3 -m venv $(LINT_ENV)
	$(LINT_ENV)/bin/pip install --quiet --disable-pip-version-check ruff==0.14.0 mypy==1.18.2
	@touch $@
