/* The info command. */
#include <inttypes.h>

#include "cli/cli.h"

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void put_field(struct buffer *out, const char *label, const char *value)
{
    if (!value)
        return;
    put_printf(out, "  %-19s", label);
    put_escaped(out, text_of(value));
    put_printf(out, "\n");
}

static void put_for_people(struct buffer *out, const char *path, const m2d_description *file,
                           uint64_t framed_bytes)
{
    put_escaped(out, text_of(path));
    put_printf(out, ": %s, %s%s%s\n", file->format, file->architecture,
               file->is_converted ? ", converted by map2dwarf" : "",
               file->is_signed ? ", signed" : "");
    if (file->base)
        put_printf(out, "  base               0x%" PRIx64 "\n", file->base);
    if (file->timestamp)
        put_printf(out, "  time stamp         %08" PRIX32 "\n", file->timestamp);
    put_field(out, "build id", file->build_id);
    put_field(out, "PDB", file->pdb);
    put_field(out, "debuglink", file->debug_link);
    put_printf(out, "  debug information  %s", file->kinds.count ? "" : "none");
    for (size_t i = 0; i < file->kinds.count; i++)
        put_printf(out, "%s%s", i ? ", " : "", file->kinds.items[i]);
    put_printf(out, "\n");
    put_field(out, "read from", file->read_from);
    put_printf(out,
               "  counts             %" PRIu64 " units, %" PRIu64 " routines, %" PRIu64
               " variables, %" PRIu64 " lines\n",
               file->units, file->routines, file->variables, file->lines);
    put_field(out, "line numbers", file->lines ? "yes" : "no");
    put_printf(out,
               "  code               %" PRIu64
               " bytes: %.1f%% with a name, %.1f%% with a line, %.1f%% with frames\n",
               file->code_bytes, percent(file->named_bytes, file->code_bytes),
               percent(file->line_bytes, file->code_bytes),
               percent(framed_bytes, file->code_bytes));
    if (file->lineless_count)
        put_printf(out, "  largest units without lines, in bytes:\n");
    for (size_t i = 0; i < file->lineless_count; i++) {
        put_printf(out, "  %17" PRIu64 "  ", file->lineless[i].bytes);
        put_escaped(out, text_of(file->lineless[i].name));
        put_printf(out, "\n");
    }
}

static void put_fields(struct buffer *out, const m2d_description *file, uint64_t framed_bytes)
{
    json_string(out, "format", file->format);
    json_string(out, "architecture", file->architecture);
    if (file->base)
        json_address(out, "base", file->base);
    else
        json_string(out, "base", NULL);
    json_number(out, "timestamp", file->timestamp);
    json_string(out, "build_id", file->build_id);
    json_string(out, "pdb", file->pdb);
    json_string(out, "debuglink", file->debug_link);
    json_bool(out, "converted", file->is_converted);
    json_bool(out, "signed", file->is_signed);
    json_open(out, "debug_information", '[');
    for (size_t i = 0; i < file->kinds.count; i++)
        json_string(out, NULL, file->kinds.items[i]);
    put_number(out, ']', 1);
    json_string(out, "read_from", file->read_from);
    json_counts(out, file->units, file->routines, file->variables, file->lines);
    json_bool(out, "has_lines", file->lines);
    json_number(out, "code_bytes", (int64_t)file->code_bytes);
    json_number(out, "bytes_with_name", (int64_t)file->named_bytes);
    json_number(out, "bytes_with_line", (int64_t)file->line_bytes);
    json_number(out, "bytes_with_frames", (int64_t)framed_bytes);
    json_open(out, "units_without_lines", '[');
    for (size_t i = 0; i < file->lineless_count; i++) {
        json_open(out, NULL, '{');
        json_string(out, "name", file->lineless[i].name);
        json_number(out, "bytes", (int64_t)file->lineless[i].bytes);
        put_number(out, '}', 1);
    }
    put_number(out, ']', 1);
}

static void put_gap_for_people(const m2d_gap *gap, void *out)
{
    put_printf(out, "  no frames          %" PRIu32 " bytes at ", gap->size);
    put_escaped(out, text_of(gap->routine));
    put_printf(out, "+0x%" PRIx32 "\n", gap->offset);
}

static void put_gap_fields(const m2d_gap *gap, void *out)
{
    json_open(out, NULL, '{');
    json_string(out, "routine", gap->routine);
    json_address(out, "rva", gap->rva);
    json_number(out, "bytes", gap->size);
    put_number(out, '}', 1);
}

bool show_info(const struct arguments *arguments, const char *path, struct buffer *out,
               m2d_report *report)
{
    uint64_t framed_bytes;
    m2d_program *program = m2d_open(path, &arguments->options, report);
    bool succeeded = program && m2d_frames(program, &framed_bytes, NULL, NULL, report);
    bool lists_gaps = arguments->shown == M2D_DETAIL;
    if (succeeded) {
        m2d_description file = m2d_describe(program);
        if (!arguments->wants_json) {
            put_for_people(out, path, &file, framed_bytes);
            succeeded =
                !lists_gaps || m2d_frames(program, &framed_bytes, put_gap_for_people, out, report);
        } else {
            put_fields(out, &file, framed_bytes);
            if (lists_gaps) {
                json_open(out, "without_frames", '[');
                succeeded = m2d_frames(program, &framed_bytes, put_gap_fields, out, report);
                put_number(out, ']', 1);
            }
        }
    }
    m2d_close(program);
    return succeeded;
}
