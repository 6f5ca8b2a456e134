/* Joins the writers to their files: the image with its new sections, and each side file. */
#include <pthread.h>
#include <stdio.h>

#include "base/parallel.h"
#include "convert/conversion.h"
#include "pe/debug_link.h"
#include "write/debug_file.h"
#include "write/unwind_tables.h"

struct writing {
    struct conversion *conversion;
    struct build build;
    pthread_mutex_t lock; /* over the two flags */
    pthread_cond_t image_is_settled;
    bool is_settled, has_image_failed;
};

static const struct kept_debug *kept_of(const struct conversion *conversion)
{
    return conversion->kept.source ? &conversion->kept : NULL;
}

/* Readers follow a debuglink only from an image that has no debug information itself. */
static const char *name_beside_link(const char *name)
{
    return is_debug_section(name) || strcmp(name, DEBUG_LINK_SECTION) == 0 ? UNUSED_SECTION : NULL;
}

static const char *name_beside_dwarf(const char *name)
{
    return is_dwarf_section_of_ours(name) ? UNUSED_SECTION : NULL;
}

/* Wine's dbghelp looks for no PDB once it has found stabs. */
static const char *name_for_stabs(const char *name)
{
    return strcmp(name, STABS_SECTION) == 0 ? STABS_SECTION_FOR_GDB : NULL;
}

static const char *name_beside_dwarf_for_stabs(const char *name)
{
    const char *stabs_name = name_for_stabs(name);
    return stabs_name ? stabs_name : name_beside_dwarf(name);
}

static const struct pe_image *await_result(void *context)
{
    struct writing *writing = context;
    pthread_mutex_lock(&writing->lock);
    while (!writing->is_settled)
        pthread_cond_wait(&writing->image_is_settled, &writing->lock);
    pthread_mutex_unlock(&writing->lock);
    return writing->has_image_failed ? NULL : &writing->conversion->result.image;
}

/* Sets the link that the image needs to find the file. A file that is written again for an image
 * that has our link already must have the CRC which that link asks for. */
static bool write_debug_file(struct writing *writing, struct staged *staged,
                             struct debug_link *link, m2d_report *report)
{
    const struct workspace *space = &writing->conversion->space;
    if (!DEBUG_FILE_OUTPUT.write(&writing->build, staged, report))
        return false;
    if (!space->image_output)
        return !staged->file || !(pe_conversion_facts(&space->current).added & ADDED_DEBUG_LINK) ||
               !pe_read_debug_link(&space->current, link) ||
               debug_link_force_crc(staged, link->crc, space->threads, report);
    struct view written = staged_view(staged);
    snprintf(link->name, sizeof link->name, "%s", path_name(staged->path));
    return !staged->file || debug_link_crc(&written, space->threads, &link->crc, report);
}

/* A symbol server finds an image by its time stamp and size, so each release needs its own. */
static uint32_t new_timestamp(const struct conversion *conversion)
{
    const struct workspace *space = &conversion->space;
    bool needs_one = space->options->symbol_store && space->image_output &&
                     !is_meaningful_timestamp(conversion->original.image.timestamp);
    return needs_one ? load32(conversion->id.guid.bytes) >> 1 | 1 : 0;
}

static bool edit_image(struct conversion *conversion, struct pe_additions *additions,
                       m2d_report *report)
{
    struct workspace *space = &conversion->space;
    const struct pe_image *image = &conversion->to_be_edited->image;
    /* The JCL reads TD32 only while that is the sole entry of the debug directory. */
    if (job_side_path(space->job, &PDB_OUTPUT) ||
        !(pe_has_td32(image) || pe_debug_data(image, DEBUG_TYPE_CODEVIEW).size)) {
        additions->id = &conversion->id;
        additions->facts.added |= ADDED_BUILD_ID;
    }
    if (space->options->drop_debug_data ||
        pe_conversion_facts(&space->current).added & DROPPED_DEBUG_DATA)
        additions->facts.added |= DROPPED_DEBUG_DATA;
    additions->timestamp = new_timestamp(conversion);
    additions->keeps_debug_directory = conversion->reads_its_own_td32;
    additions->aligns_to_pages = space->options->page_align;
    additions->facts.program = conversion->program;
    bool succeeded = pe_edit(conversion->to_be_edited, additions, space->image_output,
                             space->threads, &conversion->result, report);
    space->job->outcome.bytes_added =
        (int64_t)conversion->result.file_size - (int64_t)conversion->original.image.file.size;
    return succeeded;
}

