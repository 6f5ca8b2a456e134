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
    /* These two are only in the tables. */
    ACTION_UNKNOWN,      /* not decoded yet */
    ACTION_LOOK_FURTHER, /* the next byte chooses among the 256 shapes of a subtable */

    /* These go on to the next instruction. In 64-bit code, all are plain or padding. */
    ACTION_PLAIN, /* at most changes the registers in `written` */
    ACTION_PUSH,  /* the source register or, if there is none, a word from elsewhere */
    ACTION_PUSH_CONSTANT,
    ACTION_POP,       /* into the target register, if there is one */
    ACTION_PUSH_HALF, /* two bytes */
    ACTION_POP_HALF,
    ACTION_PUSH_ALL,
    ACTION_POP_ALL,
    ACTION_GROW,   /* sub esp, value */
    ACTION_SHRINK, /* add esp, value */
    ACTION_COPY,   /* target = source + value, of two registers */
    ACTION_SET,    /* target = value */
    ACTION_DECREMENT,
    ACTION_LOAD,          /* target = [source + value] */
    ACTION_LOAD_TABLE,    /* target = [value + 4 * any register] */
    ACTION_TEST_BYTE,     /* tests the low byte of the source */
    ACTION_COMPARE_STACK, /* ESP with the source */
    ACTION_ENTER,
    ACTION_LEAVE,

    /* These go on too, but what they mean depends on the code around them. */
    ACTION_PADDING,          /* does nothing */
    ACTION_ADVANCE,          /* target += value, by `lea`. With 0 it is padding */
    ACTION_PUSH_HANDLER,     /* push fs:[...], which begins a `try` */
    ACTION_SET_HANDLER,      /* mov fs:[...], register */
    ACTION_GROW_BY_REGISTER, /* sub esp, source */
    ACTION_STORE,            /* [target + value] = source, where the target is ESP or EBP */
    ACTION_STORE_CONSTANT,   /* [esp + any offset] = value */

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

    /* No instruction has these. They are what a walk concludes from several. */
    ACTION_ENTER_EPILOGUE, /* and pop the target, which is a saved register */
    ACTION_LOSE_HEIGHT,    /* and take what was pushed as gone */
    ACTION_FORGET_HEIGHT,  /* and take what was pushed as no arguments */
    ACTION_DEEPEN,         /* the height grows by `value`, and nothing else changes */
    ACTION_GUESS,          /* the height now rests on the guess whose number is `value` */
    ACTION_MAY_CONSTRUCT,  /* the height now depends on the constructor's flag, in the source */
    ACTION_TEST_FLAG,      /* it depends on it no more, and is `value` greater */
};

/* It fits one of the processor's registers. The tables have shapes: instructions that lack their
 * constant. */
struct instruction {
    unsigned action : 8;
    unsigned target : 4, source : 4;
    unsigned written : 8; /* a bit for each of the eight registers that it changes */
    unsigned length : 4;
    unsigned value_size : 4; /* of the constant at its end */
    union {
        int32_t value;
        uint32_t move;     /* of a shape, as in moves.h */
        uint32_t subtable; /* of ACTION_LOOK_FURTHER: the index of its first shape */
    };
};

/* All that most instructions need. It is zero where two bytes do not tell, and for one
 * that is longer than LONGEST_STRIDE. */
struct stride {
    uint8_t length, move;
};

enum { LONGEST_STRIDE = 7 };

/* For one thread. Set `is64` in a zeroed one. The entries in use should fit the processor's first
 * cache, so those of one opcode lie together, and an opcode that decides by itself has only one
 * shape. */
struct instruction_decoder {
    struct instruction *items; /* one for each first two bytes, and then the subtables */
    size_t count, capacity;
    struct stride *strides;    /* for each first two bytes */
    uint8_t ignored[256];      /* for each first byte, all bits if the second does not count */
    struct instruction latest; /* that was decoded slowly */
    bool is64;
    bool may_meet_noise; /* which would fill subtables that no code needs, so none is added */
};

bool instruction_decoder_start(struct instruction_decoder *decoder);
void instruction_decoder_free(struct instruction_decoder *decoder);

const struct instruction *decode_slowly(struct instruction_decoder *decoder, const uint8_t *bytes);

/* Decoding may read this many bytes before and after the first one. */
enum { DECODER_MARGIN = 32 };

static inline struct instruction acting(enum action action, unsigned target, unsigned source)
{
    return (struct instruction){
        .action = (uint8_t)action, .target = target & 15, .source = source & 15};
}

static inline struct instruction acting_by(enum action action, int32_t value)
{
    return (struct instruction){.action = (uint8_t)action, .value = value};
}

static inline size_t first_index(const uint8_t *bytes)
{
    return __builtin_bswap16(load16(bytes));
}

/* It lasts until the next call. */
static inline const struct instruction *decode_shape(struct instruction_decoder *decoder,
                                                     const uint8_t *bytes)
{
    const struct instruction *shape =
        &decoder->items[first_index(bytes) & ~(size_t)decoder->ignored[*bytes]];
    for (const uint8_t *next = bytes + 2; __builtin_expect(shape->action <= ACTION_LOOK_FURTHER, 0);
         next++)
        shape = shape->action == ACTION_UNKNOWN ? decode_slowly(decoder, bytes)
                                                : &decoder->items[shape->subtable + *next];
    return shape;
}

static inline struct instruction decode_instruction(struct instruction_decoder *decoder,
                                                    const uint8_t *bytes)
{
    struct instruction instruction = *decode_shape(decoder, bytes);
    int64_t last_word = (int32_t)load32(bytes + instruction.length - 4);
    instruction.value =
        (int32_t)(last_word >> (32 - 8 * instruction.value_size)) & -(instruction.value_size != 0);
    return instruction;
}

static inline bool is_push(enum action action)
{
    return action == ACTION_PUSH || action == ACTION_PUSH_CONSTANT;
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
