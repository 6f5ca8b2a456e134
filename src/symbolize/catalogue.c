/* Lists the images and debug sources that the user named, and opens them when they are needed. */
#include "find/store.h"
#include "symbolize/modules.h"

/* The best come first. */
static const char *const SOURCE_EXTENSIONS[] = {".debug", ".pdb", ".tds", ".map", ".jdbg"};

static unsigned standing_of_source(const char *path)
{
    unsigned rank = 0;
    while (rank < COUNT_OF(SOURCE_EXTENSIONS) &&
           !has_extension(text_of(path_name(path)), &SOURCE_EXTENSIONS[rank], 1))
        rank++;
    return STANDING_SOURCE + rank;
}

static bool has_source_extension(const char *path)
{
    return standing_of_source(path) < STANDING_SOURCE + COUNT_OF(SOURCE_EXTENSIONS);
}

/* Windows moves an image that allows it. Below 4 GB, the new place often overlaps the preferred
 * one. */
static void take_headers(struct module *module, const struct pe_image *image)
{
    struct build_id id;
    module->has_headers = true;
    module->timestamp = image->timestamp;
    module->base = image->layout.base;
    module->size = image->image_size;
    module->moves_at_random = image->dll_characteristics & PE_DYNAMIC_BASE &&
                              !(image->characteristics & PE_RELOCATIONS_STRIPPED) &&
                              image->layout.base <= UINT32_MAX;
    if ((module->has_id = pe_read_build_id(image, &id)))
        module->id = id.guid;
}

enum wanted { WANTS_IMAGES = 1, WANTS_SOURCES = 2 };

/* `folder` is the one that the file was found below, or NULL if the user named the file. */
static bool add_file(struct modules *modules, const char *path, const char *folder, unsigned wanted,
                     m2d_report *report)
{
    struct view file;
    struct pe_image image;
    if (!view_open(&file, path, NULL, folder ? NULL : report))
        return folder;
    bool is_pe = pe_recognise(&file),
         has_headers = is_pe && pe_open(&image, &file, folder ? NULL : report);
    bool is_program = has_headers && !pe_is_debug_file(&image);
    bool is_source = !is_program && (folder ? has_source_extension(path)
                                            : source_recognise(&file) != &UNKNOWN_SOURCE);
    struct module module = {.standing = !is_program ? standing_of_source(path) : STANDING_IMAGE,
                            .store = modules->options.symbol_store};
    if (has_headers)
        take_headers(&module, &image);
    view_close(&file);
    if (!folder && !is_program && !is_source)
        return !is_pe && FAIL(report, path,
                              "this is not a PE image and not a debug source\n"
                              "Name the program, its symbols or their folder. The text comes from "
                              "standard input.");
    if (folder && !(wanted & (is_program ? WANTS_IMAGES : is_source ? WANTS_SOURCES : 0)))
        return true;
    if (is_program && folder && is_store_entry(path)) {
        module.standing = STANDING_STORED;
        module.store = folder;
    }
    if (strchr(path_name(path), ' ') && !ARRAY_PUSH(modules->with_blanks, (uint32_t)modules->count))
        return false;
    if (ARRAY_RESERVE(*modules, 1) && (module.path = string_printf("%s", path)))
        modules->items[modules->count++] = module;
    return module.path;
}

static bool add_folder(struct modules *modules, const char *folder, unsigned wanted,
                       m2d_report *report)
{
    const struct file_index *index = listing_below(modules->options.listings, folder);
    bool succeeded = index;
    for (size_t i = 0; succeeded && i < index->paths.count; i++) {
        const char *path = index->paths.items[i].at;
        bool may_be_wanted = wanted & (has_source_extension(path) ? WANTS_SOURCES : WANTS_IMAGES);
        if (may_be_wanted && *path_name(path) != '.' && !is_backup_name(text_of(path_name(path))))
            succeeded = add_file(modules, path, folder, wanted, report);
    }
    return succeeded;
}

static bool add_paths(struct modules *modules, m2d_list paths, m2d_report *report)
{
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (is_folder(path)) {
            char *folder = string_printf("%s", path);
            if (!paths_add(&modules->named.folders, folder) ||
                !add_folder(modules, folder, WANTS_IMAGES | WANTS_SOURCES, report))
                return false;
        } else if (!add_file(modules, path, NULL, 0, report) ||
                   (modules->items[modules->count - 1].standing >= STANDING_SOURCE &&
                    !paths_add(&modules->named.files, string_printf("%s", path)))) {
            return false;
        }
    }
    return true;
}

