#define _POSIX_C_SOURCE 200809L
#include "random_build.h"

#include <check.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

static void invent_rows(struct true_routine *routine, uint64_t *seed)
{
    uint32_t rva = routine->start + (random_below(seed, 8) ? 0 : 3),
             number = 1 + random_below(seed, 200000);
    routine->row_count = random_below(seed, 3) ? random_below(seed, MAX_TRUE_ROWS) : 0;
    for (size_t i = 0; i < routine->row_count; i++) {
        struct true_row *row = &routine->rows[i];
        *row = (struct true_row){.rva = rva, .number = number};
        snprintf(row->file, sizeof row->file,
                 random_below(seed, 6) ? "U%" PRIu32 ".pas" : "inc\\U%" PRIu32 ".inc",
                 routine->unit);
        rva += 1 + random_below(seed, random_below(seed, 8) ? 64 : 400);
        number = random_below(seed, 8) ? MAX(number, 6) - 5 + random_below(seed, 12)
                                       : 1 + random_below(seed, 999);
    }
    routine->end = rva + 1 + random_below(seed, 20);
}

/* A gap between two routines holds a type record. */
static void invent_program(struct build *build, uint64_t *seed, size_t count)
{
    uint32_t rva = CODE_RVA, unit = 0;
    for (size_t i = 0; i < count; i++) {
        struct true_routine routine = {.start = rva, .unit = unit};
        snprintf(routine.name, sizeof routine.name, "U%" PRIu32 ".TList<T%.*s>.Run%zu", unit,
                 (int)random_below(seed, 9), "abcdefgh", i);
        invent_rows(&routine, seed);
        REQUIRE(ARRAY_PUSH(build->routines, routine));
        rva = routine.end + (random_below(seed, 4) ? 0 : 1 + random_below(seed, 99));
        unit += !random_below(seed, 12);
    }
    build->code_size = rva - CODE_RVA;
}

static uint32_t next_start(const struct build *build, size_t index)
{
    return index < build->routines.count ? build->routines.items[index].start
                                         : CODE_RVA + build->code_size;
}

static size_t unit_end(const struct build *build, size_t first)
{
    size_t end = first;
    while (end < build->routines.count &&
           build->routines.items[end].unit == build->routines.items[first].unit)
        end++;
    return end;
}

static void put_block(struct build *build, size_t first, const char *suffix)
{
    size_t written = 0;
    for (size_t i = first, end = unit_end(build, first); i < end; i++) {
        const struct true_routine *routine = &build->routines.items[i];
        for (const struct true_row *row = routine->rows; row < routine->rows + routine->row_count;
             row++) {
            if (!text_ends(text_of(row->file), suffix))
                continue;
            if (!written)
                put_printf(&build->map,
                           "\r\nLine numbers for U%" PRIu32 "(%s) segment .text\r\n\r\n",
                           routine->unit, row->file);
            put_printf(&build->map, "%6" PRIu32 " 0001:%08" PRIX32 "%s", row->number,
                       row->rva - CODE_RVA, ++written % 4 ? "" : "\r\n");
        }
    }
    put_printf(&build->map, "\r\n");
}

static void put_map(struct build *build)
{
    struct buffer *out = &build->map;
    const struct true_routine *all = build->routines.items;
    put_printf(out,
               " Start Length Name Class\r\n 0001:%08" PRIX64 " %08" PRIX32
               "H .text CODE\r\n\r\nDetailed map of segments\r\n",
               build->base + CODE_RVA, build->code_size);
    for (size_t i = 0; i < build->routines.count; i = unit_end(build, i))
        put_printf(out,
                   " 0001:%08" PRIX32 " %08" PRIX32 " C=CODE S=.text G=(none) M=U%" PRIu32
                   " ACBP=A9\r\n",
                   all[i].start - CODE_RVA, next_start(build, unit_end(build, i)) - all[i].start,
                   all[i].unit);
    put_printf(out, "\r\n  Address  Publics by Value\r\n");
    for (size_t i = 0; i < build->routines.count; i++) {
        put_printf(out, " 0001:%08" PRIX32 "       %s\r\n", all[i].start - CODE_RVA, all[i].name);
        if (all[i].end < next_start(build, i + 1))
            put_printf(out, " 0001:%08" PRIX32 "       U%" PRIu32 "..T%zu\r\n",
                       all[i].end - CODE_RVA, all[i].unit, i);
    }
    for (size_t i = 0; i < build->routines.count; i = unit_end(build, i)) {
        put_block(build, i, ".pas");
        put_block(build, i, ".inc");
    }
    put_printf(out, "\r\nProgram entry point at 0001:00000000\r\n");
}

static void put_noise(struct buffer *out, uint64_t *seed, size_t size)
{
    while (size--)
        put_number(out, 1 + random_below(seed, 255), 1);
}

/* Returns the RVA after the section. The first is the code; a later one may have no bytes in the
 * file. */
static uint32_t put_section(struct build *build, uint64_t *seed, size_t header, uint32_t rva,
                            uint32_t file_align)
{
    struct buffer *out = &build->image;
    bool is_code = rva == CODE_RVA, has_bytes = is_code || random_below(seed, 5);
    uint32_t size = is_code ? build->code_size : 64 + random_below(seed, 6000);
    put_padding(out, file_align);
    size_t start = out->count;
    put_noise(out, seed, has_bytes ? size : 0);
    if (random_below(seed, 4))
        put_padding(out, file_align);
    uint8_t *at = out->items + header;
    memset(at, 0, 40);
    memcpy(at, is_code ? ".text" : ".data", 6);
    at = store(store(at + 8, size, 4), rva, 4);
    store(store(at, out->count - start, 4), has_bytes || random_below(seed, 2) ? start : 0, 4);
    store(out->items + header + 36, is_code ? 0x60000020 : 0xC0000040, 4);
    return (uint32_t)align_up(rva + size, 0x1000);
}

