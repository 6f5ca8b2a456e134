#include "read/dwarf/session.h"

#include <stdio.h>

/* libdwarf may look a few bytes past the end of a damaged section. */
enum { SECTION_MARGIN = 16 };

static bool is_needed(const char *name)
{
    static const char *const needed[] = {"info",     "abbrev",      "line",    "str",
                                         "line_str", "str_offsets", "addr",    "ranges",
                                         "rnglists", "loc",         "loclists"};
    struct text rest = text_of(name);
    for (size_t i = text_take(&rest, ".debug_") ? 0 : COUNT_OF(needed); i < COUNT_OF(needed); i++)
        if (text_is(rest, needed[i]))
            return true;
    return false;
}

bool dwarf_sections_add(struct dwarf_sections *sections, const char *name, struct buffer *content)
{
    struct dwarf_bytes section = {.size = content->count};
    snprintf(section.name, sizeof section.name, "%s", name);
    put_zeros(content, SECTION_MARGIN);
    section.bytes = content->items;
    if (!content->has_failed && ARRAY_PUSH(*sections, section))
        return true;
    buffer_close(content);
    return false;
}

bool dwarf_sections_load(struct dwarf_sections *sections, const struct pe_image *image,
                         m2d_report *report)
{
    *sections = (struct dwarf_sections){.path = image->file.path, .is64 = image->layout.is64};
    if (section_named(&image->layout, ".zdebug_info"))
        return FAIL(
            report, sections->path,
            "its DWARF is compressed\nRun objcopy --decompress-debug-sections on it first.");
    for (size_t i = 0; i < image->layout.count; i++) {
        const struct section *section = &image->layout.items[i];
        struct view content = pe_section_view(image, section);
        if (!content.size || !is_needed(section->name) ||
            section != section_named(&image->layout, section->name))
            continue;
        struct buffer bytes = {0};
        bytes.has_failed = !buffer_room(&bytes, (size_t)content.size + SECTION_MARGIN) ||
                           !view_copy(&content, &bytes, report);
        if (!dwarf_sections_add(sections, section->name, &bytes))
            return false;
    }
    return true;
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
    FOR_EACH (struct dwarf_bytes, section, *sections)
        free(section->bytes);
    free(sections->items);
    *sections = (struct dwarf_sections){0};
}

static const struct dwarf_sections *sections_of(void *object)
{
    return ((struct session *)object)->sections;
}

/* libdwarf takes section 0 to be an empty one, as in ELF. */
static int describe_section(void *object, section_index index,
                            Dwarf_Obj_Access_Section_a *described, int *error)
{
    (void)error;
    static const struct dwarf_bytes none;
    const struct dwarf_bytes *section = index ? &sections_of(object)->items[index - 1] : &none;
#if LIBDWARF_IS_DATED
    *described = (Dwarf_Obj_Access_Section_a){.name = section->name, .size = section->size};
#else
    *described = (Dwarf_Obj_Access_Section_a){.as_name = section->name, .as_size = section->size};
#endif
    return DW_DLV_OK;
}

