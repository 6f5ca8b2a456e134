/* The shapes of the entries in .debug_info. abbreviations.c lists the attributes of each. */
#ifndef WRITE_DWARF_ABBREVIATIONS_H
#define WRITE_DWARF_ABBREVIATIONS_H

enum shape {
    SHAPE_END, /* of a list of children */
    SHAPE_UNIT,
    SHAPE_UNIT_IN_FOLDER,
    SHAPE_ROUTINE,
    SHAPE_CXX_ROUTINE,
    SHAPE_GLOBAL,
    SHAPE_COUNT
};

#endif
