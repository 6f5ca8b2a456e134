#include "pe/scrub.h"

#include "pe/debug_link.h"

/* A stretch of the file that is left out. */
struct cut {
    uint32_t start, end;
};

struct scrubbing {
    const struct pe_image *image;
    struct pe_scrubbed *result;
    size_t count;
    struct cut items[MAX_SECTIONS + 2]; /* sorted, once all are known */
};

static bool is_dropped(const struct pe_image *image, const struct section *section)
{
    struct text name = text_of(section->name);
    return is_debug_section(section->name) || text_starts(name, ".zdebug_") ||
           text_is(name, DEBUG_LINK_SECTION) || text_is(name, JCL_SECTION) ||
           (text_is(name, ".debug") && pe_has_td32(image));
}

static void add_cut(struct scrubbing *scrubbing, uint64_t start, uint64_t end)
{
    end = MIN(end, scrubbing->image->file.size);
    if (start < end)
        scrubbing->items[scrubbing->count++] = (struct cut){(uint32_t)start, (uint32_t)end};
}

static bool is_cut(const struct scrubbing *scrubbing, uint64_t start, uint64_t size)
{
    FOR_EACH (const struct cut, cut, *scrubbing)
        if (size && start < cut->end && cut->start < start + size)
            return true;
    return false;
}

/* Where a byte of the old file lies in the new one. */
static uint32_t moved(const struct scrubbing *scrubbing, uint32_t offset)
{
    uint32_t removed = 0;
    FOR_EACH (const struct cut, cut, *scrubbing)
        removed += cut->start < offset ? MIN(cut->end, offset) - cut->start : 0;
    return offset - removed;
}

static bool find_cuts(struct scrubbing *scrubbing)
{
    const struct pe_image *image = scrubbing->image;
    FOR_EACH (const struct section, section, image->layout)
        if (is_dropped(image, section))
            add_cut(scrubbing, section->raw_at,
                    section->raw_at + align_up(section->raw_size, image->file_align));
    if (image->symbols_at)
        add_cut(scrubbing, image->symbols_at, pe_strings_at(image) + image->strings_size);
    /* TD32 may also follow the sections. */
    for (size_t i = 0; pe_has_td32(image) && i < image->debug_count; i++) {
        const uint8_t *entry = image->debug_entries[i];
        uint64_t start = load32(entry + DEBUG_DATA_AT);
        if (load32(entry + DEBUG_TYPE) != DEBUG_TYPE_BORLAND)
            continue;
        if (!section_at(&image->layout, load32(entry + DEBUG_DATA_RVA)))
            add_cut(scrubbing, start, start + load32(entry + DEBUG_DATA_SIZE));
        else if (!is_dropped(image, section_at(&image->layout, load32(entry + DEBUG_DATA_RVA))))
            return false;
        break;
    }
    if (!ARRAY_SORT(*scrubbing))
        return false;
    size_t kept = 0;
    FOR_EACH (const struct cut, cut, *scrubbing) {
        if (kept && cut->start <= scrubbing->items[kept - 1].end)
            scrubbing->items[kept - 1].end = MAX(scrubbing->items[kept - 1].end, cut->end);
        else
            scrubbing->items[kept++] = *cut;
    }
    scrubbing->count = kept;
    return true;
}

/* Whether all that stays is whole, and still aligned. */
static bool spares_the_rest(const struct scrubbing *scrubbing)
{
    const struct pe_image *image = scrubbing->image;
    FOR_EACH (const struct section, section, image->layout)
        if (!is_dropped(image, section) && section->raw_size &&
            (is_cut(scrubbing, section->raw_at, section->raw_size) ||
             (section->raw_at - moved(scrubbing, section->raw_at)) % image->file_align))
            return false;
    for (uint32_t i = 0; i < image->directory_count; i++) {
        const struct section *holder = section_at(&image->layout, image->directories[i].rva);
        if (i != DIRECTORY_DEBUG && i != DIRECTORY_CERTIFICATE && holder &&
            is_dropped(image, holder))
            return false;
    }
    return !is_cut(scrubbing, 0, pe_table_end(image)) && !is_dropped(image, image->layout.items);
}

/* Dropped sections at the end leave the table. Others keep their addresses, and hold zeros. Long
 * names are cut, since the symbol table that held them goes. */
