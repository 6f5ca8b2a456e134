# The tests and linters. docs/development.md says what each target needs.

UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
PYTEST = PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m pytest

.PHONY: check check-unit check-cli check-wine check-windows check-packaging check-sanitized check-threads \
	bench lint format

check: check-unit check-cli

# The tests read our DWARF through libdwarf. Debian 12's has no pkg-config file.
LIBDWARF_CFLAGS ?= $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libdwarf 2>/dev/null || echo -I/usr/include/libdwarf))
LIBDWARF_LIBS ?= $(shell $(PKG_CONFIG) --libs libdwarf 2>/dev/null || echo -ldwarf)

$(UNIT_OBJECTS): PROJECT_FLAGS += $(LIBDWARF_CFLAGS)

FALLIBLE = malloc calloc realloc os_create os_read os_write os_sync os_publish os_rename

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) $(FALLIBLE:%=-Wl,--wrap=%) -o $@ $^ $$($(PKG_CONFIG) --libs check) $(LIBDWARF_LIBS) $(LIBS)

-include $(UNIT_OBJECTS:.o=.d)

# Small inputs for every reader. The sweep of failing calls reads them, and the fuzzers start from them.
$(BUILD)/seeds/ready: tests/fuzz/seeds.py $(PROGRAM)
	rm -rf $(@D)
	MAP2DWARF="'$(abspath $(PROGRAM))'" PYTHONPATH=tests $(PYTHON) -B $< $(@D) && touch $@

check-unit: $(BUILD)/unit-tests $(BUILD)/seeds/ready
	SEEDS=$(BUILD)/seeds $<

check-cli: $(PROGRAM)
	MAP2DWARF="'$(abspath $(PROGRAM))'" $(PYTEST) tests/cli -m 'not wine and not packaging'

$(BUILD)/fpc/ready: scripts/build-pascal-compilers.sh
	$< $(@D) && touch $@

# Real programs are built, converted and run under Wine, and Wine's dbghelp reads them.
check-wine: $(PROGRAM) $(BUILD)/fpc/ready
	MAP2DWARF="'$(abspath $(PROGRAM))'" scripts/with-wine.sh env $(PYTEST) tests/cli -m wine

# The command-line tests, on the Windows program.
check-windows: windows $(PROGRAM) $(BUILD)/fpc/ready
	MAP2DWARF="wine '$(abspath $(WINDOWS_PROGRAM))'" scripts/with-wine.sh env $(PYTEST) tests/cli -m 'not packaging'

check-packaging: all windows
	$(PYTEST) tests/cli -m packaging

SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# A sanitizer's own exit status must not pass for a refusal.
check-sanitized:
	ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		$(MAKE) check BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g' SANITIZE='$(SANITIZERS)'

# ThreadSanitizer needs the addresses that the kernel gives when it does not randomise them.
check-threads:
	TSAN_OPTIONS='exitcode=99 halt_on_error=1' setarch -R \
		$(MAKE) check BUILD=$(BUILD)/threads CFLAGS='-O1 -g' SANITIZE=-fsanitize=thread

# `make -j fuzz` runs all parsers at once. A finding lands in $(FUZZ), named after its parser.
FUZZ = $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZ_LIMIT ?= -max_total_time=$(FUZZ_SECONDS)
FUZZ_CC ?= $(lastword $(sort $(wildcard /usr/bin/clang /usr/bin/clang-[0-9]*)))
FUZZ_RUNS = $(addprefix fuzz-,map pe undo pdb jcl td32 dwarf stabs frames text)

.PHONY: fuzz fuzz-ready $(FUZZ_RUNS)

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/fuzz.o $(LIBRARY_OBJECTS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz-ready: $(BUILD)/seeds/ready
	$(MAKE) $(FUZZ)/fuzzer BUILD=$(FUZZ) CC=$(FUZZ_CC) CFLAGS='-O1 -g' \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link'

$(FUZZ_RUNS): fuzz-%: fuzz-ready
	mkdir -p $(FUZZ)/corpus/$*
	$(FUZZ)/fuzzer $(FUZZ)/corpus/$* $(BUILD)/seeds/$* $(FUZZ_LIMIT) -timeout=10 -rss_limit_mb=1024 \
		-artifact_prefix=$(FUZZ)/$*- 2>$(FUZZ)/$*.log || { tail -40 $(FUZZ)/$*.log; exit 1; }

fuzz: $(FUZZ_RUNS)

$(BUILD)/bench/library: $(BUILD)/tests/bench/library.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

bench: all windows $(BUILD)/bench/library
	MAP2DWARF="'$(abspath $(PROGRAM))'" PYTHONPATH=tests scripts/with-wine.sh \
		$(PYTHON) -B tests/bench/bench.py $(BUILD) $(BENCH_FLAGS)

C_FILES = $(shell find include packaging src tests -name '*.[ch]')
WINDOWS_C_FILES = $(filter %windows.c tests/programs/%.c,$(C_FILES))
TIDY = xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(PROJECT_FLAGS)

lint:
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter-out $(WINDOWS_C_FILES),$(filter %.c,$(C_FILES))) | $(TIDY) $(LIBDWARF_CFLAGS)
	printf '%s\n' $(filter src/%,$(WINDOWS_C_FILES)) | $(TIDY) --target=x86_64-w64-mingw32
	printf '%s\n' $(filter tests/%,$(WINDOWS_C_FILES)) | $(TIDY) --target=i686-w64-mingw32
	shellcheck .ci/run scripts/*.sh packaging/*.bash
	$(PYTHON) -m flake8 --max-line-length 100 tests

format:
	clang-format -i $(C_FILES)
