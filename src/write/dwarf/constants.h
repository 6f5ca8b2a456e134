/* The numbers of DWARF 3 that the writer uses. */
#ifndef WRITE_DWARF_CONSTANTS_H
#define WRITE_DWARF_CONSTANTS_H

enum { DWARF_VERSION = 3, ARANGES_VERSION = 2 };

enum {
    TAG_COMPILE_UNIT = 0x11,
    TAG_SUBPROGRAM = 0x2E,
    TAG_VARIABLE = 0x34,
};

enum {
    AT_LOCATION = 0x02,
    AT_NAME = 0x03,
    AT_STMT_LIST = 0x10,
    AT_LOW_PC = 0x11,
    AT_HIGH_PC = 0x12,
    AT_LANGUAGE = 0x13,
    AT_COMP_DIR = 0x1B,
    AT_PRODUCER = 0x25,
    AT_EXTERNAL = 0x3F,
    AT_LINKAGE_NAME = 0x2007,
};

enum {
    FORM_ADDR = 0x01,
    FORM_DATA4 = 0x06,
    FORM_STRING = 0x08,
    FORM_BLOCK1 = 0x0A,
    FORM_DATA1 = 0x0B,
    FORM_FLAG = 0x0C,
};

enum { LANG_CXX = 0x04, LANG_PASCAL83 = 0x09 };

enum { OP_ADDR = 0x03 };

enum {
    LNS_EXTENDED,
    LNS_COPY,
    LNS_ADVANCE_PC,
    LNS_ADVANCE_LINE,
    LNS_SET_FILE,
    LNS_CONST_ADD_PC = 8
};
enum { LNE_END_SEQUENCE = 1, LNE_SET_ADDRESS };

#endif
