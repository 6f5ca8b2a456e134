# `make` builds build/map2dwarf. `./configure` is optional: it only writes config.mk.
-include config.mk

VERSION := $(shell sed -n 's/^\#define M2D_VERSION "\(.*\)"/\1/p' include/map2dwarf.h)

BUILD ?= build
PLATFORM ?= posix
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy

LIBS ?= -lsupc++ -lZydis -lelf -lz -lmd -lxxhash

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wundef -Wvla -Wcast-qual -Wwrite-strings $(if $(WERROR),-Werror)
PROJECT_FLAGS = -std=c11 -pthread -Iinclude -Isrc -D_FILE_OFFSET_BITS=64
COMPILE = $(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE)
LINK = $(CC) -pthread $(CFLAGS) $(SANITIZE) $(LDFLAGS)

OTHER_PLATFORM = $(filter-out $(PLATFORM),posix windows)
SOURCES := $(sort $(filter-out %$(OTHER_PLATFORM).c,$(wildcard src/*/*.c src/*/*/*.c)))
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter src/cli/%,$(SOURCES)))
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/cli/%,$(SOURCES)))
PROGRAM = $(BUILD)/map2dwarf$(EXE)
LIBRARY = $(BUILD)/libmap2dwarf.a

.PHONY: all clean deps deps-windows demo
.DELETE_ON_ERROR:

all: $(PROGRAM) $(LIBRARY)

$(PROGRAM): $(CLI_OBJECTS) $(LIBRARY_OBJECTS) $(RESOURCES)
	$(LINK) -o $@ $^ $(LIBS)

# The library is one object in which only m2d_* is global, so its other names meet none of a user's.
$(LIBRARY): $(LIBRARY_OBJECTS)
	$(CC) -r -nostdlib -o $(BUILD)/libmap2dwarf.o $^
	$(OBJCOPY) --wildcard --keep-global-symbol='m2d_*' $(BUILD)/libmap2dwarf.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/libmap2dwarf.o

# In `make -j deps check`, nothing may start before the packages are there.
AFTER_DEPS = $(filter deps deps-windows,$(MAKECMDGOALS))

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

-include $(CLI_OBJECTS:.o=.d) $(LIBRARY_OBJECTS:.o=.d)

deps:
	scripts/install-packages.sh build test

deps-windows: $(filter deps,$(MAKECMDGOALS))
	scripts/install-packages.sh build windows

demo: $(PROGRAM)
	@PYTHON=$(PYTHON) scripts/demo.sh $(PROGRAM) $(BUILD)/demo

clean:
	rm -rf $(BUILD)

include packaging/packaging.mk tests/tests.mk
