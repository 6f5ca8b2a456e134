#include "pe/image.h"

#include <stdio.h>

#define DAMAGED(report, image, cause, ...)                                                         \
    FAIL(report, (image)->file.path, "the image is damaged: " cause "\nBuild or copy it again.",   \
         __VA_ARGS__)

/* 0 if the file is no PE image. */
static uint32_t find_pe_header(const struct view *file)
{
    uint8_t dos[DOS_HEADER_SIZE], signature[4];
    if (!view_peek(file, 0, dos, sizeof dos) || memcmp(dos, "MZ", 2) != 0)
        return 0;
    uint32_t at = load32(dos + DOS_PE_POINTER);
    bool is_pe =
        at < INT32_MAX && view_peek(file, at, signature, 4) && memcmp(signature, "PE\0", 4) == 0;
    return is_pe ? at : 0;
}

bool pe_recognise(const struct view *file)
{
    return find_pe_header(file) != 0;
}

static bool read_section_table(struct pe_image *image, size_t count, m2d_report *report)
{
    uint8_t table[MAX_SECTIONS * SECTION_HEADER_SIZE];
    if (!count || count > MAX_SECTIONS)
        return DAMAGED(report, image, "it has %zu sections, and Windows takes 1 to %d", count,
                       MAX_SECTIONS);
    if (!view_read(&image->file, image->table_at, table, count * SECTION_HEADER_SIZE, report))
        return false;
    image->layout.count = count;
    for (size_t i = 0; i < count; i++)
        image->layout.items[i] = pe_parse_section(table + i * SECTION_HEADER_SIZE);
    size_t sound = layout_sound_count(&image->layout);
    return sound == count ||
           DAMAGED(report, image, "section %zu overlaps another in memory", sound + 1);
}

struct section pe_parse_section(const uint8_t header[SECTION_HEADER_SIZE])
{
    struct section section = {
        .rva = load32(header + SECTION_RVA),
        .size = load32(header + SECTION_VIRTUAL_SIZE),
        .raw_at = load32(header + SECTION_RAW_AT),
        .raw_size = load32(header + SECTION_RAW_SIZE),
        .flags = load32(header + SECTION_FLAGS),
    };
    memcpy(section.name, header, SECTION_SHORT_NAME_SIZE);
    if (!section.size)
        section.size = section.raw_size;
    if (!section.raw_at)
        section.raw_size = 0;
    return section;
}

void pe_store_section(uint8_t header[SECTION_HEADER_SIZE], const struct section *section)
{
    if (strlen(section->name) <= SECTION_SHORT_NAME_SIZE)
        store_bytes(header, section->name, strlen(section->name));
    store(header + SECTION_VIRTUAL_SIZE, section->size, 4);
    store(header + SECTION_RVA, section->rva, 4);
    store(header + SECTION_RAW_SIZE, section->raw_size, 4);
    store(header + SECTION_RAW_AT, section->raw_at, 4);
    store(header + SECTION_FLAGS, section->flags, 4);
}

static bool read_directories(struct pe_image *image, const uint8_t *pe, m2d_report *report)
{
    uint32_t first = image->layout.is64 ? PE_DIRECTORIES_64 : PE_DIRECTORIES_32;
    uint32_t end = PE_OPTIONAL + (uint32_t)load16(pe + PE_OPTIONAL_SIZE);
    image->directory_count = MIN(load32(pe + first - 4), (uint32_t)DIRECTORY_COUNT);
    if (first + DIRECTORY_SIZE * image->directory_count > end)
        return DAMAGED(report, image, "its optional header has only %" PRIu32 " bytes",
                       end - PE_OPTIONAL);
    image->directories_at = image->pe_at + first;
    image->table_at = image->pe_at + end;
    for (size_t i = 0; i < image->directory_count; i++) {
        const uint8_t *entry = pe + first + DIRECTORY_SIZE * i;
        image->directories[i] = (struct pe_directory){load32(entry), load32(entry + 4)};
    }
    return true;
}