static void rewrite_sections(const struct scrubbing *scrubbing)
{
    const struct pe_image *image = scrubbing->image;
    uint8_t *table = scrubbing->result->headers + image->table_at,
            *pe = scrubbing->result->headers + image->pe_at;
    size_t count = 0;
    for (size_t i = 0; i < image->layout.count; i++) {
        const struct section *section = &image->layout.items[i];
        uint8_t *header = table + SECTION_HEADER_SIZE * i;
        struct text name = text_of(section->name);
        if (is_dropped(image, section)) {
            pe_hollow_section(header, section);
            name = text_of(UNUSED_SECTION);
        } else {
            store(header + SECTION_RAW_AT, moved(scrubbing, load32(header + SECTION_RAW_AT)), 4);
            count = i + 1;
        }
        memset(header, 0, SECTION_SHORT_NAME_SIZE);
        store_bytes(header, name.at, MIN(name.size, (size_t)SECTION_SHORT_NAME_SIZE));
    }
    if (count == image->layout.count)
        return;
    memset(table + SECTION_HEADER_SIZE * count, 0,
           SECTION_HEADER_SIZE * (image->layout.count - count));
    store(pe + PE_SECTION_COUNT, count, 2);
    store(pe + PE_IMAGE_SIZE, image->layout.items[count].rva, 4);
}

/* False if no entry is left. */
static bool rewrite_debug_entries(const struct scrubbing *scrubbing, uint32_t *size)
{
    const struct pe_image *image = scrubbing->image;
    size_t kept = 0;
    for (size_t i = 0; i < image->debug_count; i++) {
        uint32_t data_at = load32(image->debug_entries[i] + DEBUG_DATA_AT);
        if (is_cut(scrubbing, data_at, 1))
            continue;
        uint8_t *entry = scrubbing->result->debug_entries[kept++];
        memcpy(entry, image->debug_entries[i], DEBUG_ENTRY_SIZE);
        store(entry + DEBUG_DATA_AT, moved(scrubbing, data_at), 4);
    }
    *size = (uint32_t)kept * DEBUG_ENTRY_SIZE;
    return kept && !is_cut(scrubbing, image->debug_at, 1);
}

static struct view rewrite(const struct scrubbing *scrubbing)
{
    const struct pe_image *image = scrubbing->image;
    uint8_t *headers = scrubbing->result->headers, *directories = headers + image->directories_at;
    uint8_t *debug = directories + (size_t)DIRECTORY_SIZE * DIRECTORY_DEBUG;
    uint32_t debug_size;
    bool has_entries = rewrite_debug_entries(scrubbing, &debug_size);
    rewrite_sections(scrubbing);
    store(store(headers + image->pe_at + PE_SYMBOLS_AT, 0, 4), 0, 4); /* and their count */
    store(directories + (size_t)DIRECTORY_SIZE * DIRECTORY_CERTIFICATE,
          moved(scrubbing, image->directories[DIRECTORY_CERTIFICATE].rva), 4);
    store(store(debug, has_entries ? load32(debug) : 0, 4), has_entries ? debug_size : 0, 4);

    struct view file = view_empty(&image->file);
    uint64_t from = pe_table_end(image);
    view_append_memory(&file, headers, (size_t)from);
    FOR_EACH (const struct cut, cut, *scrubbing) {
        view_append(&file, &image->file, from, cut->start - from);
        from = cut->end;
    }
    view_append(&file, &image->file, from, UINT64_MAX);
    return !has_entries ? file
                        : view_patched(&file, moved(scrubbing, image->debug_at),
                                       scrubbing->result->debug_entries,
                                       (size_t)DEBUG_ENTRY_SIZE * image->debug_count);
}

bool pe_scrub(struct pe_scrubbed *scrubbed, const struct pe_image *image, m2d_report *report)
{
    enum { MOST_CUTS = 8 }; /* linkers leave three at most, and a view has only so many pieces */
    struct scrubbing scrubbing = {.image = image, .result = scrubbed};
    if (!pe_check_geometry(image, report))
        return false;
    if (!find_cuts(&scrubbing) || scrubbing.count > MOST_CUTS || !spares_the_rest(&scrubbing))
        return FAIL(report, image->file.path,
                    "its debug data is mixed with what the program needs, so it cannot be dropped\n"
                    "Link the program without debug data, and convert it from its map.");
    if (!(scrubbed->headers = view_load(&image->file, 0, pe_table_end(image), report)))
        return false;
    struct view file = rewrite(&scrubbing);
    return pe_open(&scrubbed->original.image, &file, report);
}
