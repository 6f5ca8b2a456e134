# The tests and linters. docs/development.md says what each target needs.

UNIT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
PYTEST = PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m pytest

.PHONY: check check-unit check-cli check-wine check-windows check-packaging check-sanitized lint format

check: check-unit check-cli

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) -o $@ $^ $$($(PKG_CONFIG) --libs check) $(LIBS)

-include $(UNIT_OBJECTS:.o=.d)

check-unit: $(BUILD)/unit-tests
	$<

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

C_FILES = $(shell find include packaging src tests -name '*.[ch]')
WINDOWS_C_FILES = $(filter %windows.c tests/programs/%.c,$(C_FILES))
TIDY = xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(PROJECT_FLAGS)

lint:
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter-out $(WINDOWS_C_FILES),$(filter %.c,$(C_FILES))) | $(TIDY) $(LIBDWARF_CFLAGS)
	printf '%s\n' $(WINDOWS_C_FILES) | $(TIDY) --target=x86_64-w64-mingw32
	shellcheck .ci/run scripts/*.sh packaging/*.bash
	$(PYTHON) -m flake8 --max-line-length 100 tests

format:
	clang-format -i $(C_FILES)
