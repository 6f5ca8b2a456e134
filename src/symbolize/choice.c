/* Which module a mention is of. Where that is not certain, there is none. */
#include <stdio.h>

#include "symbolize/modules.h"

/* So that memory stays bounded, whatever the text. Past the first, names get no more warnings. */
enum { MOST_NAMES = 10000, MOST_PAGES = 1 << 16 };

static bool are_same_build(const struct module *a, const struct module *b)
{
    if (a->has_id && b->has_id)
        return digest_equal(a->id, b->id);
    struct view first = {0}, second = {0};
    bool are_equal = false;
    if (view_open(&first, a->path, NULL, NULL) && view_open(&second, b->path, NULL, NULL))
        views_compare(&first, &second, &are_equal, NULL);
    view_close(&first);
    view_close(&second);
    return are_equal;
}

/* The best of some modules, and another that is as good but differs. */
struct contest {
    struct module *best, *rival;
};

static void enter(struct contest *contest, struct module *module, bool minds_standing)
{
    if (!contest->best || (minds_standing && module->standing < contest->best->standing))
        *contest = (struct contest){module, NULL};
    else if (!contest->rival && (!minds_standing || module->standing == contest->best->standing) &&
             !are_same_build(contest->best, module))
        contest->rival = module;
}

static uint32_t index_of(const struct modules *modules, const struct module *module)
{
    return (uint32_t)(module ? (size_t)(module - modules->items) : modules->count);
}

static struct module *module_numbered(struct modules *modules, uint32_t index)
{
    return index < modules->count ? &modules->items[index] : NULL;
}

/* Whether a better file stands for the module that a source is of. app.map beside app.exe is not
 * app.dll's. */
static bool is_outranked(const struct modules *modules, struct module *source)
{
    if (source->standing < STANDING_SOURCE || source->knows_if_outranked)
        return source->is_outranked;
    source->knows_if_outranked = true;
    FOR_EACH (const struct module, module, *modules) {
        struct text name = text_of(path_name(module->path));
        source->is_outranked |=
            module->standing < source->standing &&
            module_is_called(source, module->standing < STANDING_SOURCE ? name : name_stem(name));
    }
    return source->is_outranked;
}

/* A map has no time stamp. It may stand in for an image, but not for one that is of another
 * build. */
static struct module *choose_by_name(struct modules *modules, struct text name,
                                     const uint32_t *timestamp, m2d_report *report)
{
    struct contest contest = {0};
    const struct module *other_build = NULL;
    FOR_EACH (struct module, module, *modules) {
        if (!module_is_called(module, name))
            continue;
        if (timestamp && module->has_headers && module->timestamp != *timestamp)
            other_build = other_build ? other_build : module;
        else if ((timestamp && module->has_headers) || !is_outranked(modules, module))
            enter(&contest, module, true);
    }
    if (timestamp && other_build && !(contest.best && contest.best->has_headers))
        NOTE(report, M2D_WARNING, other_build->path,
             "the text has the time stamp %08" PRIX32
             " for %.*s, and this is another build, with %08" PRIX32 "\n"
             "Name the build that crashed, or a --symbol-store that has it.",
             *timestamp, TEXT_ARGS(name), other_build->timestamp);
    else if (contest.rival)
        NOTE(report, M2D_WARNING, NULL,
             "the module %.*s is ambiguous: it may be %s or %s\nName only the one that ran.",
             TEXT_ARGS(name), contest.best->path, contest.rival->path);
    else if (!contest.best)
        NOTE(report, M2D_WARNING, NULL,
             "the module %.*s is unknown, so its addresses are left alone", TEXT_ARGS(name));
    else
        return contest.best;
    return NULL;
}

static bool is_known(const struct modules *modules, struct text name)
{
    FOR_EACH (const struct module, module, *modules)
        if (module_is_called(module, name))
            return true;
    return false;
}

