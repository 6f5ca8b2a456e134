/* step DLL: single-steps the 32-bit DLL's export `run`, and prints the truth at each instruction in
 * it as a line of JSON: the registers, the stack's bytes, and for each caller the return address
 * and the registers that it expects back. */
#include <windows.h>

#include <stdio.h>

enum {
    TRAP_FLAG = 0x100,
    MAX_DEPTH = 64,
    MAX_STEPS = 20000,
    MAX_STACK = 16 << 10,
    LONGEST_CALL = 7
};

struct frame {
    DWORD slot, back, ebx, ebp, esi, edi;
};

static struct step {
    CONTEXT context;
    int depth;
    struct frame frames[MAX_DEPTH];
    DWORD stack_size;
    BYTE stack[MAX_STACK];
} * steps;

static struct frame frames[MAX_DEPTH];
static int depth, step_count;
static DWORD base, size, last_eip, last_esp;
static BOOL has_entered;

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static void keep_step(const CONTEXT *now)
{
    int visits = 0;
    for (int i = 0; i < step_count; i++)
        visits += steps[i].context.Eip == now->Eip;
    DWORD stack_size = frames[0].slot + 4 - now->Esp;
    if (visits >= 3 || step_count == MAX_STEPS || stack_size > MAX_STACK)
        return;
    struct step *step = &steps[step_count++];
    step->context = *now;
    step->depth = depth;
    step->stack_size = stack_size;
    memcpy(step->frames, frames, sizeof frames);
    memcpy(step->stack, (void *)(UINT_PTR)now->Esp, stack_size);
}

/* The context's names are those of x86, for which alone this is built. */
static LONG CALLBACK on_step(EXCEPTION_POINTERS *exception)
{
    CONTEXT *now = exception->ContextRecord;
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP)
        return EXCEPTION_CONTINUE_SEARCH;
    DWORD top = *(DWORD *)(UINT_PTR)now->Esp;
    while (depth && now->Esp > frames[depth - 1].slot)
        depth--;
    BOOL is_inside = now->Eip - base < size;
    if (now->Esp == last_esp - 4 && top - last_eip - 1 < LONGEST_CALL && now->Eip - last_eip > 0 &&
        top != now->Eip && (depth || is_inside) && depth < MAX_DEPTH)
        frames[depth++] = (struct frame){now->Esp, top, now->Ebx, now->Ebp, now->Esi, now->Edi};
    if (is_inside && depth)
        keep_step(now);
    has_entered |= depth;
    last_eip = now->Eip;
    last_esp = now->Esp;
    now->EFlags = has_entered && !depth ? now->EFlags & ~TRAP_FLAG : now->EFlags | TRAP_FLAG;
    return EXCEPTION_CONTINUE_EXECUTION;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static void print_step(const struct step *step)
{
    const CONTEXT *at = &step->context;
    printf("{\"registers\": [%lu, %lu, %lu, %lu, %lu, %lu, %lu, %lu, %lu], \"callers\": [", at->Eax,
           at->Ecx, at->Edx, at->Ebx, at->Esp, at->Ebp, at->Esi, at->Edi, at->Eip);
    for (int i = step->depth; i--;) {
        const struct frame *frame = &step->frames[i];
        printf("[%lu, %lu, %lu, %lu, %lu]%s", frame->back, frame->ebx, frame->ebp, frame->esi,
               frame->edi, i ? ", " : "");
    }
    printf("], \"memory\": {\"%lu\": \"", at->Esp);
    for (DWORD i = 0; i < step->stack_size; i++)
        printf("%02x", step->stack[i]);
    printf("\"}}\n");
}

int main(int count, char **words)
{
    BYTE *module = count == 2 ? (BYTE *)LoadLibraryA(words[1]) : NULL;
    FARPROC run = module ? GetProcAddress((HMODULE)module, "run") : NULL;
    steps = VirtualAlloc(NULL, MAX_STEPS * sizeof *steps, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
    if (!run || !steps)
        return 1;
    base = (DWORD)(UINT_PTR)module;
    size = ((IMAGE_NT_HEADERS *)(module + ((IMAGE_DOS_HEADER *)module)->e_lfanew))
               ->OptionalHeader.SizeOfImage;
    run(); /* so that the run below needs no new memory from the system */
    AddVectoredExceptionHandler(1, on_step);
    __asm__ volatile("pushf; orl $0x100, (%esp); popf; nop; nop");
    run();
    for (int i = 0; i < step_count; i++)
        print_step(&steps[i]);
    return 0;
}
