/* The lookup command. */
#include <inttypes.h>

#include "cli/cli.h"

enum { INPUT_SIZE = 64 << 10, LONGEST_ADDRESS = 40 };

struct lookup {
    const struct arguments *arguments;
    const char *path;
    m2d_program *program;
    struct buffer out;
    uint64_t line; /* of standard input, or 0 */
    bool has_failed;
};

static bool complain(struct lookup *lookup, struct text word, const char *fault, const char *remedy)
{
    char *cause = string_printf("\"%.*s\" %s", TEXT_ARGS(word), fault);
    m2d_message message = {M2D_ERROR, lookup->line ? "standard input" : lookup->path, lookup->line,
                           cause ? cause : fault, remedy};
    emit(&lookup->out, stdout, FOR_PROGRAMS);
    print_report(&(m2d_report){.items = &message, .count = 1}, M2D_ERROR);
    free(cause);
    lookup->has_failed = true;
    return false;
}

static bool parse_rva(struct lookup *lookup, struct text word, uint64_t *rva)
{
    const struct arguments *arguments = lookup->arguments;
    const char *colon = text_find(word, ":");
    uint64_t segment = 0, start = arguments->options.load_address ? arguments->options.load_address
                                                                  : m2d_base(lookup->program);
    if (!parse_address(colon ? text_between(colon + 1, text_end(word)) : word, rva) ||
        (colon && !parse_address(text_between(word.at, colon), &segment)))
        return complain(lookup, word, "is not an address",
                        "Write it in hexadecimal, as 0x401000, or as a map does: 0001:00001234.");
    if (colon &&
        (segment > UINT16_MAX || !m2d_segment_rva(lookup->program, (uint32_t)segment, &start)))
        return complain(lookup, word, "names a segment that the file does not have",
                        "Look it up in the map itself.");
    if (colon && !m2d_segment_holds(lookup->program, (uint32_t)segment, *rva))
        return complain(
            lookup, word, "lies past the end of its segment",
            "Check that the address is from this build, and look it up in the map itself.");
    if (!colon && !arguments->takes_rvas && !start)
        return complain(lookup, word, "cannot be placed: the file does not record the image's base",
                        "Pass --rva or --load-address, or put the image beside the file.");
    *rva = colon ? start + *rva : arguments->takes_rvas ? *rva : *rva - start;
    return true;
}

static void put_line(struct buffer *out, const m2d_place *place)
{
    put_text(out, text_of("  "));
    put_escaped(out, text_of(place->file ? place->file : "??"));
    put_digits(out, ":", place->line, 10);
}

/* One line for each address, also in inlined code, so that a pipe's reader can count answers. */
static void put_for_people(struct buffer *out, struct text word, const m2d_place *frames,
                           size_t count)
{
    put_escaped(out, word);
    put_text(out, text_of("  "));
    put_escaped(out, text_of(frames->routine ? frames->routine : "??"));
    if (frames->routine)
        put_digits(out, "+0x", frames->offset, 16);
    put_line(out, frames);
    for (size_t i = 1; i < count; i++) {
        put_text(out, text_of("  >  "));
        put_escaped(out, text_of(frames[i].routine));
        put_line(out, &frames[i]);
    }
}

static void put_fields(struct buffer *out, struct text word, const m2d_place *frames, size_t count)
{
    json_open(out, NULL, '{');
    json_text(out, "address", word);
    json_string(out, "routine", frames->routine);
    json_number(out, "offset", frames->offset);
    json_string(out, "file", frames->file);
    json_number(out, "line", frames->line);
    if (count < 2)
        return;
    json_open(out, "inlined", '[');
    for (size_t i = 1; i < count; i++) {
        json_open(out, NULL, '{');
        json_string(out, "routine", frames[i].routine);
        json_string(out, "file", frames[i].file);
        json_number(out, "line", frames[i].line);
        put_number(out, '}', 1);
    }
    put_number(out, ']', 1);
}

/* A unit is read on its first hit, so that is when its damage shows. */
static void report_unreadable(struct lookup *lookup)
{
    m2d_report report = {0};
    if (m2d_check_reading(lookup->program, &report))
        return;
    emit(&lookup->out, stdout, FOR_PROGRAMS);
    print_report(&report, lookup->arguments->shown);
    m2d_report_free(&report);
    lookup->has_failed = true;
}