bool pe_read_headers(struct pe_image *image, const struct view *file, m2d_report *report)
{
    uint8_t pe[PE_DIRECTORIES_64 + DIRECTORY_SIZE * DIRECTORY_COUNT];
    *image = (struct pe_image){.file = *file, .pe_at = find_pe_header(file)};
    if (!image->pe_at)
        return FAIL(report, file->path,
                    "this is not a PE image: it has no MZ and PE signatures\n"
                    "Name a Windows .exe, .dll or .bpl.");
    if (!view_read(file, image->pe_at, pe, sizeof pe, report))
        return false;
    uint16_t magic = load16(pe + PE_OPTIONAL);
    if (magic != PE_MAGIC_32 && magic != PE_MAGIC_64)
        return DAMAGED(report, image, "its optional header is of the unknown kind %#x", magic);
    image->layout.is64 = magic == PE_MAGIC_64;
    image->layout.base = image->layout.is64 ? load64(pe + PE_BASE_64) : load32(pe + PE_BASE_32);
    image->layout.machine = load16(pe + PE_MACHINE);
    image->characteristics = load16(pe + PE_CHARACTERISTICS);
    image->dll_characteristics = load16(pe + PE_DLL_CHARACTERISTICS);
    image->timestamp = load32(pe + PE_TIMESTAMP);
    image->symbols_at = load32(pe + PE_SYMBOLS_AT);
    image->symbol_count = load32(pe + PE_SYMBOL_COUNT);
    image->entry = load32(pe + PE_ENTRY);
    image->checksum = load32(pe + PE_CHECKSUM);
    image->section_align = load32(pe + PE_SECTION_ALIGN);
    image->file_align = load32(pe + PE_FILE_ALIGN);
    image->image_size = load32(pe + PE_IMAGE_SIZE);
    image->headers_size = load32(pe + PE_HEADERS_SIZE);
    return read_directories(image, pe, report) &&
           read_section_table(image, load16(pe + PE_SECTION_COUNT), report);
}

/* The loader ignores the COFF table's pointer, so some tools leave rubbish in it. */
static void find_symbol_table(struct pe_image *image)
{
    uint8_t size[4];
    uint64_t strings_at = pe_strings_at(image);
    if (image->symbols_at >= pe_table_end(image) && view_peek(&image->file, strings_at, size, 4) &&
        fits(strings_at, load32(size), image->file.size))
        image->strings_size = MAX(load32(size), 4);
    else
        image->symbols_at = image->symbol_count = 0;
}

uint32_t pe_long_name_offset(const char *name)
{
    uint32_t offset = 0;
    for (size_t i = 1; name[0] == '/' && i < SECTION_SHORT_NAME_SIZE && is_digit(name[i]); i++)
        offset = offset * 10 + (uint32_t)(name[i] - '0');
    return offset;
}

static bool read_long_name(const struct pe_image *image, struct section *section,
                           m2d_report *report)
{
    uint32_t offset = pe_long_name_offset(section->name);
    if (!offset || offset >= image->strings_size)
        return true;
    size_t size = MIN(image->strings_size - offset, (uint32_t)SECTION_NAME_SIZE - 1);
    memset(section->name, 0, SECTION_NAME_SIZE);
    return view_read(&image->file, pe_strings_at(image) + offset, section->name, size, report);
}

/* The file offset of `size` bytes at an RVA, or 0. */
static uint32_t offset_of(const struct pe_image *image, uint32_t rva, uint32_t size)
{
    const struct section *section = section_at(&image->layout, rva);
    if (section)
        return fits(rva - section->rva, size, section->raw_size)
                   ? section->raw_at + (rva - section->rva)
                   : 0;
    return fits(rva, size, MIN(image->headers_size, image->file.size)) ? rva : 0;
}

static bool read_debug_directory(struct pe_image *image, m2d_report *report)
{
    struct pe_directory directory = image->directories[DIRECTORY_DEBUG];
    /* Borland's linkers store the number of entries, not their size. */
    uint32_t count =
        directory.size < DEBUG_ENTRY_SIZE ? directory.size : directory.size / DEBUG_ENTRY_SIZE;
    image->debug_at = offset_of(image, directory.rva, count * DEBUG_ENTRY_SIZE);
    if (!image->debug_at)
        return true;
    if (count > MAX_DEBUG_ENTRIES)
        return DAMAGED(report, image,
                       "its debug directory has %" PRIu32 " entries, and the limit is %d", count,
                       MAX_DEBUG_ENTRIES);
    image->debug_count = count;
    return view_read(&image->file, image->debug_at, image->debug_entries,
                     (size_t)count * DEBUG_ENTRY_SIZE, report);
}

bool pe_open(struct pe_image *image, const struct view *file, m2d_report *report)
{
    if (!pe_read_headers(image, file, report))
        return false;
    if (file->size > UINT32_MAX)
        return FAIL(report, file->path,
                    "the file is over the PE format's limit of 4 GB\n"
                    "Convert the program before anything is appended to it.");
    find_symbol_table(image);
    for (size_t i = 0; i < image->layout.count; i++) {
        struct section *section = &image->layout.items[i];
        if (!read_long_name(image, section, report))
            return false;
        if (section->raw_size && !fits(section->raw_at, section->raw_size, file->size))
            return DAMAGED(report, image, "it is cut short within section %s", section->name);
    }
    return read_debug_directory(image, report);
}

struct view pe_section_view(const struct pe_image *image, const struct section *section)
{
    return view_slice(&image->file, section->raw_at, MIN(section->size, section->raw_size));
}

