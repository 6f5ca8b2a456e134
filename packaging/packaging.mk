# The Windows build, installation, and release archives.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MINGW ?= x86_64-w64-mingw32
XXHASH_HEADER ?= /usr/include/xxhash.h

WINDOWS = $(BUILD)/windows
WINDOWS_PROGRAM = $(WINDOWS)/map2dwarf.exe
RELEASE = map2dwarf-$(VERSION)

.PHONY: windows install dist dist-windows

# xxHash is one portable header. The cross compiler gets it without the rest of the host's headers.
$(WINDOWS)/include/xxhash.h: | $(AFTER_DEPS)
	install -D -m 644 $(XXHASH_HEADER) $@

# Debian has no Zydis for MinGW, so it is built here.
$(WINDOWS)/zydis/libzydis.a: scripts/build-windows-zydis.sh | $(AFTER_DEPS)
	$< $(WINDOWS)/zydis $(MINGW)

windows: $(WINDOWS)/include/xxhash.h $(WINDOWS)/zydis/libzydis.a
	$(MAKE) $(WINDOWS_PROGRAM) BUILD=$(WINDOWS) PLATFORM=windows EXE=.exe CC=$(MINGW)-gcc CFLAGS=-O2 \
		CPPFLAGS='-isystem $(WINDOWS)/include -isystem $(WINDOWS)/zydis/include -D_WIN32_WINNT=0x0601 \
			-DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD' \
		LDFLAGS='-static -municode -s -Wl,--no-insert-timestamp' RESOURCES=$(WINDOWS)/resources.o \
		LIBS='$(WINDOWS)/zydis/libzydis.a -lsupc++ -lz -lcrypt32'

COMMA = ,
$(BUILD)/resources.o: packaging/windows/map2dwarf.rc packaging/windows/map2dwarf.manifest include/map2dwarf.h
	$(MINGW)-windres -DNUMBERS=$(subst .,$(COMMA),$(VERSION)) -DDOTTED=$(VERSION) -Ipackaging/windows $< $@

# make looks for included files in INCLUDEDIR, so map2dwarf.mk goes there too.
install: all
	printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))' \
		'includedir=$(patsubst $(PREFIX)/%,$${prefix}/%,$(INCLUDEDIR))' '' 'Name: map2dwarf' \
		'Description: Debug information for Delphi, C++Builder and Free Pascal programs' \
		'Version: $(VERSION)' 'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lmap2dwarf $(LIBS) -pthread' \
		>$(BUILD)/map2dwarf.pc
	install -D -m 755 $(PROGRAM) '$(DESTDIR)$(BINDIR)/map2dwarf'
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(LIBRARY)
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)/pkgconfig' $(BUILD)/map2dwarf.pc
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' include/map2dwarf.h packaging/map2dwarf.mk
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/man/man1' packaging/map2dwarf.1
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/map2dwarf'
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/map2dwarf' $(RECIPES) packaging/example.c

RECIPES = packaging/map2dwarf.mk packaging/map2dwarf.targets
DOCUMENTS = README.md CHANGELOG.md LICENSE docs
DISTRIBUTED = $(DOCUMENTS) Makefile configure.ac fixtures include packaging scripts src tests \
	.ci .clang-format .clang-tidy .gitattributes .gitignore

dist:
	mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(RELEASE).tar.gz --sort=name --owner=0 --group=0 --exclude=__pycache__ \
		--transform='s,^,$(RELEASE)/,' $(DISTRIBUTED)

# The notices are those of the libraries that were linked in, as their packages give them.
NOTICES = libzydis-dev libzycore-dev libz-mingw-w64-dev libxxhash-dev mingw-w64-common gcc-mingw-w64-base

dist-windows: windows
	rm -rf $(BUILD)/$(RELEASE)-windows $(BUILD)/$(RELEASE)-windows.zip
	mkdir -p $(BUILD)/$(RELEASE)-windows/notices
	cp -r $(WINDOWS_PROGRAM) $(RECIPES) $(DOCUMENTS) $(BUILD)/$(RELEASE)-windows
	cp packaging/windows/NOTICES.md $(BUILD)/$(RELEASE)-windows
	for package in $(NOTICES); do \
		cp /usr/share/doc/$$package/copyright $(BUILD)/$(RELEASE)-windows/notices/$$package.txt || exit; \
	done
	cd $(BUILD) && zip -qr $(RELEASE)-windows.zip $(RELEASE)-windows
