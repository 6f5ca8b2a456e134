/* Numbers of the PDB format, which its writer and its reader share. */
#ifndef FORMATS_PDB_H
#define FORMATS_PDB_H

/* With its own NUL this has the 32 bytes of the signature. */
#define MSF_SIGNATURE "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0"

/* The named stream by which a PDB is known to be map2dwarf's. It holds the image's base. */
#define PDB_OWN_STREAM "/map2dwarf"
#define PDB_NAMES_STREAM "/names"

enum { MSF_DEFAULT_BLOCK = 4096, MSF_SMALLEST_BLOCK = 512, MSF_LARGEST_BLOCK = 32768 };

enum {
    STREAM_OLD_DIRECTORY,
    STREAM_INFO,
    STREAM_TYPES,
    STREAM_DBI,
    STREAM_IDS,
    NO_STREAM = 0xFFFF
};

/* The streams that the DBI stream's last part lists. */
enum {
    EXTRA_OMAP_FROM_SOURCE = 4,
    EXTRA_SECTION_HEADERS = 5,
    EXTRA_FRAMES = 9,
    EXTRA_STREAM_COUNT = 11
};

#define CONTRIBUTIONS_V60 0xF12EBA2DU
#define CONTRIBUTIONS_V2 0xF13151E4U
#define STRING_TABLE_SIGNATURE 0xEFFEEFFEU

enum { MODULE_SIGNATURE_C13 = 4 };

enum {
    S_END = 0x0006,
    S_OBJNAME = 0x1101,
    S_THUNK32 = 0x1102,
    S_BLOCK32 = 0x1103,
    S_LDATA32 = 0x110C,
    S_GDATA32 = 0x110D,
    S_PUB32 = 0x110E,
    S_LPROC32 = 0x110F,
    S_GPROC32 = 0x1110,
    S_PROCREF = 0x1125,
    S_SECTION = 0x1136,
    S_COMPILE3 = 0x113C,
    S_LOCAL = 0x113E,
    S_DEFRANGE_REGISTER = 0x1141,
    S_DEFRANGE_REGISTER_REL = 0x1145,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID = 0x1147,
    S_INLINESITE = 0x114D,
    S_INLINESITE_END = 0x114E,
};

enum {
    FIRST_TYPE_RECORD = 0x1000,
    TYPES_HEADER_SIZE = 56,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID = 0x1602
};

/* The steps by which an inlined call's record gives its code and its lines. */
enum {
    SITE_END,
    SITE_SET_OFFSET,
    SITE_SET_BASE,
    SITE_ADVANCE, /* and start a row there */
    SITE_END_ROW, /* after so many bytes, and go on from its end */
    SITE_SET_FILE,
    SITE_ADD_TO_LINE,
    SITE_ADVANCE_AND_ADD_TO_LINE = 11,
    SITE_ADVANCE_WITH_LENGTH,
};

enum { PUBLIC_IS_FUNCTION = 2 };

enum { FRAME_RECORD_SIZE = 32, FRAME_FLAGS_AT = 28, IS_FUNCTION_START = 4 };

enum { SUBSECTION_LINES = 0xF2, SUBSECTION_CHECKSUMS = 0xF4, SUBSECTION_INLINEES = 0xF6 };

enum { CHECKSUM_NONE, CHECKSUM_MD5 };

enum { LINE_NUMBER_MASK = 0xFFFFFF, LINE_HIDDEN = 0xFEEFEE, LINE_ALWAYS_STEP = 0xF00F00 };
#define LINE_IS_STATEMENT 0x80000000U

#endif
