# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
CYTHON := $(wildcard src/sdgensim/*/*.pyx src/sdgensim/*/*.pxd)
NATIVE := setup.py pyproject.toml $(CYTHON) $(wildcard src/sdgensim/_kernels/c/*)
FOR_TESTS := $(VENV)/.installed $(VENV)/.installed-test
FOR_DEV := $(VENV)/.installed $(VENV)/.installed-dev

.PHONY: demo test test-slow lint asan docs check-readme check-packages check-pythons check-arm64 check-macos wheels clean

demo: $(VENV)/.installed
	@mkdir -p build
	@echo "The text is about a hundred Wikipedia articles that ship with gensim (by its contributors, CC BY-SA 3.0)."
	@$(BIN)/python docs/wikipedia_sample.py build/demo.txt
	@$(BIN)/sdgensim train build/demo.txt --raw --sg --workers 1 -o build/demo.model
	@echo
	@$(BIN)/sdgensim export build/demo.model -o build/demo.safetensors --bits 4
	@echo
	@$(BIN)/sdgensim senses build/demo.model build/demo.txt --raw --examples -o build/demo-senses.safetensors
	@echo
	@for word in football einstein acid; do $(BIN)/sdgensim explain build/demo.model $$word --topn 5 || exit; done
	@$(BIN)/sdgensim explain build/demo.model apollo --topn 5 --senses build/demo-senses.safetensors
	@echo
	@echo "To train on your own text:"
	@echo "  $(VENV)/bin/sdgensim train your-text.txt --raw --sg -o your.model"

test: $(FOR_TESTS)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist worksteal -m "not slow"

test-slow: $(FOR_TESTS) $(VENV)/.installed-peers
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist worksteal -m slow

lint: $(FOR_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON)
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/mypy docs/typed_program.py
	$(BIN)/stubtest --mypy-config-file pyproject.toml --allowlist tests/project/stubtest-allowlist.txt \
		$(subst /,.,$(patsubst src/%.pyx,%,$(filter %.pyx,$(CYTHON))))

# Many threads with fast growth, every kernel, and the fuzzed corpus reader. Needs GCC on Linux.
asan: $(FOR_DEV)
	rm -rf build/asan
	CFLAGS="-fsanitize=address -fno-omit-frame-pointer" $(BIN)/python setup.py --quiet \
		build --build-base build/asan --build-lib build/asan/lib --parallel 2
	cd build/asan/lib && PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(BIN)/python -m pytest --capture=sys --exhaustive $(addprefix $(CURDIR)/tests/,_kernels _store _text _train/test_threads.py _train/test_merging.py _formats/test_tensors.py)

docs: $(FOR_DEV)
	$(BIN)/sphinx-build --fail-on-warning --quiet docs build/docs

check-readme check-packages check-pythons check-arm64 check-macos wheels: $(FOR_DEV)
	.ci/$@ $(BIN)/python

clean:
	rm -rf build dist src/sdgensim/*/*.so $(VENV)/.installed*

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# pip finds sdgensim installed, so it adds the extra's packages and builds nothing again.
$(VENV)/.installed-%: pyproject.toml | $(VENV)/.installed
	$(BIN)/python -m pip install --quiet "sdgensim[$*]"
	@touch $@
