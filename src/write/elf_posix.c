#include <errno.h>
#include <gelf.h>

#include "write/dwarf/dwarf.h"
#include "write/unwind_tables.h"
/* An ELF side file, for Linux tools that look at a program under Wine: its code, symbols and
 * DWARF. */

enum { MAX_ELF_SECTIONS = MAX_SECTIONS + DWARF_SECTION_COUNT + 7, SEGMENTS_AT = 128 };

/* Right behind the largest ELF header lie this mark and then the build id. */
static const char OWN_MARK[16] = "map2dwarf";
enum { OWN_MARK_AT = 64, OWN_ID_AT = OWN_MARK_AT + sizeof OWN_MARK };

struct elf_section {
    GElf_Shdr header;
    struct buffer content;
};

/* The sections are put together in memory, and libelf then writes them where we placed them. */
struct elf {
    const struct model *model;
    struct elf_section items[MAX_ELF_SECTIONS]; /* the first is ELF's section 1 */
    size_t count;
    struct buffer section_names;
    uint64_t end;
    const struct elf_section *frame_header; /* with .eh_frame after it, or NULL */
};

static struct elf_section *add_section(struct elf *elf, const char *name, uint32_t type)
{
    struct elf_section *section = &elf->items[elf->count++];
    section->header = (GElf_Shdr){
        .sh_name = (uint32_t)elf->section_names.count, .sh_type = type, .sh_addralign = 1};
    put_string(&elf->section_names, text_of(name));
    return section;
}

static void place(struct elf *elf, struct elf_section *section, uint64_t wanted)
{
    section->header.sh_offset = align_up(MAX(wanted, elf->end), section->header.sh_addralign);
    if (section->header.sh_type != SHT_NOBITS)
        section->header.sh_size = section->content.count;
    elf->end = section->header.sh_offset + section->content.count;
}

/* perf turns an address into an offset in the image's file, so the code keeps its offset here. */
static bool add_image_sections(struct elf *elf, const struct pe_image *code,
                               const struct layout *placed, m2d_report *report)
{
    const struct layout *layout = &elf->model->layout;
    for (size_t i = 0; i < layout->count; i++) {
        const struct section *from = &layout->items[i];
        bool has_bytes = code && section_is_code(from);
        struct elf_section *section = add_section(elf,
                                                  text_starts(text_of(from->name), ".debug") ||
                                                          strcmp(from->name, ".symtab") == 0
                                                      ? ".unused"
                                                      : from->name,
                                                  has_bytes ? SHT_PROGBITS : SHT_NOBITS);
        section->header.sh_flags = SHF_ALLOC | (section_is_code(from) ? SHF_EXECINSTR : SHF_WRITE);
        section->header.sh_addr = layout->base + from->rva;
        section->header.sh_size = from->size;
        struct view bytes = has_bytes ? pe_section_view(code, from) : (struct view){0};
        if (!view_copy(&bytes, &section->content, report))
            return false;
        put_zeros(&section->content, has_bytes ? from->size - (size_t)bytes.size : 0);
        place(elf, section, has_bytes ? placed->items[i].raw_at : 0);
    }
    return true;
}

/* The GUID's bytes in the order in which it is printed, as binutils reads it from an image. */
static void add_build_id(struct elf *elf, struct digest guid)
{
    struct elf_section *section = add_section(elf, ".note.gnu.build-id", SHT_NOTE);
    const uint32_t header[] = {sizeof ELF_NOTE_GNU, DIGEST_SIZE, NT_GNU_BUILD_ID};
    put_bytes(&section->content, header, sizeof header);
    put_string(&section->content, text_of(ELF_NOTE_GNU));
    put_bytes(&section->content, guid_as_printed(guid).bytes, DIGEST_SIZE);
    section->header.sh_addralign = 4;
    place(elf, section, 0);
}

/* Takes the tables' buffers. They lie in the room that the image keeps for them, if it does. */
static void add_unwind_tables(struct elf *elf, struct unwind_tables *tables, struct section room)
{
    if (!tables->frames.count)
        return;
    struct elf_section *header = add_section(elf, ".eh_frame_hdr", SHT_PROGBITS),
                       *frames = add_section(elf, ".eh_frame", SHT_PROGBITS);
    header->header.sh_addr = elf->model->layout.base + room.rva;
    frames->header.sh_addr = header->header.sh_addr + tables->frames_offset;
    header->header.sh_flags = frames->header.sh_flags = SHF_ALLOC;
    header->header.sh_addralign = 8;
    header->content = tables->header;
    frames->content = tables->frames;
    place(elf, header, room.raw_at);
    place(elf, frames, header->header.sh_offset + tables->frames_offset);
    *tables = (struct unwind_tables){0};
    elf->frame_header = header;
}

