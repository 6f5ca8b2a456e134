/* From a mention to a routine and a line. */
#include "symbolize/modules.h"

static bool rva_of_file_offset(const m2d_program *program, uint64_t offset, uint64_t *rva)
{
    FOR_EACH (const struct section, section, program->image.layout) {
        if (program->is_image && section_is_code(section) &&
            offset - section->raw_at < section->raw_size) {
            *rva = section->rva + (offset - section->raw_at);
            return true;
        }
    }
    return false;
}

static bool find_rva(struct module *module, const struct mention *mention, uint64_t *rva,
                     m2d_report *report)
{
    *rva = mention->number;
    if (mention->kind == NUMBER_OFFSET ||
        (mention->kind == NUMBER_FILE_OFFSET &&
         rva_of_file_offset(module->program, mention->number, rva)))
        return true;
    bool is_linked = mention->kind == NUMBER_LINKED_ADDRESS;
    uint64_t start = is_linked ? module->base : module_start(module);
    *rva -= start;
    const char *doubt = !start ? "it does not record its base"
                        : *rva >= module->size
                            ? "the address lies outside it, so it was moved or is another build"
                        : module->moves_at_random && !is_linked && !module->load_address
                            ? "Windows loads it at a random address"
                            : NULL;
    if (doubt && !module->has_warned_of_place)
        NOTE(report, M2D_WARNING, module->path,
             "%#" PRIx64 " and other addresses with no offset are left alone: %s\n"
             "If you know where it was loaded, name it first and pass --load-address.",
             mention->number, doubt);
    module->has_warned_of_place |= doubt != NULL;
    return !doubt;
}

/* True too if the code is not at hand. */
static bool may_follow_call(struct module *module, uint64_t rva)
{
    enum { SHORTEST_CALL = 2, LONGEST_CALL = 8 };
    const struct pe_image *image = &module->program->image;
    uint8_t bytes[2 * DECODER_MARGIN + LONGEST_CALL] = {0},
                                       *end = bytes + DECODER_MARGIN + LONGEST_CALL;
    struct view code = pe_view_at(image, (uint32_t)rva - LONGEST_CALL);
    module->decoder.is64 = image->layout.is64;
    if (!module->program->is_image || !view_peek(&code, 0, end - LONGEST_CALL, LONGEST_CALL) ||
        (!module->decoder.items && !instruction_decoder_start(&module->decoder)))
        return true;
    for (size_t size = SHORTEST_CALL; size <= LONGEST_CALL; size++) {
        struct instruction instruction = decode_instruction(&module->decoder, end - size);
        if (is_call(instruction.action) && instruction.length == size)
            return true;
    }
    return false;
}

m2d_place modules_place(struct modules *modules, const struct mention *mention, m2d_report *report)
{
    struct module *module = modules_choose(modules, mention, report);
    uint64_t rva;
    if (!module || !module_open(modules, module, report) ||
        !find_rva(module, mention, &rva, report))
        return (m2d_place){0};
    /* The byte before a return address is the call's. The offset stays that of the address
     * itself. */
    bool is_return = mention->role == ROLE_RETURN ||
                     (mention->role == ROLE_LIKELY_RETURN && may_follow_call(module, rva));
    m2d_place place = m2d_lookup(module->program, rva - is_return);
    place.offset += is_return;
    if (!place.routine) {
        m2d_report faults = {0};
        m2d_check_reading(module->program, &faults);
        mishaps()->is_out_of_memory |= faults.is_out_of_memory;
        report_adopt_as_warnings(report, &faults);
    }
    return place;
}