static void put_variable(const m2d_variable *variable, void *context)
{
    struct lookup *lookup = context;
    struct buffer *out = &lookup->out;
    const char *kind = variable->is_parameter ? "parameter" : "variable";
    if (lookup->arguments->wants_json) {
        json_open(out, NULL, '{');
        json_string(out, "name", variable->name);
        json_string(out, "kind", kind);
        json_string(out, "inlined", variable->inlined);
        json_string(out, "place", variable->place);
        put_number(out, '}', 1);
        return;
    }
    put_printf(out, "\n  %s ", kind);
    put_escaped(out, text_of(variable->name));
    if (variable->inlined) {
        put_printf(out, " of inlined ");
        put_escaped(out, text_of(variable->inlined));
    }
    put_printf(out, ": ");
    put_escaped(out, text_of(variable->place));
}

static void put_variables(struct lookup *lookup, uint64_t rva)
{
    m2d_report report = {0};
    bool is_json = lookup->arguments->wants_json;
    if (is_json)
        json_open(&lookup->out, "variables", '[');
    size_t before = lookup->out.count;
    lookup->has_failed |= !m2d_variables(lookup->program, rva, put_variable, lookup, &report);
    put_printf(&lookup->out, "%s",
               is_json                       ? "]"
               : lookup->out.count == before ? "\n  no variables are recorded here"
                                             : "");
    print_report(&report, lookup->arguments->shown);
    m2d_report_free(&report);
}

/* A bad address is answered too, so that a program at the other end of a pipe is not kept
 * waiting. */
static void answer(struct lookup *lookup, struct text word)
{
    uint64_t rva = 0;
    bool is_address = parse_rva(lookup, word, &rva);
    m2d_place frames[M2D_MAX_FRAMES];
    frames[0] = (m2d_place){0};
    size_t count = is_address ? m2d_lookup_frames(lookup->program, rva, frames, M2D_MAX_FRAMES) : 0;
    if (!count)
        report_unreadable(lookup);
    (lookup->arguments->wants_json ? put_fields : put_for_people)(&lookup->out, word, frames,
                                                                  MIN(count, M2D_MAX_FRAMES));
    if (lookup->arguments->wants_variables)
        put_variables(lookup, is_address ? rva : UINT64_MAX);
    put_text(&lookup->out, text_of(lookup->arguments->wants_json ? "}\n" : "\n"));
}

static void answer_line(struct lookup *lookup, struct text line)
{
    if (!lookup->line++)
        text_take(&line, "\xEF\xBB\xBF");
    while (text_ends(line, "\r") || text_ends(line, "\x1A"))
        line.size--;
    line = text_trim(line);
    if (line.size)
        answer(lookup, line);
}

/* It answers all that it has before it waits for more. */
static void answer_input(struct lookup *lookup)
{
    char input[INPUT_SIZE];
    size_t kept = 0;
    for (ptrdiff_t size;
         !ferror(stdout) && (size = read_input(input + kept, sizeof input - kept)) > 0;) {
        struct text rest = {input, kept + (size_t)size};
        for (const char *end; (end = text_find(rest, "\n"));
             rest = text_between(end + 1, text_end(rest)))
            answer_line(lookup, text_between(rest.at, end));
        kept = MIN(rest.size, sizeof input / 2);
        memmove(input, rest.at, kept);
        emit(&lookup->out, stdout, FOR_PROGRAMS);
        fflush(stdout);
    }
    answer_line(lookup, (struct text){input, kept});
}

int run_lookup(const struct arguments *arguments)
{
    m2d_list words = arguments->operands;
    m2d_report report = {0};
    m2d_options options = arguments->options;
    options.reads_on_demand = options.reads_any_source = true;
    struct lookup lookup = {.arguments = arguments,
                            .path = words.items[0],
                            .program = m2d_open(words.items[0], &options, &report)};
    print_report(&report, arguments->shown);
    m2d_report_free(&report);
    if (lookup.program && !m2d_has_routines(lookup.program)) {
        report_unreadable(&lookup);
        m2d_message message = {M2D_ERROR, lookup.path, 0, "it has no debug information",
                               "Convert it first, or say where its map is with --from."};
        print_report(&(m2d_report){.items = &message, .count = 1}, M2D_ERROR);
        lookup.has_failed = true;
    } else if (lookup.program) {
        for (size_t i = 1; i < words.count; i++)
            answer(&lookup, text_of(words.items[i]));
        if (words.count == 1)
            answer_input(&lookup);
    }
    emit(&lookup.out, stdout, FOR_PROGRAMS);
    lookup.has_failed |= !buffer_close(&lookup.out) || !lookup.program;
    m2d_close(lookup.program);
    return lookup.has_failed ? EXIT_FAILED : EXIT_DONE;
}