static bool add_dwarf(struct elf *elf)
{
    struct dwarf dwarf;
    bool succeeded = dwarf_plan(&dwarf, elf->model, NULL);
    dwarf.folder = ".";
    for (size_t i = 0; succeeded && i < DWARF_SECTION_COUNT; i++) {
        struct buffer content = {0};
        DWARF_SECTIONS[i].write(&dwarf, &content);
        if (!content.count && !content.has_failed) {
            buffer_close(&content);
            continue;
        }
        struct elf_section *section = add_section(elf, DWARF_SECTIONS[i].name, SHT_PROGBITS);
        section->content = content;
        place(elf, section, 0);
    }
    dwarf_free(&dwarf);
    return succeeded;
}

static void put_symbol(const struct layout *layout, struct text name, uint32_t rva, uint32_t size,
                       struct buffer *table, struct buffer *names)
{
    uint8_t kind = GELF_ST_INFO(STB_GLOBAL, size ? STT_FUNC : STT_OBJECT);
    uint16_t section = section_number(layout, section_at(layout, rva));
    if (layout->is64)
        put_bytes(table,
                  &(Elf64_Sym){(uint32_t)names->count, kind, 0, section, layout->base + rva, size},
                  sizeof(Elf64_Sym));
    else
        put_bytes(table,
                  &(Elf32_Sym){(uint32_t)names->count, (uint32_t)(layout->base + rva), size, kind,
                               0, section},
                  sizeof(Elf32_Sym));
    put_string(names, name);
}

static void add_symbols(struct elf *elf)
{
    const struct model *model = elf->model;
    struct elf_section *table = add_section(elf, ".symtab", SHT_SYMTAB),
                       *names = add_section(elf, ".strtab", SHT_STRTAB);
    table->header.sh_entsize = model->layout.is64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    table->header.sh_addralign = address_size(&model->layout);
    table->header.sh_link = (uint32_t)elf->count;
    table->header.sh_info = 1; /* the first global one */
    put_zeros(&table->content, table->header.sh_entsize);
    put_number(&names->content, 0, 1);
    FOR_EACH (const struct routine, routine, model->routines)
        put_symbol(&model->layout, routine->name, routine->start, routine->size, &table->content,
                   &names->content);
    FOR_EACH (const struct variable, variable, model->variables)
        put_symbol(&model->layout, variable->name, variable->rva, 0, &table->content,
                   &names->content);
    place(elf, table, 0);
    place(elf, names, 0);
}

static bool write_section(Elf *file, struct elf_section *section)
{
    Elf_Scn *written = elf_newscn(file);
    Elf_Data *data = written ? elf_newdata(written) : NULL;
    if (data)
        *data = (Elf_Data){.d_buf = section->content.items,
                           .d_type = ELF_T_BYTE,
                           .d_version = EV_CURRENT,
                           .d_size = section->header.sh_size,
                           .d_align = 1};
    return data && gelf_update_shdr(written, &section->header);
}

/* One for each section of code. Unwind tables need two, and one at the base, from which perf
 * counts. There is little room before the code, so data has none. */
static size_t segment_count(const struct layout *layout, bool has_frames)
{
    size_t count = has_frames ? 3 : 0;
    for (size_t i = 0; i < layout->count; i++)
        count += section_is_code(&layout->items[i]);
    return count;
}

static bool write_segments(const struct elf *elf, Elf *file)
{
    int count = 0;
    uint64_t base = elf->model->layout.base;
    if (elf->frame_header &&
        !gelf_update_phdr(file, count++,
                          &(GElf_Phdr){PT_LOAD, PF_R, 0, base, base, SEGMENTS_AT, SEGMENTS_AT, 1}))
        return false;
    FOR_EACH (const struct elf_section, section, *elf) {
        const GElf_Shdr *header = &section->header;
        GElf_Phdr segment = {PT_LOAD,           PF_R | PF_X,
                             header->sh_offset, header->sh_addr,
                             header->sh_addr,   section->content.count,
                             header->sh_size,   1};
        if ((header->sh_flags & SHF_EXECINSTR) && !gelf_update_phdr(file, count++, &segment))
            return false;
    }
    if (!elf->frame_header)
        return true;
    const GElf_Shdr *header = &elf->frame_header->header, *table = &elf->frame_header[1].header;
    uint64_t size = table->sh_addr + table->sh_size - header->sh_addr;
    GElf_Phdr both = {PT_LOAD, PF_R, header->sh_offset, header->sh_addr, header->sh_addr, size,
                      size,    1},
              index = both;
    index.p_type = PT_GNU_EH_FRAME;
    index.p_filesz = index.p_memsz = header->sh_size;
    return gelf_update_phdr(file, count, &both) && gelf_update_phdr(file, count + 1, &index);
}

