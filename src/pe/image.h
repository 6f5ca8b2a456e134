/* The headers of a PE image, read and checked against the size of its file. */
#ifndef PE_IMAGE_H
#define PE_IMAGE_H

#include "io/file_digest.h"
#include "model/layout.h"
#include "pe/format.h"

#define TD32_PASCAL_SIGNATURE "FB09"
#define TD32_CXX_SIGNATURE "FB0A"

enum { MAX_DEBUG_ENTRIES = 32, MAX_PDB_PATH = 4096 };

struct pe_directory {
    uint32_t rva, size;
};

/* A plain value, valid for as long as its view is. */
struct pe_image {
    struct view file;
    struct layout layout;
    uint32_t pe_at, directories_at, table_at; /* file offsets */
    uint16_t characteristics, dll_characteristics;
    uint32_t timestamp, entry, checksum;
    uint32_t section_align, file_align, image_size, headers_size;
    uint32_t directory_count;
    struct pe_directory directories[DIRECTORY_COUNT];
    uint32_t symbols_at, symbol_count, strings_size; /* all 0 without a sound COFF table */
    uint32_t debug_at, debug_count;
    uint8_t debug_entries[MAX_DEBUG_ENTRIES][DEBUG_ENTRY_SIZE];
};

/* What a CodeView record holds: the id of the build, and the name of its PDB. */
struct build_id {
    struct digest guid;
    uint32_t age;
    char pdb_path[MAX_PDB_PATH];
};

/* A GUID's first three numbers are stored with their low bytes first. */
struct digest guid_as_printed(struct digest guid);
/* The GUID and the age as symbol servers write them. */
enum { BUILD_ID_TEXT_SIZE = 2 * DIGEST_SIZE + 8 + 1 };
void build_id_text(struct digest guid, uint32_t age, char text[BUILD_ID_TEXT_SIZE]);

static inline bool is_td32(const struct view *data)
{
    return view_starts(data, TD32_PASCAL_SIGNATURE) || view_starts(data, TD32_CXX_SIGNATURE);
}

/* Free Pascal stamps every image with 0, and Delphi 2 to 7 with one day in 1992. */
static inline bool is_meaningful_timestamp(uint32_t timestamp)
{
    return timestamp && timestamp != 0x2A425E19;
}

/* Whether the file starts as a PE image does. */
bool pe_recognise(const struct view *file);

bool pe_open(struct pe_image *image, const struct view *file, m2d_report *report);
/* The first step of pe_open, which needs only the headers to be there. */
bool pe_read_headers(struct pe_image *image, const struct view *file, m2d_report *report);

struct section pe_parse_section(const uint8_t header[SECTION_HEADER_SIZE]);
/* Leaves a name alone that is too long for the header. */
void pe_store_section(uint8_t header[SECTION_HEADER_SIZE], const struct section *section);
/* Makes a section's header that of one which has no bytes in the file. */
void pe_hollow_section(uint8_t header[SECTION_HEADER_SIZE], const struct section *section);

/* Where a section name of the form /123 lies in the string table; 0 for any other name. */
uint32_t pe_long_name_offset(const char *name);

static inline uint32_t pe_table_end(const struct pe_image *image)
{
    return image->table_at + SECTION_HEADER_SIZE * (uint32_t)image->layout.count;
}

static inline uint64_t pe_strings_at(const struct pe_image *image)
{
    return image->symbols_at + (uint64_t)SYMBOL_SIZE * image->symbol_count;
}

/* The bytes of a section that the file holds, without padding. */
struct view pe_section_view(const struct pe_image *image, const struct section *section);
/* The file's bytes from an RVA to the end of their section: empty if it has none there. */
struct view pe_view_at(const struct pe_image *image, uint32_t rva);

/* The data of the first debug directory entry of that type: empty if there is none. */
struct view pe_debug_data(const struct pe_image *image, uint32_t type);
#define JCL_SECTION "JCLDEBUG"

/* Whether a section of that name holds DWARF or stabs. */
static inline bool is_debug_section(const char *name)
{
    return text_starts(text_of(name), ".debug_") || text_starts(text_of(name), ".stab");
}

bool pe_has_td32(const struct pe_image *image);
bool pe_has_dwarf(const struct pe_image *image);
/* gdb also finds stabs under the second name, and Wine's dbghelp, which crashes on Free Pascal's,
 * does not. NULL if there are none. */
#define STABS_SECTION ".stab"
#define STABS_SECTION_FOR_GDB ".stab1"
const struct section *pe_stabs(const struct pe_image *image);
/* Whether it is no program, but the headers of one with its DWARF. */
bool pe_is_debug_file(const struct pe_image *image);
/* Whether the second has the first's base, entry point and sections of code, whatever is in
 * them. */
bool pe_have_same_outline(const struct pe_image *image, const struct pe_image *other);

/* False if the image has no RSDS record. */
bool pe_read_build_id(const struct pe_image *image, struct build_id *id);
/* The same for a path. False too if it holds no sound image. */
bool read_build_id_of(const char *path, struct build_id *id);

#endif