/* Turns the end of the code into a debug directory of one entry, which points at the code's
 * start. */
static void put_debug_entry(struct build *build, uint64_t *seed, size_t directories, size_t code_at)
{
    struct buffer *out = &build->image;
    size_t entry = code_at + build->code_size - 28;
    store(store(store(store(out->items + entry + 12, 16, 4), 8, 4), CODE_RVA, 4), code_at, 4);
    store(store(out->items + directories + 48, CODE_RVA + build->code_size - 28, 4),
          random_below(seed, 2) ? 28 : 1, 4);
}

static void put_trailers(struct build *build, uint64_t *seed, size_t directories)
{
    struct buffer *out = &build->image;
    if (!random_below(seed, 3)) {
        build->options.keep_overlay = true;
        put_noise(out, seed, 1 + random_below(seed, 3000));
    }
    if (!random_below(seed, 3)) {
        build->options.drop_signature = true;
        put_padding(out, 8);
        store(store(out->items + directories + 32, out->count, 4), 96, 4);
        put_noise(out, seed, 96);
    }
}

static void put_image(struct build *build, uint64_t *seed)
{
    struct buffer *out = &build->image;
    size_t pe = 0x40 + 8 * random_below(seed, 64), directories = pe + (build->is64 ? 136 : 120),
           table = directories + 128;
    size_t count = 1 + random_below(seed, 20);
    uint32_t file_align = 0x200U << random_below(seed, 4), rva = CODE_RVA;
    size_t headers_size = (size_t)align_up(table + 40 * count, file_align),
           code_at = headers_size + (size_t)file_align * random_below(seed, 2);
    put_zeros(out, table);
    put_noise(out, seed, code_at - table);
    for (size_t i = 0; i < count; i++)
        rva = put_section(build, seed, table + 40 * i, rva, file_align);
    const struct {
        size_t at, size;
        uint64_t value;
    } fields[] = {
        {0, 2, 0x5A4D},
        {0x3C, 4, pe},
        {pe, 4, 0x4550},
        {pe + 4, 2, build->is64 ? 0x8664 : 0x14C},
        {pe + 6, 2, count},
        {pe + 20, 2, table - pe - 24},
        {pe + 22, 2, 0x102},
        {pe + 24, 2, build->is64 ? 0x20B : 0x10B},
        {pe + 40, 4, CODE_RVA},
        {pe + (build->is64 ? 48 : 52), build->is64 ? 8 : 4, build->base},
        {pe + 56, 4, 0x1000},
        {pe + 60, 4, file_align},
        {pe + 80, 4, rva},
        {pe + 84, 4, headers_size},
        {pe + 88, 4, random_below(seed, 2)},
        {directories - 4, 4, 16},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_patch(out, fields[i].at, fields[i].value, fields[i].size);
    if (build->code_size > 64 && random_below(seed, 2))
        put_debug_entry(build, seed, directories, code_at);
    put_trailers(build, seed, directories);
}

void build_new(struct build *build, uint64_t seed, size_t routine_count)
{
    *build = (struct build){.is64 = seed % 2, .base = seed % 2 ? 0x140000000 : 0x400000};
    invent_program(build, &seed, routine_count);
    put_map(build);
    put_image(build, &seed);
    snprintf(build->folder, sizeof build->folder, "%s/map2dwarf-test-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    REQUIRE(mkdtemp(build->folder));
    snprintf(build->image_path, sizeof build->image_path, "%s/app.exe", build->folder);
    snprintf(build->map_path, sizeof build->map_path, "%s/app.map", build->folder);
    write_file(build->image_path, &build->image);
    write_file(build->map_path, &build->map);
}

static size_t visit_files(const char *folder, bool removes)
{
    size_t count = 0;
    DIR *listing = opendir(folder);
    REQUIRE(listing);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (removes)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
    return count;
}

size_t count_files(const char *folder)
{
    return visit_files(folder, false);
}

void build_free(struct build *build)
{
    visit_files(build->folder, true);
    rmdir(build->folder);
    free(build->routines.items);
    buffer_close(&build->map);
    buffer_close(&build->image);
}

bool build_convert(const struct build *build)
{
    const char *path = build->image_path;
    return m2d_convert((m2d_list){&path, 1}, &build->options);
}

bool build_strip(const struct build *build)
{
    const char *path = build->image_path;
    return m2d_strip((m2d_list){&path, 1}, &build->options);
}

const struct true_routine *true_routine_at(const struct build *build, uint32_t rva)
{
    uint32_t index = ARRAY_FIND(build->routines, rva);
    return index != NONE && rva < build->routines.items[index].end ? &build->routines.items[index]
                                                                   : NULL;
}

const struct true_row *true_row_at(const struct true_routine *routine, uint32_t rva)
{
    const struct true_row *found = NULL;
    for (size_t i = 0; routine && i < routine->row_count && routine->rows[i].rva <= rva; i++)
        found = &routine->rows[i];
    return found;
}

void write_file(const char *path, const struct buffer *content)
{
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(content->items, 1, content->count, file) == content->count &&
            fclose(file) == 0);
}

struct buffer read_file(const char *path)
{
    struct buffer content = {0};
    char block[4096];
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        put_bytes(&content, block, size);
    fclose(file);
    return content;
}

bool file_holds(const char *path, const struct buffer *content)
{
    struct buffer found = read_file(path);
    bool is_same = text_equal(buffer_text(&found), buffer_text(content));
    buffer_close(&found);
    return is_same;
}