/* The image ships, so its paths lose the developer's name, unless an option asked for them. */
static bool embed_dwarf(struct conversion *conversion, struct pe_additions *additions,
                        m2d_report *report)
{
    struct model shipped = conversion->model;
    struct text *paths = array_new(shipped.files.count, sizeof *paths);
    if (!paths)
        return false;
    for (size_t i = 0; i < shipped.files.count; i++)
        paths[i] = shipped.file_facts && shipped.file_facts[i].is_as_asked
                       ? shipped.files.items[i]
                       : without_profile_folder(shipped.files.items[i]);
    shipped.files.items = paths;

    struct dwarf dwarf;
    additions->facts.added = ADDED_DWARF | ADDED_SYMBOLS;
    const struct kept_debug *kept =
        conversion->space.options->drop_debug_data ? NULL : kept_of(conversion);
    if (kept)
        additions->rename =
            kept->is_read_by_program ? name_beside_dwarf : name_beside_dwarf_for_stabs;
    bool succeeded = dwarf_plan(&dwarf, &shipped, kept);
    if (succeeded)
        add_dwarf_sections(additions, &dwarf);
    succeeded = succeeded && edit_image(conversion, additions, report);
    dwarf_free(&dwarf);
    free(paths);
    return succeeded;
}

static void put_room(void *size, struct buffer *out)
{
    put_zeros(out, (size_t)align_up(*(const uint64_t *)size, PE_PAGE_SIZE));
}

static bool measure_unwind_tables(const struct writing *writing, uint64_t *size, m2d_report *report)
{
    struct unwind_tables tables;
    bool succeeded = unwind_tables_make(&tables, &writing->build, 0, report);
    *size = unwind_tables_size(&tables);
    unwind_tables_free(&tables);
    return succeeded;
}

/* The debug file comes first, since the image holds its CRC. */
static bool write_image(struct writing *writing, m2d_report *report)
{
    struct conversion *conversion = writing->conversion;
    struct staged *debug_file = conversion->sides[output_index(&DEBUG_FILE_OUTPUT)];
    struct debug_link link = {0};
    struct pe_additions additions = {0};
    if (debug_file && !write_debug_file(writing, debug_file, &link, report))
        return false;
    if (!conversion->space.image_output)
        return true;
    uint64_t room = 0;
    if (conversion->space.options->page_align && conversion->sides[output_index(&ELF_OUTPUT)]) {
        if (!measure_unwind_tables(writing, &room, report))
            return false;
        pe_add_part(&additions, (struct pe_part){UNWIND_ROOM_SECTION, put_room, &room});
    }
    if (debug_file) {
        pe_add_part(&additions, (struct pe_part){DEBUG_LINK_SECTION, pe_put_debug_link, &link});
        additions.facts.added = ADDED_DEBUG_LINK;
        additions.rename = kept_of(conversion) ? name_beside_link : NULL;
    } else if (!conversion->space.options->no_dwarf) {
        return embed_dwarf(conversion, &additions, report);
    } else if (kept_of(conversion) && !conversion->kept.is_read_by_program) {
        additions.rename = name_for_stabs;
    }
    return edit_image(conversion, &additions, report);
}

/* Tasks start in order, so the image is under way before any writer waits for it. */
static bool write_task(void *context, size_t task, m2d_report *report)
{
    struct writing *writing = context;
    if (task) {
        struct staged *staged = writing->conversion->sides[task - 1];
        const struct output_kind *kind = OUTPUT_KINDS[task - 1];
        return !staged || kind == &DEBUG_FILE_OUTPUT ||
               kind->write(&writing->build, staged, report);
    }
    bool succeeded = write_image(writing, report);
    pthread_mutex_lock(&writing->lock);
    writing->has_image_failed = !succeeded;
    writing->is_settled = true;
    pthread_cond_broadcast(&writing->image_is_settled);
    pthread_mutex_unlock(&writing->lock);
    return succeeded;
}

bool write_outputs(struct conversion *conversion)
{
    struct workspace *space = &conversion->space;
    unsigned threads = 1;
    for (size_t i = 0; i < OUTPUT_KIND_COUNT; i++) {
        const char *path = space->job->sides[i];
        if (path &&
            !(conversion->sides[i] = workspace_write(space, path, space->options->symbols_dir)))
            return false;
        threads = path ? space->threads : threads;
    }
    struct writing writing = {
        .conversion = conversion,
        .build = {.model = &conversion->model,
                  .id = &conversion->id,
                  .timestamp = new_timestamp(conversion),
                  .image = space->job->has_image ? &conversion->original.image : NULL,
                  .kept = kept_of(conversion),
                  .options = space->options,
                  .threads = space->threads,
                  .await_result = await_result,
                  .context = &writing},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .image_is_settled = PTHREAD_COND_INITIALIZER};
    conversion->result.image = space->current;
    bool succeeded =
        parallel_run(1 + OUTPUT_KIND_COUNT, threads, write_task, &writing, space->report);
    pthread_cond_destroy(&writing.image_is_settled);
    pthread_mutex_destroy(&writing.lock);
    return succeeded;
}