static int load_section(void *object, section_index index, Dwarf_Small **bytes, int *error)
{
    (void)error;
    *bytes = index ? sections_of(object)->items[index - 1].bytes : NULL;
    return index ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

static byte_order little_endian(void *object)
{
    (void)object;
    return LITTLE_END;
}

static Dwarf_Small length_size(void *object)
{
    (void)object;
    return 4;
}

static Dwarf_Small pointer_size(void *object)
{
    return sections_of(object)->is64 ? 8 : 4;
}

static Dwarf_Unsigned section_count(void *object)
{
    return sections_of(object)->count + 1;
}

#if LIBDWARF_IS_DATED
static const Dwarf_Obj_Access_Methods_a METHODS = {
    describe_section, little_endian, length_size, pointer_size, section_count, load_section, NULL};
#else
static Dwarf_Unsigned file_size(void *object)
{
    Dwarf_Unsigned size = 0;
    FOR_EACH (const struct dwarf_bytes, section, *sections_of(object))
        size += section->size + SECTION_MARGIN;
    return size;
}

static const Dwarf_Obj_Access_Methods_a METHODS = {.om_get_section_info = describe_section,
                                                   .om_get_byte_order = little_endian,
                                                   .om_get_length_size = length_size,
                                                   .om_get_pointer_size = pointer_size,
                                                   .om_get_filesize = file_size,
                                                   .om_get_section_count = section_count,
                                                   .om_load_section = load_section};
#endif

bool session_damaged(struct session *session, const char *fault)
{
    if (!session->has_failed)
        NOTE(session->report, M2D_ERROR, session->sections->path,
             "its DWARF is damaged: %s\nBuild or convert the program again.", fault);
    session->has_failed = true;
    return false;
}

bool found(struct session *session, int result)
{
    if (result == DW_DLV_ERROR) {
        session->has_failed |= dwarf_errno(session->error) == DW_DLE_ALLOC_FAIL;
        session_damaged(session, dwarf_errmsg(session->error));
        dwarf_dealloc_error(session->debug, session->error);
        session->error = NULL;
    }
    return result == DW_DLV_OK && !session->has_failed;
}

bool session_open(struct session *session, const struct dwarf_sections *sections,
                  m2d_report *report)
{
    *session =
        (struct session){.sections = sections, .access = {session, &METHODS}, .report = report};
    return found(session, dwarf_object_init_b(&session->access, NULL, NULL, DW_GROUPNUMBER_ANY,
                                              &session->debug, &session->error)) ||
           session_damaged(session, "its sections are empty");
}

bool session_close(struct session *session)
{
    if (session->debug)
        dwarf_object_finish(session->debug);
    session->debug = NULL;
    return !session->has_failed;
}

Dwarf_Die next_unit(struct session *session)
{
    Dwarf_Die unit;
    if (!found(session,
               dwarf_next_cu_header_d(session->debug, true, NULL, &session->version, NULL, NULL,
                                      NULL, NULL, NULL, NULL, NULL, NULL, &session->error)) ||
        !found(session, dwarf_siblingof_b(session->debug, NULL, true, &unit, &session->error)))
        return NULL;
    session->base = 0;
    found(session, dwarf_lowpc(unit, &session->base, &session->error));
    return unit;
}

Dwarf_Die first_child(struct session *session, Dwarf_Die parent)
{
    Dwarf_Die child;
    return found(session, dwarf_child(parent, &child, &session->error)) ? child : NULL;
}

Dwarf_Die next_sibling(struct session *session, Dwarf_Die entry)
{
    Dwarf_Die sibling;
    bool has_one =
        found(session, dwarf_siblingof_b(session->debug, entry, true, &sibling, &session->error));
    if (has_one && offset_of_entry(session, sibling) <= offset_of_entry(session, entry))
        has_one = session_damaged(session, "its entries go in a circle");
    dwarf_dealloc_die(entry);
    return has_one ? sibling : NULL;
}

Dwarf_Die entry_at(struct session *session, Dwarf_Off offset)
{
    Dwarf_Die entry;
    return offset && found(session,
                           dwarf_offdie_b(session->debug, offset, true, &entry, &session->error))
               ? entry
               : NULL;
}

Dwarf_Attribute attribute_of(struct session *session, Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    return found(session, dwarf_attr(entry, name, &attribute, &session->error)) ? attribute : NULL;
}

Dwarf_Half tag_of(struct session *session, Dwarf_Die entry)
{
    Dwarf_Half tag;
    return found(session, dwarf_tag(entry, &tag, &session->error)) ? tag : 0;
}

Dwarf_Off offset_of_entry(struct session *session, Dwarf_Die entry)
{
    Dwarf_Off offset;
    return found(session, dwarf_dieoffset(entry, &offset, &session->error)) ? offset : 0;
}

struct text string_of(struct session *session, Dwarf_Die entry, Dwarf_Half name)
{
    char *string;
    return text_of(found(session, dwarf_die_text(entry, name, &string, &session->error)) ? string
                                                                                         : "");
}

struct cursor expression_of(struct session *session, Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Attribute attribute = attribute_of(session, entry, name);
    Dwarf_Half form = 0;
    Dwarf_Block *block;
    Dwarf_Unsigned size = 0;
    Dwarf_Ptr bytes = NULL;
    if (attribute && found(session, dwarf_whatform(attribute, &form, &session->error)) &&
        form == DW_FORM_exprloc) {
        found(session, dwarf_formexprloc(attribute, &size, &bytes, &session->error));
    } else if ((form == DW_FORM_block1 || form == DW_FORM_block2 || form == DW_FORM_block) &&
               found(session, dwarf_formblock(attribute, &block, &session->error))) {
        size = block->bl_len;
        bytes = block->bl_data;
        dwarf_dealloc(session->debug, block, DW_DLA_BLOCK);
    }
    if (attribute)
        dwarf_dealloc_attribute(attribute);
    return cursor_over(bytes, session->has_failed ? 0 : (size_t)size);
}

Dwarf_Off origin_of(struct session *session, Dwarf_Die entry)
{
    Dwarf_Off offset = 0;
    Dwarf_Attribute attribute = attribute_of(session, entry, DW_AT_abstract_origin);
    if (!attribute && !(attribute = attribute_of(session, entry, DW_AT_specification)) &&
        !(attribute = attribute_of(session, entry, DW_AT_call_origin)))
        return 0;
    found(session, dwarf_global_formref(attribute, &offset, &session->error));
    dwarf_dealloc_attribute(attribute);
    return offset;
}

static void add_range(struct session *session, struct address_ranges *ranges, Dwarf_Addr start,
                      Dwarf_Addr end)
{
    session->has_failed |= start < end && !ARRAY_PUSH(*ranges, (struct address_range){start, end});
}

/* Up to DWARF 4. */
static void read_ranges(struct session *session, Dwarf_Die entry, Dwarf_Off offset,
                        struct address_ranges *ranges)
{
    Dwarf_Ranges *list;
    Dwarf_Signed count;
    Dwarf_Unsigned size;
    Dwarf_Addr base = session->base;
    if (!found(session, dwarf_get_ranges_b(session->debug, offset, entry, &offset, &list, &count,
                                           &size, &session->error)))
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        if (list[i].dwr_type == DW_RANGES_ADDRESS_SELECTION)
            base = list[i].dwr_addr2;
        else
            add_range(session, ranges, base + list[i].dwr_addr1, base + list[i].dwr_addr2);
    }
    dwarf_dealloc_ranges(session->debug, list, count);
}