static struct module *recall_by_name(struct modules *modules, struct text name,
                                     const uint32_t *timestamp, m2d_report *report)
{
    char stamped[sizeof(struct kept_name) + 16];
    name.size = MIN(name.size, sizeof(struct kept_name));
    timestamp = timestamp && is_known(modules, name) ? timestamp : NULL;
    struct text key = name;
    if (timestamp)
        key = (struct text){stamped, (size_t)snprintf(stamped, sizeof stamped, "%08" PRIx32 "/%.*s",
                                                      *timestamp, (int)name.size, name.at)};
    uint32_t asked = names_find(&modules->asked, key);
    if (asked != NONE)
        return module_numbered(modules, modules->answers.items[asked]);
    bool has_room = modules->asked.count < MOST_NAMES;
    struct module *module = choose_by_name(modules, name, timestamp, has_room ? report : NULL);
    if (has_room && ARRAY_RESERVE(modules->answers, 1) && names_add(&modules->asked, key) != NONE)
        modules->answers.items[modules->answers.count++] = index_of(modules, module);
    return module;
}

/* In `My App.exe+0x12`, only the list of modules can tell where the name starts. */
static struct text whole_name(const struct modules *modules, const struct mention *mention)
{
    struct text name = source_path_name(mention->module);
    if (!mention->lead || name.at[-1] != ' ')
        return name;
    FOR_EACH (const uint32_t, index, modules->with_blanks) {
        const struct module *module = &modules->items[*index];
        struct text own = text_of(path_name(module->path));
        const char *blank = text_find_last(own, " ");
        size_t more = (size_t)(blank + 1 - own.at);
        struct text longer = {name.at - MIN(more, mention->lead),
                              name.size + MIN(more, mention->lead)};
        if (module_is_called(module, longer))
            return longer;
    }
    return name;
}

static bool holds(const struct module *module, uint64_t address)
{
    return module_start(module) &&
           address - module_start(module) < align_up(module->size, PE_PAGE_SIZE);
}

/* An image that was named comes before all that a store or a folder of sources happens to hold. */
static struct module *choose_by_address(struct modules *modules, uint64_t address,
                                        m2d_report *report)
{
    struct contest contest = {0};
    FOR_EACH (struct module, module, *modules)
        if (module->standing == STANDING_IMAGE && holds(module, address))
            enter(&contest, module, false);
    bool is_in_named_image = contest.best;
    FOR_EACH (struct module, module, *modules) {
        if (is_in_named_image || module->standing == STANDING_IMAGE ||
            is_outranked(modules, module))
            continue;
        if (!module->has_headers)
            module_open(modules, module, report);
        if (holds(module, address))
            enter(&contest, module, false);
    }
    if (contest.rival && !contest.best->has_warned_of_rival) {
        contest.best->has_warned_of_rival = true;
        NOTE(report, M2D_WARNING, NULL,
             "the address %#" PRIx64 " is ambiguous: the text names no module, and it may lie in "
             "%s or in %s\nName only the one that ran.",
             address, contest.best->path, contest.rival->path);
    } else if (!contest.best && !modules->has_warned_of_address) {
        modules->has_warned_of_address = true;
        NOTE(report, M2D_WARNING, NULL,
             "the address %#" PRIx64
             " lies in no known module, so it and others like it are left alone",
             address);
    }
    return contest.rival ? NULL : contest.best;
}

static struct module *recall_by_address(struct modules *modules, uint64_t address,
                                        m2d_report *report)
{
    if (modules->by_page.count >= MOST_PAGES)
        number_map_clear(&modules->by_page);
    uint32_t *index = number_map_at(&modules->by_page, address / PE_PAGE_SIZE);
    if (index && *index == NONE)
        *index = index_of(modules, choose_by_address(modules, address, report));
    return index ? module_numbered(modules, *index) : NULL;
}

static bool is_program(struct text name)
{
    return name.size && has_extension(name, (const char *const[]){".exe"}, 1);
}

struct module *modules_choose(struct modules *modules, const struct mention *mention,
                              m2d_report *report)
{
    if (mention->module.size)
        return recall_by_name(modules, whole_name(modules, mention),
                              mention->has_timestamp ? &mention->timestamp : NULL, report);
    if (!is_program(mention->process))
        return recall_by_address(modules, mention->number, report);
    /* A process has one program, and any number of libraries. */
    struct module *module = recall_by_name(modules, mention->process, NULL, report);
    if (module && module_open(modules, module, report) && holds(module, mention->number))
        return module;
    module = recall_by_address(modules, mention->number, report);
    return module && has_image_extension(text_of(path_name(module->path))) &&
                   !is_program(text_of(path_name(module->path)))
               ? module
               : NULL;
}
