/* Follows one path: glides where it can, and takes the other instructions one by one. */
#include "code/path.h"
#include "code/prologues.h"

static inline void end_run(struct walk *walk, uint32_t rva)
{
    runs_end(&walk->runs, MIN(rva, walk->code.end));
}

/* What follows a call can show that it pops its arguments, or never returns. If it may, the path
 * goes back to take a call that it has glided over with care. */
static inline bool take_call_back(struct walk *walk, struct path *path, struct instruction next)
{
    bool may_tell = (next.action == ACTION_GROW) | (path->at >= walk->code.end) |
                    (*bytes_at(walk, path->at) == OPCODE_PUSH_EBP);
    if (!may_tell || !is_just_after_call(walk, path) ||
        last_call_of(walk, path) == path->careful_call || path->at == path->after_padding)
        return false;
    walk->runs.count -= walk->runs.items[walk->runs.count - 1].start == path->at;
    path->at = walk->calls.items[--walk->calls.count];
    set_state_number(walk, path, marked_state(*mark_at(walk, path->at)));
    return true;
}

/* Meets the other paths that lead to the path's place, and applies what earlier tries have shown of
 * it. False if the path ends there. */
static bool arrive(struct walk *walk, struct path *path)
{
    uint32_t mark = *mark_at(walk, path->at);
    if (is_marked(walk, mark) && !walk_join(walk, path, mark))
        return false;
    const struct correction *correction = correction_at(walk, path->at);
    if (correction && correction->kind == HEIGHT_VARIES) {
        struct stack_state state = *path->state;
        state.is_exact = false;
        set_state(walk, path, &state);
    }
    *mark_at(walk, path->at) = 0;
    return true;
}

void follow(struct walk *walk, uint32_t rva, unsigned state, uint32_t last_call)
{
    struct path path = {.start = rva,
                        .at = rva,
                        .number = state,
                        .first_call = walk->calls.count,
                        .earlier_call = last_call,
                        .straight_from = rva};
    while (path.number != HASTE_HAS_FAILED && walk_begin_run(walk, path.at, path.number)) {
        if (path.at < walk->code.end && !glide(walk, &path)) {
            end_run(walk, path.at);
            return;
        }
        struct instruction instruction = instruction_at(walk, path.at);
        if (take_call_back(walk, &path, instruction)) {
            instruction = instruction_at(walk, path.at);
        } else if (path.at >= walk->code.end) {
            end_run(walk, path.at);
            run_past_end(walk, &path);
            return;
        } else if (is_marked(walk, *mark_at(walk, path.at)) | (walk->corrections.count != 0)) {
            unsigned before = path.number;
            end_run(walk, path.at);
            if (!arrive(walk, &path))
                return;
            if (path.number != before && !walk->corrections.count)
                continue;
            if (!walk_begin_run(walk, path.at, path.number))
                return;
        }
        *mark_at(walk, path.at) = walk->first_mark + path.number;
        path.next = path.at + instruction.length;
        end_run(walk, path.next);
        if (!take_instruction(walk, &path, instruction))
            return;
        path.at = path.next;
    }
    conclude(walk, WALK_RETRY);
}