static bool write_parts(struct elf *elf, Elf *file)
{
    const struct layout *layout = &elf->model->layout;
    GElf_Ehdr header;
    if (!gelf_newehdr(file, layout->is64 ? ELFCLASS64 : ELFCLASS32) ||
        !gelf_newphdr(file, segment_count(layout, elf->frame_header)) ||
        !gelf_getehdr(file, &header))
        return false;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_type = ET_EXEC;
    header.e_machine = layout->machine == MACHINE_ARM64 ? EM_AARCH64
                       : layout->is64                   ? EM_X86_64
                                                        : EM_386;
    header.e_version = EV_CURRENT;
    header.e_shstrndx = (uint16_t)elf->count;
    header.e_phoff = SEGMENTS_AT;
    header.e_shoff = align_up(elf->end, 8);
    bool succeeded = gelf_update_ehdr(file, &header) && write_segments(elf, file);
    for (size_t i = 0; succeeded && i < elf->count; i++)
        succeeded = write_section(file, &elf->items[i]);
    elf_flagelf(file, ELF_C_SET, ELF_F_LAYOUT);
    return succeeded && elf_update(file, ELF_C_WRITE) > 0;
}

static bool write_file(struct elf *elf, struct digest guid, struct staged *staged,
                       m2d_report *report)
{
    elf_version(EV_CURRENT);
    errno = 0;
    Elf *file = elf_begin(os_descriptor(staged->file), ELF_C_WRITE, NULL);
    bool succeeded = file && write_parts(elf, file);
    if (!succeeded && errno)
        report_os(report, staged->path, "write it", errno);
    else if (!succeeded)
        NOTE(report, M2D_ERROR, staged->path,
             "libelf cannot write it: %s\nCheck --load-address against the program's word size.",
             elf_errmsg(-1));
    elf_end(file);
    return succeeded && staged_write(staged, OWN_MARK_AT, OWN_MARK, sizeof OWN_MARK, report) &&
           staged_write(staged, OWN_ID_AT, guid.bytes, DIGEST_SIZE, report);
}

/* `result` says where the image's bytes lie in its file, and is NULL if there is no image. */
static bool write_model(const struct model *model, const struct build *build,
                        const struct pe_image *result, struct staged *staged, m2d_report *report)
{
    const struct layout *placed = result ? &result->layout : &model->layout;
    const struct section *kept = section_named(placed, UNWIND_ROOM_SECTION);
    struct section room =
        kept ? *kept
             : (struct section){.rva = (uint32_t)align_up(
                                    section_end(&placed->items[placed->count - 1]), PE_PAGE_SIZE)};
    struct unwind_tables tables;
    bool succeeded = unwind_tables_make(&tables, build, room.rva, report);
    struct elf elf = {.model = model,
                      .end = SEGMENTS_AT + segment_count(&model->layout, tables.frames.count) *
                                               sizeof(Elf64_Phdr)};
    put_number(&elf.section_names, 0, 1);
    succeeded = succeeded && add_image_sections(&elf, build->image, placed, report);
    add_unwind_tables(&elf, &tables, room);
    unwind_tables_free(&tables);
    succeeded = succeeded && add_dwarf(&elf);
    add_build_id(&elf, build->id->guid);
    add_symbols(&elf);
    struct elf_section *names = add_section(&elf, ".shstrtab", SHT_STRTAB);
    names->content = elf.section_names;
    place(&elf, names, 0);
    FOR_EACH (const struct elf_section, section, elf)
        succeeded &= !section->content.has_failed;
    succeeded = succeeded && (!staged->file || write_file(&elf, build->id->guid, staged, report));
    FOR_EACH (struct elf_section, section, elf)
        buffer_close(&section->content);
    return succeeded;
}

static bool write_elf(const struct build *build, struct staged *staged, m2d_report *report)
{
    struct model loaded = *build->model;
    loaded.frames = (struct frames){0}; /* they go into .eh_frame, and not into .debug_frame too */
    const struct pe_image *result = build->image ? build->await_result(build->context) : NULL;
    return (result || !build->image) &&
           run_time_base(build, &loaded.layout.base, staged->path, report) &&
           write_model(&loaded, build, result, staged, report);
}

static bool has_mark(const struct view *file, struct digest *id)
{
    struct view mark = view_slice(file, OWN_MARK_AT, UINT64_MAX);
    return view_starts(file, ELFMAG) && view_starts(&mark, OWN_MARK) &&
           view_peek(file, OWN_ID_AT, id->bytes, DIGEST_SIZE);
}

const struct output_kind ELF_OUTPUT = {
    .option = "elf",
    .key = "elf",
    .extension = ".elf",
    .option_at = offsetof(m2d_options, elf),
    .outcome_at = offsetof(m2d_outcome, elf),
    .has_mark = has_mark,
    .write = write_elf,
};
