# Optional: `make` works without it. It checks the libraries, and writes config.mk.
AC_INIT([map2dwarf], m4_esyscmd_s([sed -n 's/^#define M2D_VERSION "\(.*\)"/\1/p' include/map2dwarf.h]))
AC_CONFIG_SRCDIR([include/map2dwarf.h])
AC_PROG_CC

AC_DEFUN([M2D_MISSING], [AC_MSG_ERROR([$1 is missing. On Debian, run: make deps])])
AC_CHECK_HEADER([xxhash.h], [], [M2D_MISSING([xxHash])])
AC_CHECK_LIB([md], [MD5Init], [], [M2D_MISSING([libmd])])
AC_CHECK_LIB([xxhash], [XXH3_128bits], [], [M2D_MISSING([xxHash])])
AC_CHECK_LIB([z], [crc32], [], [M2D_MISSING([zlib])])
AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [], [M2D_MISSING([Zydis 4])])
AC_CHECK_LIB([supc++], [__gcclibcxx_demangle_callback], [], [M2D_MISSING([libsupc++])])
AC_CHECK_LIB([elf], [elf_begin], [], [M2D_MISSING([libelf])])

AC_CONFIG_COMMANDS([config.mk], [printf '%s\n' "$settings" >config.mk], [settings='CC = $CC
CPPFLAGS = $CPPFLAGS
CFLAGS = $CFLAGS
LDFLAGS = $LDFLAGS
PREFIX = $prefix'])
AC_OUTPUT
