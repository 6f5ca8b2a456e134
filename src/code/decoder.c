#include "code/decoder.h"

#include <Zydis/Zydis.h>

#include "code/moves.h"

enum { FIRST_TABLE_SIZE = 1 << 16, SUBTABLE_SIZE = 256, MAX_TABLE_SIZE = 1 << 20 };

struct decoded {
    ZydisDecodedInstruction about;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* The number of a whole 32-bit register, or NO_REGISTER. */
static uint8_t number_of(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_EDI
               ? (uint8_t)(name - ZYDIS_REGISTER_EAX)
               : NO_REGISTER;
}

static uint8_t register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value)
                                                        : NO_REGISTER;
}

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

/* The register of an operand [register + constant], or NO_REGISTER. */
static uint8_t base_of(const ZydisDecodedOperand *operand)
{
    return is_memory(operand) && !operand->mem.index ? number_of(operand->mem.base) : NO_REGISTER;
}

static bool is_slot(const ZydisDecodedOperand *operand)
{
    return is_memory(operand) && !operand->mem.base && !operand->mem.index;
}

static bool is_table_entry(const ZydisDecodedOperand *operand)
{
    return is_memory(operand) && !operand->mem.base && operand->mem.index &&
           operand->mem.scale == 4;
}

static bool is_in_thread_block(const ZydisDecodedOperand *operand)
{
    return is_memory(operand) && operand->mem.segment == ZYDIS_REGISTER_FS;
}

static bool is_constant(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static uint8_t written_registers(const struct decoded *decoded)
{
    unsigned mask = 0;
    for (size_t i = 0; i < decoded->about.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            mask |= 1U << number_of(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LEGACY_32,
                                                                     operand->reg.value));
    }
    return (uint8_t)mask;
}