bool modules_list(struct modules *modules, m2d_list paths, const m2d_options *options,
                  m2d_report *report)
{
    *modules = (struct modules){.options = options ? *options : (m2d_options){0},
                                .asked.ignores_case = true};
    options = &modules->options;
    if (!options->listings &&
        !(modules->options.listings = modules->own_listings = m2d_listings_new()))
        return false;
    if (options->load_address && (!paths.count || is_folder(paths.items[0])))
        return FAIL(report, NULL,
                    "--load-address is that of one module\nName that module's file first.");
    if (!named_sources_read(&modules->named, options))
        return false;
    size_t file_count = modules->named.files.count, folder_count = modules->named.folders.count;
    bool succeeded = add_paths(modules, paths, report);
    if (succeeded && options->load_address)
        modules->items->load_address = options->load_address;
    for (size_t i = 0; i < file_count; i++)
        succeeded = succeeded && add_file(modules, modules->named.files.items[i], NULL, 0, report);
    for (size_t i = 0; i < folder_count; i++)
        succeeded = succeeded &&
                    add_folder(modules, modules->named.folders.items[i], WANTS_SOURCES, report);
    return succeeded && check_store(options->symbol_store, report) &&
           (!options->symbol_store ||
            add_folder(modules, options->symbol_store, WANTS_IMAGES, report));
}

void modules_free(struct modules *modules)
{
    FOR_EACH (struct module, module, *modules) {
        m2d_close(module->program);
        instruction_decoder_free(&module->decoder);
        free(module->path);
    }
    free(modules->items);
    free(modules->with_blanks.items);
    named_sources_free(&modules->named);
    m2d_listings_free(modules->own_listings);
    names_free(&modules->asked);
    free(modules->answers.items);
    free(modules->by_page.slots);
}

/* WinDbg has _ for each character of a name that is no letter or digit. */
static bool is_same_stem(struct text stem, struct text written)
{
    for (size_t i = 0; stem.size == written.size && i < stem.size; i++)
        if (lower_case(stem.at[i]) != lower_case(written.at[i]) &&
            !(written.at[i] == '_' && strchr(" .-+", stem.at[i])))
            return false;
    return stem.size == written.size;
}

bool module_is_called(const struct module *module, struct text name)
{
    struct text own = text_of(path_name(module->path));
    if (module->standing >= STANDING_SOURCE) {
        /* app.map is for app.exe and app.dll, and app.dll.map only for the second. */
        own = name_stem(own);
        if (!has_image_extension(own))
            return is_same_stem(own, has_image_extension(name) ? name_stem(name) : name);
    }
    return text_equal_nocase(own, name) ||
           (!has_image_extension(name) && is_same_stem(name_stem(own), name));
}

/* The folders, and the named files that have the image's name. */
static bool list_sources(const struct modules *modules, const struct module *image,
                         struct paths *sources)
{
    bool succeeded = true;
    FOR_EACH (owned_path, file, modules->named.files)
        if (image->standing == STANDING_IMAGE &&
            module_is_called(&(struct module){.path = *file, .standing = STANDING_SOURCE},
                             text_of(path_name(image->path))))
            succeeded = succeeded && paths_add(sources, string_printf("%s", *file));
    FOR_EACH (owned_path, folder, modules->named.folders)
        succeeded = succeeded && paths_add(sources, string_printf("%s", *folder));
    return succeeded;
}

m2d_program *module_open(struct modules *modules, struct module *module, m2d_report *report)
{
    if (module->was_opened || has_mishap())
        return module->program;
    module->was_opened = true;
    struct paths sources = {0};
    m2d_report said = {0};
    m2d_options options = {.encoding = modules->options.encoding,
                           .jobs = modules->options.jobs,
                           .listings = modules->options.listings,
                           .symbol_store = module->store,
                           .reads_on_demand = true,
                           .reads_any_source = true};
    if (list_sources(modules, module, &sources)) {
        options.more_sources = list_of(&sources);
        module->program = program_read(module->path, &options, RAW_DATA_COMPLETED, &said);
    }
    paths_free(&sources);
    if (module->program && !m2d_has_routines(module->program)) {
        if (!said.count)
            NOTE(&said, M2D_WARNING, module->path,
                 "it has no debug information, so its addresses are left alone\n"
                 "Say where its map or its symbols are, with --from or --symbol-store.");
        m2d_close(module->program);
        module->program = NULL;
    }
    if (module->program && !module->has_headers && module->program->model.layout.count) {
        const struct layout *layout = &module->program->model.layout;
        module->base = layout->base;
        module->size = section_end(&layout->items[layout->count - 1]);
    }
    report_adopt_as_warnings(report, &said);
    return module->program;
}