struct view pe_view_at(const struct pe_image *image, uint32_t rva)
{
    const struct section *section = section_at(&image->layout, rva);
    if (!section)
        return view_empty(&image->file);
    struct view whole = pe_section_view(image, section);
    return view_slice(&whole, rva - section->rva, UINT64_MAX);
}

struct view pe_debug_data(const struct pe_image *image, uint32_t type)
{
    for (size_t i = 0; i < image->debug_count; i++) {
        const uint8_t *entry = image->debug_entries[i];
        if (load32(entry + DEBUG_TYPE) != type)
            continue;
        /* A tool that moves sections may have left the file pointer stale, but not the RVA. */
        uint32_t size = load32(entry + DEBUG_DATA_SIZE);
        uint32_t at = offset_of(image, load32(entry + DEBUG_DATA_RVA), size);
        return view_slice(&image->file, at ? at : load32(entry + DEBUG_DATA_AT), size);
    }
    return view_empty(&image->file);
}

bool pe_has_td32(const struct pe_image *image)
{
    struct view data = pe_debug_data(image, DEBUG_TYPE_BORLAND);
    return is_td32(&data);
}

const struct section *pe_stabs(const struct pe_image *image)
{
    const struct section *section = section_named(&image->layout, STABS_SECTION);
    section = section ? section : section_named(&image->layout, STABS_SECTION_FOR_GDB);
    return section && section->raw_size ? section : NULL;
}

void pe_hollow_section(uint8_t header[SECTION_HEADER_SIZE], const struct section *section)
{
    store(header + SECTION_VIRTUAL_SIZE, section->size, 4);
    memset(header + SECTION_RAW_SIZE, 0, SECTION_FLAGS - SECTION_RAW_SIZE);
    /* binutils takes the size of such a section from memory, and of any other from the file. */
    store(header + SECTION_FLAGS, section->flags | SECTION_UNINITIALISED, 4);
}

bool pe_has_dwarf(const struct pe_image *image)
{
    return section_named(&image->layout, ".debug_info") ||
           section_named(&image->layout, ".zdebug_info");
}

bool pe_is_debug_file(const struct pe_image *image)
{
    for (size_t i = 0; i < image->layout.count; i++)
        if (section_is_code(&image->layout.items[i]) && image->layout.items[i].raw_size)
            return false;
    return pe_has_dwarf(image) || pe_stabs(image);
}

bool pe_have_same_outline(const struct pe_image *image, const struct pe_image *other)
{
    FOR_EACH (const struct section, ours, image->layout) {
        const struct section *theirs = section_at(&other->layout, ours->rva);
        if (section_is_code(ours) &&
            !(theirs && theirs->rva == ours->rva && theirs->size == ours->size))
            return false;
    }
    return image->entry == other->entry && image->layout.base == other->layout.base;
}

struct digest guid_as_printed(struct digest guid)
{
    const uint8_t *at = guid.bytes;
    struct digest printed = guid;
    store(store(store(printed.bytes, __builtin_bswap32(load32(at)), 4),
                __builtin_bswap16(load16(at + 4)), 2),
          __builtin_bswap16(load16(at + 6)), 2);
    return printed;
}

void build_id_text(struct digest guid, uint32_t age, char text[BUILD_ID_TEXT_SIZE])
{
    struct digest printed = guid_as_printed(guid);
    for (size_t i = 0; i < DIGEST_SIZE; i++)
        snprintf(text + 2 * i, 3, "%02X", printed.bytes[i]);
    snprintf(text + 2 * DIGEST_SIZE, BUILD_ID_TEXT_SIZE - 2 * DIGEST_SIZE, "%" PRIX32, age);
}

bool pe_read_build_id(const struct pe_image *image, struct build_id *id)
{
    enum { GUID_AT = 4, AGE_AT = GUID_AT + DIGEST_SIZE, PATH_AT = AGE_AT + 4 };
    uint8_t record[PATH_AT + MAX_PDB_PATH] = {0};
    struct view data = pe_debug_data(image, DEBUG_TYPE_CODEVIEW);
    if (data.size < PATH_AT || !view_starts(&data, "RSDS") ||
        !view_peek(&data, 0, record, (size_t)MIN(data.size, sizeof record - 1)))
        return false;
    memcpy(id->guid.bytes, record + GUID_AT, DIGEST_SIZE);
    id->age = load32(record + AGE_AT);
    memcpy(id->pdb_path, record + PATH_AT, MAX_PDB_PATH);
    return true;
}

bool read_build_id_of(const char *path, struct build_id *id)
{
    struct view file;
    struct pe_image image;
    bool has_id = view_open(&file, path, NULL, NULL) && pe_recognise(&file) &&
                  pe_open(&image, &file, NULL) && !pe_is_debug_file(&image) &&
                  pe_read_build_id(&image, id);
    view_close(&file);
    return has_id;
}