/* ACTION_PLAIN for an instruction that goes on to the next. */
static enum action flow_of(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *about = &decoded->about;
    const ZydisDecodedOperand *first = decoded->operands;
    bool is_32_bit = about->machine_mode != ZYDIS_MACHINE_MODE_LONG_64;
    if (about->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        (about->meta.branch_type && about->operand_width == 16))
        return ACTION_INVALID;
    switch (about->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return is_constant(first)            ? ACTION_CALL
               : is_slot(first) && is_32_bit ? ACTION_CALL_SLOT
                                             : ACTION_CALL_INDIRECT;
    case ZYDIS_CATEGORY_COND_BR:
        return is_constant(first) ? ACTION_BRANCH : ACTION_PLAIN;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return about->mnemonic != ZYDIS_MNEMONIC_JMP ? ACTION_PLAIN
               : is_constant(first)                  ? ACTION_JUMP
               : is_slot(first) && is_32_bit         ? ACTION_JUMP_SLOT
               : is_table_entry(first) && is_32_bit  ? ACTION_JUMP_TABLE
                                                     : ACTION_JUMP_INDIRECT;
    case ZYDIS_CATEGORY_RET:
        return about->mnemonic == ZYDIS_MNEMONIC_RET ? ACTION_RETURN : ACTION_INVALID;
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
        return ACTION_INVALID;
    default:
        break;
    }
    if (about->mnemonic == ZYDIS_MNEMONIC_UD2 || about->mnemonic == ZYDIS_MNEMONIC_HLT ||
        about->mnemonic == ZYDIS_MNEMONIC_INT3)
        return ACTION_TRAP;
    return about->mnemonic == ZYDIS_MNEMONIC_ARPL ||
                   (about->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
               ? ACTION_INVALID
               : ACTION_PLAIN;
}

static struct instruction shape_of_move(const ZydisDecodedOperand *to,
                                        const ZydisDecodedOperand *from)
{
    uint8_t target = register_of(to), source = register_of(from);
    if (is_in_thread_block(to))
        return acting(ACTION_SET_HANDLER, NO_REGISTER, source);
    if (target == NO_REGISTER)
        return acting((base_of(to) == X86_ESP || base_of(to) == X86_EBP) && source != NO_REGISTER
                          ? ACTION_STORE
                      : base_of(to) == X86_ESP ? ACTION_STORE_CONSTANT
                                               : ACTION_PLAIN,
                      base_of(to), source);
    if (source != NO_REGISTER)
        return acting(source == target ? ACTION_PADDING : ACTION_COPY, target, source);
    return acting(is_constant(from)              ? ACTION_SET
                  : is_table_entry(from)         ? ACTION_LOAD_TABLE
                  : base_of(from) != NO_REGISTER ? ACTION_LOAD
                                                 : ACTION_PLAIN,
                  target, base_of(from));
}

static struct instruction shape_of_32_bit_work(const struct decoded *decoded)
{
    const ZydisDecodedOperand *first = decoded->operands, *second = first + 1;
    uint8_t target = register_of(first);
    switch (decoded->about.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        return acting(is_constant(first)          ? ACTION_PUSH_CONSTANT
                      : is_in_thread_block(first) ? ACTION_PUSH_HANDLER
                                                  : ACTION_PUSH,
                      NO_REGISTER, target);
    case ZYDIS_MNEMONIC_PUSHFD:
        return acting(ACTION_PUSH, NO_REGISTER, NO_REGISTER);
    case ZYDIS_MNEMONIC_POP:
        return acting(ACTION_POP, target, NO_REGISTER);
    case ZYDIS_MNEMONIC_POPFD:
        return acting(ACTION_POP, NO_REGISTER, NO_REGISTER);
    case ZYDIS_MNEMONIC_PUSHAD:
        return acting(ACTION_PUSH_ALL, NO_REGISTER, NO_REGISTER);
    case ZYDIS_MNEMONIC_POPAD:
        return acting(ACTION_POP_ALL, NO_REGISTER, NO_REGISTER);
    case ZYDIS_MNEMONIC_ENTER:
        return acting(ACTION_ENTER, NO_REGISTER, NO_REGISTER);
    case ZYDIS_MNEMONIC_LEAVE:
        return acting(ACTION_LEAVE, NO_REGISTER, NO_REGISTER);
    case ZYDIS_MNEMONIC_MOV:
        return shape_of_move(first, second);
    case ZYDIS_MNEMONIC_LEA:
        return acting(base_of(second) == NO_REGISTER ? ACTION_PLAIN
                      : base_of(second) == target    ? ACTION_ADVANCE
                                                     : ACTION_COPY,
                      target, base_of(second));
    case ZYDIS_MNEMONIC_CMP:
        return acting(target == X86_ESP || register_of(second) == X86_ESP ? ACTION_COMPARE_STACK
                                                                          : ACTION_PLAIN,
                      NO_REGISTER, target == X86_ESP ? register_of(second) : target);
    case ZYDIS_MNEMONIC_DEC:
        return acting(target != NO_REGISTER && target != X86_ESP ? ACTION_DECREMENT : ACTION_PLAIN,
                      target, target);
    case ZYDIS_MNEMONIC_ADD:
        return acting(target == X86_ESP && is_constant(second) ? ACTION_SHRINK : ACTION_PLAIN,
                      target, target);
    case ZYDIS_MNEMONIC_SUB:
        return acting(target != X86_ESP     ? ACTION_PLAIN
                      : is_constant(second) ? ACTION_GROW
                                            : ACTION_GROW_BY_REGISTER,
                      target, register_of(second));
    default:
        return acting(ACTION_PLAIN, NO_REGISTER, NO_REGISTER);
    }
}

static struct instruction shape_of_work(const struct decoded *decoded, bool is64)
{
    const ZydisDecodedOperand *first = decoded->operands, *second = first + 1;
    if (decoded->about.mnemonic == ZYDIS_MNEMONIC_NOP)
        return acting(ACTION_PADDING, NO_REGISTER, NO_REGISTER);
    if (is64)
        return acting(ACTION_PLAIN, NO_REGISTER, NO_REGISTER);
    if (decoded->about.mnemonic == ZYDIS_MNEMONIC_TEST && !is_memory(first) &&
        !is_constant(second) && first->reg.value == second->reg.value &&
        first->reg.value >= ZYDIS_REGISTER_AL && first->reg.value <= ZYDIS_REGISTER_BL)
        return acting(ACTION_TEST_BYTE, NO_REGISTER,
                      (uint8_t)(first->reg.value - ZYDIS_REGISTER_AL));
    ZydisMnemonic name = decoded->about.mnemonic;
    struct instruction shape =
        decoded->about.operand_width == 32
            ? shape_of_32_bit_work(decoded)
            : acting(name == ZYDIS_MNEMONIC_PUSH || name == ZYDIS_MNEMONIC_PUSHF ? ACTION_PUSH_HALF
                     : name == ZYDIS_MNEMONIC_POP || name == ZYDIS_MNEMONIC_POPF ? ACTION_POP_HALF
                                                                                 : ACTION_PLAIN,
                     NO_REGISTER, NO_REGISTER);
    shape.written = shape.action == ACTION_PADDING ? 0 : written_registers(decoded);
    return shape;
}

static struct instruction shape_of(const struct decoded *decoded, bool is64)
{
    const ZydisDecodedInstruction *about = &decoded->about;
    const ZydisDecodedOperand *first = decoded->operands;
    enum action flow = flow_of(decoded);
    bool is_call_through_memory = flow == ACTION_CALL_INDIRECT && is_memory(first);
    struct instruction shape =
        flow == ACTION_PLAIN ? shape_of_work(decoded, is64)
                             : acting(flow, NO_REGISTER,
                                      is_call_through_memory ? base_of(first) : register_of(first));
    shape.length = about->length & 15U;
    /* `enter` has two constants, which are taken as one. */
    unsigned bits = about->raw.imm[0].size ? about->raw.imm[0].size + about->raw.imm[1].size
                                           : about->raw.disp.size;
    shape.value_size = (bits <= 32 ? bits / 8 : 0) & 15U;
    return shape;
}

/* Keeps the shape under the bytes that decide it. A table that is full or cannot grow only makes
 * decoding slower. */
static void remember(struct instruction_decoder *decoder, const uint8_t *bytes, size_t deciding,
                     struct instruction shape)
{
    size_t index = first_index(bytes);
    for (size_t i = 2; i < deciding; i++) {
        if (decoder->items[index].action != ACTION_LOOK_FURTHER) {
            if (decoder->may_meet_noise || decoder->count >= MAX_TABLE_SIZE ||
                !ARRAY_RESERVE(*decoder, SUBTABLE_SIZE))
                return;
            memset(decoder->items + decoder->count, 0, SUBTABLE_SIZE * sizeof shape);
            decoder->items[index] = (struct instruction){.action = ACTION_LOOK_FURTHER,
                                                         .subtable = (uint32_t)decoder->count};
            decoder->count += SUBTABLE_SIZE;
        }
        index = decoder->items[index].subtable + bytes[i];
    }
    size_t first = deciding == 1 ? index - bytes[1] : index, count = deciding == 1 ? 256 : 1;
    decoder->items[first] = shape;
    decoder->ignored[*bytes] = deciding == 1 ? UINT8_MAX : 0;
    for (index = first;
         index < first + count && index < FIRST_TABLE_SIZE && shape.length <= LONGEST_STRIDE;
         index++)
        decoder->strides[index] = (struct stride){
            shape.length, (uint8_t)move_of(&shape, (uint8_t[]){*bytes, (uint8_t)index})};
}

const struct instruction *decode_slowly(struct instruction_decoder *decoder, const uint8_t *bytes)
{
    ZydisDecoder zydis;
    struct decoded decoded;
    ZydisDecoderInit(&zydis,
                     decoder->is64 ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     decoder->is64 ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    decoder->latest = (struct instruction){.action = ACTION_INVALID, .length = 1};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis, bytes, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                             &decoded.about, decoded.operands)))
        return &decoder->latest;
    const ZydisDecodedInstruction *about = &decoded.about;
    decoder->latest = shape_of(&decoded, decoder->is64);
    decoder->latest.move = move_of(&decoder->latest, bytes);
    /* 3DNow! has its opcode last, so its first bytes do not decide. */
    if (about->encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        remember(decoder, bytes,
                 about->raw.disp.size     ? about->raw.disp.offset
                 : about->raw.imm[0].size ? about->raw.imm[0].offset
                                          : about->length,
                 decoder->latest);
    return &decoder->latest;
}

bool instruction_decoder_start(struct instruction_decoder *decoder)
{
    decoder->items = array_cleared(FIRST_TABLE_SIZE, sizeof *decoder->items);
    decoder->strides = array_cleared(FIRST_TABLE_SIZE, sizeof *decoder->strides);
    if (!decoder->items || !decoder->strides) {
        instruction_decoder_free(decoder);
        return false;
    }
    decoder->count = decoder->capacity = FIRST_TABLE_SIZE;
    /* Two zero bytes are a valid instruction, but only data has them. */
    decoder->items[0] = (struct instruction){.action = ACTION_INVALID, .length = 2};
    return true;
}

void instruction_decoder_free(struct instruction_decoder *decoder)
{
    free(decoder->items);
    free(decoder->strides);
    *decoder = (struct instruction_decoder){.is64 = decoder->is64};
}
