/* Decodes x86 instructions into the little that following the stack needs.
 *
 * Zydis does the decoding. All but an instruction's constants follows from its first bytes, so its
 * answers are kept in a tree of tables, and real code needs it only a few thousand times. */
#ifndef CODE_DECODER_H
#define CODE_DECODER_H

#include "base/array.h"
#include "base/bytes.h"

/* Registers have the processor's numbers, which on x86 are DWARF's too. */
enum { NO_REGISTER = 8 };

enum action {
    ACTION_UNKNOWN, /* only in the tables: not decoded yet */

    /* These go on to the next instruction. In 64-bit code, all are plain or padding. */
    ACTION_PLAIN,   /* at most changes the registers in `written` */
    ACTION_PADDING, /* does nothing */
    ACTION_PUSH,    /* the source register or, if there is none, a word from elsewhere */
    ACTION_PUSH_CONSTANT,
    ACTION_PUSH_HANDLER, /* push fs:[...], which begins a `try` */
    ACTION_SET_HANDLER,  /* mov fs:[...], register */
    ACTION_POP,          /* into the target register, if there is one */
    ACTION_PUSH_HALF,    /* two bytes */
    ACTION_POP_HALF,
    ACTION_PUSH_ALL,
    ACTION_POP_ALL,
    ACTION_GROW,             /* sub esp, value */
    ACTION_SHRINK,           /* add esp, value */
    ACTION_GROW_BY_REGISTER, /* sub esp, source */
    ACTION_COPY,             /* target = source + value */
    ACTION_SET,              /* target = value */
    ACTION_DECREMENT,
    ACTION_LOAD,           /* target = [source + value] */
    ACTION_LOAD_TABLE,     /* target = [value + 4 * any register] */
    ACTION_STORE,          /* [target + value] = source, where the target is ESP or EBP */
    ACTION_STORE_CONSTANT, /* [esp + any offset] = value */
    ACTION_TEST_BYTE,      /* tests the low byte of the source */
    ACTION_COMPARE_STACK,  /* ESP with the source */
    ACTION_ENTER,
    ACTION_LEAVE,

    /* These may go elsewhere. A direct one's value counts from the next instruction. */
    ACTION_CALL,
    ACTION_CALL_SLOT,     /* call [value] */
    ACTION_CALL_INDIRECT, /* the source is the register that it goes through, if any */
    ACTION_BRANCH,
    ACTION_JUMP,
    ACTION_JUMP_SLOT,
    ACTION_JUMP_TABLE,    /* jmp [value + 4 * any register] */
    ACTION_JUMP_INDIRECT, /* the source is set only for `jmp register` */
    ACTION_RETURN,        /* and pop `value` bytes */
    ACTION_TRAP,
    ACTION_INVALID, /* also what no compiler writes for an application */
};

struct instruction_shape {
    uint8_t length, action, target, source;
    uint8_t written;    /* a bit for each of the eight registers that it changes */
    uint8_t value_size; /* of the constant at its end */
    uint16_t subtable;  /* if not 0, the next byte chooses among the 256 shapes there */
};

struct instruction {
    uint8_t length, action, target, source, written;
    int32_t value;
};

/* For one thread. Set `is64` in a zeroed one; free(items) releases it. */
struct instruction_decoder {
    struct instruction_shape *items; /* one for each first two bytes, and then the subtables */
    size_t count, capacity;
    bool is64;
};

bool instruction_decoder_start(struct instruction_decoder *decoder);

struct instruction_shape decode_slowly(struct instruction_decoder *decoder, const uint8_t *bytes);

/* Decoding may read this many bytes before and after the first one. */
enum { DECODER_MARGIN = 32 };

static inline struct instruction decode_instruction(struct instruction_decoder *decoder,
                                                    const uint8_t *bytes)
{
    struct instruction_shape shape = decoder->items[load(bytes, 2)];
    for (const uint8_t *next = bytes + 2; shape.subtable; next++)
        shape = decoder->items[(size_t)shape.subtable * 256 + *next];
    if (shape.action == ACTION_UNKNOWN)
        shape = decode_slowly(decoder, bytes);
    int64_t last_word = (int32_t)load32(bytes + shape.length - 4);
    int32_t value = shape.value_size ? (int32_t)(last_word >> (32 - 8 * shape.value_size)) : 0;
    return (struct instruction){shape.length, shape.action,  shape.target,
                                shape.source, shape.written, value};
}

static inline bool goes_straight_on(enum action action)
{
    return action < ACTION_CALL;
}

static inline bool is_call(enum action action)
{
    return action >= ACTION_CALL && action <= ACTION_CALL_INDIRECT;
}

#endif
