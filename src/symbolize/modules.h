/* The modules that a text may speak of, and the choice among them. */
#ifndef SYMBOLIZE_MODULES_H
#define SYMBOLIZE_MODULES_H

#include "base/number_map.h"
#include "code/decoder.h"
#include "query/program.h"
#include "symbolize/mentions.h"

/* Of the files that can stand for one module, those of the earliest standing are taken. */
enum standing {
    STANDING_IMAGE,  /* named, or in a named folder */
    STANDING_STORED, /* an image in a symbol store */
    STANDING_SOURCE, /* a debug source by itself. The better kinds have the lower numbers from here
                        on */
};

struct module {
    char *path;
    unsigned standing;
    const char *store; /* in which its symbols are looked for, or NULL */
    bool has_headers;  /* so the time stamp is known */
    bool has_id, moves_at_random;
    uint32_t timestamp, size;
    uint64_t base, load_address; /* the second is 0 unless the user gave it */
    struct digest id;

    bool knows_if_outranked, is_outranked; /* a better file stands for the same module */
    bool was_opened;
    m2d_program *program; /* NULL if it has no symbols that can be read */
    struct instruction_decoder decoder;
    bool has_warned_of_place, has_warned_of_rival;
};

struct modules {
    struct module *items;
    size_t count, capacity;
    m2d_options options;
    m2d_listings *own_listings; /* if the options bring none */
    /* The paths and the options' sources, but for the images among them. */
    struct named_sources named;

    ARRAY(uint32_t) with_blanks; /* the modules that have one in their name */

    /* Choices that have been made. Each is the index of a module, or `count` for none. */
    struct names asked; /* a name, and perhaps a time stamp */
    ARRAY(uint32_t) answers;
    struct number_map by_page;
    bool has_warned_of_address;
};

/* catalogue.c. modules_free must follow. */
bool modules_list(struct modules *modules, m2d_list paths, const m2d_options *options,
                  m2d_report *report);
void modules_free(struct modules *modules);

/* Reads the module's symbols on the first call. NULL, with one warning, if that is not possible. */
m2d_program *module_open(struct modules *modules, struct module *module, m2d_report *report);

/* Whether a text that has this name means the module. */
bool module_is_called(const struct module *module, struct text name);

/* choice.c: NULL, with one warning for each cause, unless it is certain. */
struct module *modules_choose(struct modules *modules, const struct mention *mention,
                              m2d_report *report);

/* place.c: what lies at the address. It has no routine if that is not known. */
m2d_place modules_place(struct modules *modules, const struct mention *mention, m2d_report *report);

static inline uint64_t module_start(const struct module *module)
{
    return module->load_address ? module->load_address : module->base;
}

#endif
