/* libdwarf's headers, and what differs between its dated releases and those from 0.3 on. */
#ifndef READ_DWARF_LIBDWARF_API_H
#define READ_DWARF_LIBDWARF_API_H

#include <dwarf.h>
#include <libdwarf.h>

#ifdef DW_LIBDWARF_VERSION_MAJOR
#define LIBDWARF_IS_DATED 0
typedef Dwarf_Unsigned section_index;
typedef Dwarf_Small byte_order;
#define LITTLE_END DW_END_little
#else
#define LIBDWARF_IS_DATED 1
typedef Dwarf_Half section_index;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Obj_Access_Section Dwarf_Obj_Access_Section_a;
typedef Dwarf_Obj_Access_Methods Dwarf_Obj_Access_Methods_a;
typedef Dwarf_Obj_Access_Interface Dwarf_Obj_Access_Interface_a;
#define LITTLE_END DW_OBJECT_LSB
#define dwarf_object_finish(debug) dwarf_object_finish(debug, NULL)
#define dwarf_dealloc_ranges dwarf_ranges_dealloc
#define dwarf_dealloc_loc_head_c dwarf_loc_head_c_dealloc
#endif

#endif
