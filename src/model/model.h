/* What is known of one program: the meeting point of all readers and writers.
 *
 * A reader adds units, ranges, routines, lines and variables in any order, and model_finish then
 * applies the rules that hold for every source. Writers see only a finished model, in which:
 *   - ranges are sorted, do not overlap, and each lies in one section;
 *   - routines are sorted, do not overlap, and each has a name and a size and lies in one range;
 *   - a routine's lines lie in it, at rising addresses, and each reaches to the next;
 *   - each line's file has a name;
 *   - variables are sorted by unit and then by address, and each lies in a section.
 * All text is UTF-8 with no NUL in it, and is followed by one. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "base/buffer.h"
#include "base/digest.h"
#include "base/names.h"
#include "base/report.h"
#include "model/frames.h"
#include "model/layout.h"
#include "model/lines.h"
#include "model/scopes.h"
#include "model/types.h"

/* A stretch of the image under the number that a map gives it. */
struct segment {
    uint32_t label; /* its four digits, read as hexadecimal */
    uint32_t rva, size;
};

enum language { LANGUAGE_PASCAL, LANGUAGE_CXX };

struct unit {
    struct text name;
    enum language language;
    uint32_t first_range; /* or NONE */
    uint32_t first_variable, variable_count;
};

/* A stretch of code or data that belongs to one unit. */
struct range {
    uint32_t start, end;
    uint32_t unit;
    uint32_t next_of_unit; /* or NONE */
    uint32_t first_routine, routine_count;
};

/* Where a routine's name came from. In a merge, the earlier kind wins. */
enum naming {
    NAMING_DECLARED, /* as the programmer wrote it */
    NAMING_DERIVED,  /* from a mangled name or from scopes, which may have lost something */
    NAMING_CASELESS, /* from Free Pascal's mangling, which has all but the letter case */
    NAMING_MADE_UP,  /* by map2dwarf, for code that the source does not name */
};

/* A reader may leave the size 0: the routine then runs to the next, or to the end of its range.
 * It may leave the name empty to mark data, which ends the routine before it. */
struct routine {
    uint32_t start, size;
    struct text name;
    uint32_t first_line, line_count;
    uint32_t scope;
    uint8_t naming; /* an enum naming */
    bool is_in_compilers_dwarf;
};

struct variable {
    uint32_t rva, unit;
    struct text name;
    uint32_t type;
};

/* What --source-dir and --path-map have made of a source file. */
struct file_facts {
    bool is_as_asked; /* its path is the one that they gave it */
    bool has_md5;
    uint8_t md5[MD5_SIZE];
};

/* Oddities that every real source has. */
struct dropped {
    uint64_t symbols, aliases, lines;
};

/* What a source tells of a routine beyond its name. */
struct name_hint {
    uint32_t rva;
    uint32_t outer; /* the start of the routine that it is nested in, or 0 */
    /* Its Itanium name, or empty. Few are needed, so none is demangled early. */
    struct text mangled;
};

/* The addresses at which a source says that data starts within code. */
struct fences {
    uint32_t *items;
    size_t count, capacity;
};

/* Lines and files share nothing with the rest, so a reader may add them on a second thread. */
struct model {
    struct layout layout;
    ARRAY(struct segment) segments;
    struct names unit_names;
    ARRAY(struct unit) units;
    ARRAY(struct range) ranges;
    ARRAY(struct routine) routines;
    ARRAY(struct variable) variables;
    struct fences fences;
    ARRAY(struct name_hint) name_hints; /* sorted, once the model is finished */
    struct types types;
    struct scopes scopes;
    struct frames frames; /* readers leave them empty: they come from the code */
    struct pool pool;
    bool is_spelled_for_pdb; /* so no other output may be written from it */

    struct line_table lines;
    struct names files;
    struct file_facts *file_facts; /* for each file, or NULL */
};

struct model_counts {
    uint64_t units, routines, variables, lines;
};

static inline uint32_t routine_end(const struct routine *routine)
{
    return routine->start + routine->size;
}

/* The items of a finished model that belong to another, in a form that FOR_EACH takes. */
struct routines {
    const struct routine *items;
    size_t count;
};
struct variables {
    const struct variable *items;
    size_t count;
};

static inline struct routines routines_of(const struct model *model, const struct range *range)
{
    size_t count = range->routine_count;
    return (struct routines){count ? model->routines.items + range->first_routine : NULL, count};
}

static inline struct lines lines_of(const struct model *model, const struct routine *routine)
{
    return lines_between(&model->lines, routine->first_line,
                         routine->first_line + routine->line_count);
}

static inline struct variables variables_of(const struct model *model, const struct unit *unit)
{
    size_t count = unit->variable_count;
    return (struct variables){count ? model->variables.items + unit->first_variable : NULL, count};
}

static inline struct span span_of(const struct routine *routine)
{
    return (struct span){routine->start, routine_end(routine)};
}

/* The routine's root scope. NULL if nothing is known of what lies within it. */
static inline const struct scope *scope_of(const struct model *model, const struct routine *routine)
{
    return routine->scope ? &model->scopes.items[routine->scope - 1] : NULL;
}

void model_free(struct model *model);

/* Filling. Names are copied, except where a reader builds one in the model's pool itself. */

/* The unit of that name in any letter case, which is added if it is new. NONE if memory ran out. */
uint32_t model_add_unit(struct model *model, struct text name, enum language language);
/* Clips the range to its section, and drops one that lies in none. */
bool model_add_range(struct model *model, uint32_t unit, uint64_t start, uint64_t size);
bool model_add_routine(struct model *model, uint32_t start, uint32_t size, struct text name);
bool model_add_variable(struct model *model, uint32_t unit, uint32_t rva, struct text name);

/* Sorts the ranges and clips their overlaps. A reader calls it early to use model_range_at. */
bool model_settle_ranges(struct model *model);
/* Adds what it leaves out to the counts in `dropped`. */
bool model_finish(struct model *model, struct dropped *dropped);
/* Links units, ranges, routines and variables again after some were added or removed. */
bool model_link(struct model *model, struct dropped *dropped);
/* Drops {Unit} marks, and the units of generic arguments. */
bool model_shorten_names(struct model *model);
/* The same for one name, which ends in a NUL. */
void put_short_name(const struct model *model, struct text name, struct buffer *out);

/* Both take the other's names, so it can only be freed afterwards. */
/* Adds all of one unfinished model to another. */
bool model_append(struct model *model, struct model *other);
/* Fills the gaps of one finished model from another, and leaves it finished. */
bool model_merge(struct model *model, struct model *other);

/* Gives each file the path and the facts at its index, and makes one file of those whose paths are
 * then equal. */
bool model_rename_files(struct model *model, const struct text *paths,
                        const struct file_facts *facts);

/* Asking. Each returns NULL where there is nothing. */

/* `near`, a range that was found before or NULL, makes a walk in order of address cheap. */
const struct range *model_range_at(const struct model *model, uint32_t rva,
                                   const struct range *near);
const struct routine *model_routine_at(const struct model *model, uint32_t rva);
/* Its number is 0 where there is none. */
struct line model_line_at(const struct model *model, const struct routine *routine, uint32_t rva);

/* Appends the names of some routines, each with its NUL, and drains the buffer as it goes. */
void put_routine_names(struct routines routines, struct buffer *out);

struct model_counts model_count(const struct model *model);

/* Folds everything that a writer can see into the digest. */
bool model_digest(const struct model *model, unsigned threads, struct digest *digest,
                  m2d_report *report);

#endif
