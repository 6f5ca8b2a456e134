# Gives a GNU Makefile the target `symbols`. Set the images, and then include this file:
#
#     MAP2DWARF_IMAGES = bin/app.exe bin/plugin.dll
#     MAP2DWARF_FLAGS = --source-dir src
#     include map2dwarf.mk
#
# IMAGE.symbols records each conversion. A step that needs the converted image, such as signing,
# depends on that file. $(MAP2DWARF_STAMPS) lists all the files made here, for a clean target.

MAP2DWARF ?= map2dwarf
MAP2DWARF_FLAGS ?=

ifeq ($(strip $(MAP2DWARF_IMAGES)),)
$(error Set MAP2DWARF_IMAGES before including map2dwarf.mk)
endif

map2dwarf_goal := $(.DEFAULT_GOAL)
map2dwarf_flags := $(firstword $(MAP2DWARF_IMAGES)).symbols-flags
MAP2DWARF_STAMPS := $(MAP2DWARF_IMAGES:=.symbols) $(map2dwarf_flags)

.PHONY: symbols map2dwarf-flags-changed
symbols: $(MAP2DWARF_IMAGES:=.symbols)

# echo makes the stamp, since cmd.exe has no touch.
$(MAP2DWARF_IMAGES:=.symbols): %.symbols: % $(map2dwarf_flags)
	$(MAP2DWARF) $(MAP2DWARF_FLAGS) $<
	@echo converted> $@

# A link makes the debug source along with the image, so only one that exists can be newer.
$(foreach image,$(MAP2DWARF_IMAGES),$(eval $(image).symbols: \
	$(wildcard $(addprefix $(basename $(image)),.map .MAP .tds .jdbg))))

# This file remembers the flags. The first image makes its folder, except under `make -n`.
$(map2dwarf_flags): | $(firstword $(MAP2DWARF_IMAGES))
	$(if $(realpath $(@D)),$(file >$@,$(MAP2DWARF_FLAGS)))
ifneq ($(strip $(file <$(map2dwarf_flags))),$(strip $(MAP2DWARF_FLAGS)))
$(map2dwarf_flags): map2dwarf-flags-changed
endif

.DEFAULT_GOAL := $(map2dwarf_goal)