static void read_range_list(struct session *session, Dwarf_Attribute attribute, Dwarf_Half form,
                            Dwarf_Unsigned value, struct address_ranges *ranges)
{
    Dwarf_Rnglists_Head list;
    Dwarf_Unsigned count, offset, first, second, start, end;
    if (!found(session, dwarf_rnglists_get_rle_head(attribute, form, value, &list, &count, &offset,
                                                    &session->error)))
        return;
    for (Dwarf_Unsigned i = 0; i < count; i++) {
        unsigned size, kind;
        Dwarf_Bool is_unknown;
        if (found(session,
                  dwarf_get_rnglists_entry_fields_a(list, i, &size, &kind, &first, &second,
                                                    &is_unknown, &start, &end, &session->error)) &&
            !is_unknown && kind != DW_RLE_end_of_list && kind != DW_RLE_base_address &&
            kind != DW_RLE_base_addressx)
            add_range(session, ranges, start, end);
    }
    dwarf_dealloc_rnglists_head(list);
}

void code_of(struct session *session, Dwarf_Die entry, struct address_ranges *ranges)
{
    Dwarf_Addr low, high;
    Dwarf_Half form;
    enum Dwarf_Form_Class class;
    ranges->count = 0;
    if (found(session, dwarf_lowpc(entry, &low, &session->error)) &&
        found(session, dwarf_highpc_b(entry, &high, &form, &class, &session->error))) {
        add_range(session, ranges, low, class == DW_FORM_CLASS_CONSTANT ? low + high : high);
        return;
    }
    Dwarf_Attribute attribute = attribute_of(session, entry, DW_AT_ranges);
    Dwarf_Unsigned value;
    if (!attribute)
        return;
    if (found(session, dwarf_whatform(attribute, &form, &session->error)) &&
        found(session, form == DW_FORM_sec_offset
                           ? dwarf_global_formref(attribute, &value, &session->error)
                           : dwarf_formudata(attribute, &value, &session->error))) {
        if (session->version >= 5)
            read_range_list(session, attribute, form, value, ranges);
        else
            read_ranges(session, entry, value, ranges);
    }
    dwarf_dealloc_attribute(attribute);
}
