# One routine for each way in which Win32 compilers and their libraries move the stack. `run` calls
# them all. Routines that are not global are left out of the map. Code between a label that starts
# with `vague` and the next label has no rule that a table could hold.
.intel_syntax noprefix
.macro routine name
    .balign 4, 0x90
    .globl _\name
_\name:
.endm
.macro scramble
    lea ebx, [ebx + 0x100]
    inc esi
.endm

.data
slot:   .long pops_eight
class:  .long virtual_methods
virtual_methods: .long _leaf, pops_eight
cases_elsewhere: .long case_a, case_b
.text

routine entry
    mov eax, 1
    ret 12

routine leaf
    xor eax, eax
    ret

routine frameless
    push ebx
    push esi
    push ecx
    scramble
    push 1
    push 2
    call _framed
    pop edx
    pop esi
    pop ebx
    ret

routine framed
    push ebp
    mov ebp, esp
    add esp, -8
    push edi
    mov edi, 7
    call _leaf
    pop edi
    pop ecx
    pop ecx
    pop ebp
    ret 8

pops_eight:
    call _leaf
    ret 8

routine indirect_calls
    push ebx
    push esi
    scramble
    push 1
    push 2
    call [slot]
    push 3                          # for the second call, past one that pops nothing
    mov eax, offset class
    mov edx, [eax]
    call [edx]
    push eax
    mov ebx, [class]
    call [ebx + 4]
    pop esi
    pop ebx
    ret

routine stores_arguments            # as GCC and Clang do
    sub esp, 12
    mov dword ptr [esp], 1
    mov eax, [slot]
    call eax
    sub esp, 8
    mov dword ptr [esp], 1
    call _leaf
    add esp, 12
    ret

routine caller_pops
    push ebx
    mov ebx, offset _leaf
    push 1
    push 2
    call ebx
    add esp, 8
    pop ebx
    ret

routine nests_calls                 # the first call looks as if it took what is pushed
    push ebx
    push 1
    call _leaf
    mov ebx, eax
    push ebx
    call _framed
    pop ebx
    ret

routine aligns_arguments            # as Clang does, with the first sub right after the prologue
    push esi
    sub esp, 32
    sub esp, 12
    push 1
    call _leaf
    add esp, 16
    mov esi, [slot]
    sub esp, 8
    push 1
    push 2
    call esi
    add esp, 8
    sub esp, 8
    push 1
    push 2
    call esi
    add esp, 8
    call _leaf
    add esp, 32
    pop esi
    ret

routine clears_locals
    push ebp
    mov ebp, esp
    mov ecx, 3
1:  push 0
    push 0
    dec ecx
    jnz 1b
    push ebx
    push esi
    scramble
    call _leaf
    pop esi
    pop ebx
    mov esp, ebp
    pop ebp
    ret

routine probes_stack
    push ebx
    push eax
    mov eax, 2
vague_probe:
    add esp, -4092
    push eax
    dec eax
    jnz vague_probe
after_probe:
    add esp, 4
    mov ebx, 1
    call _leaf
    add esp, 8192
    pop ebx
    ret

routine tries
    push ebp
    mov ebp, esp
    push ebx
    xor eax, eax
    push ebp
    push offset 3f
    push fs:[eax]
    mov fs:[eax], esp
    mov ebx, 5
    call _leaf
    xor eax, eax
    pop edx
    pop ecx
    pop ecx
    mov fs:[eax], edx
    push offset 4f
2:  call _leaf
    pop eax
    jmp eax
3:  jmp _leaf
    jmp 2b
4:  pop ebx
    pop ebp
    ret
    .long -1, 3
    .asciz "abc"

routine class_create
    push ebx
    xor ebx, ebx
    mov ecx, fs:[ebx]
    mov [esp + 8], ecx
    pop ebx
    ret

routine constructor
    push ebx
    push esi
    test dl, dl
    jz 1f
    add esp, -16
    call _class_create
1:  mov ebx, edx
    inc esi
    push 1
    push 2
    call _framed
    test bl, bl
    jz 2f
    call _leaf
    pop fs:[0]
    add esp, 12
2:  pop esi
    pop ebx
    ret

routine cases
    push ebx
    mov ebx, eax
    jmp [1f + eax * 4]
1:  .long 2f, 3f
2:  call _leaf
    pop ebx
    ret
3:  jmp [cases_elsewhere + eax * 4]
case_a:
    push eax
    pop eax
case_b:
    call _leaf
    pop ebx
    ret

routine reuses_ebp
    push ebp
    mov ebp, esp
    push ebp
    xor ebp, ebp
    call _frameless
    pop ebp
    leave
    ret

routine aligns_stack
    push ebx
    mov ebx, esp
    and esp, -64
    call _leaf
    mov esp, ebx
    pop ebx
    ret

routine pushes_any_number
    mov edx, esp
    mov ecx, eax
1:  push ecx
    shr ecx, 1
    jnz 1b
2:  pop eax
    cmp esp, edx
    jne 2b
    ret

routine shares_tail
    push ebx
    push esi
    scramble
    jmp tail

routine owns_tail
    push ebx
    push esi
    call 1f                         # into its own middle
    scramble
tail:
    call _leaf
    pop esi
    pop ebx
    ret
1:  push edi
    xor edi, edi
    pop edi
    ret

routine halts
    jmp _halts

routine may_halt
    push ebx
    mov ebx, 1
    test ebx, ebx
    jnz 1f
    push 1
    call _halts
1:  call _leaf
    pop ebx
    ret

routine keeps_flags
    pushfw
    call unlisted
    popfw
    pushad
    xor ebp, ebp
    call _leaf
    popad
    ret
    .long -1, 4
    .asciz "text"

    .balign 4, 0x90
unlisted:
    push esi
    mov esi, 1
    call _leaf
    pop esi
    ret
    .long -1, -1

routine run
    push ebp
    mov ebp, esp
    call _frameless
    call _indirect_calls
    call _stores_arguments
    call _caller_pops
    call _nests_calls
    call _aligns_arguments
    call _clears_locals
    call _probes_stack
    call _tries
    mov edx, 0x80000001
    call _constructor
    mov edx, 0x80000100
    call _constructor
    xor eax, eax
    call _cases
    mov eax, 1
    call _cases
    call _reuses_ebp
    call _aligns_stack
    mov eax, 5
    call _pushes_any_number
    call _shares_tail
    call _owns_tail
    call _may_halt
    call _keeps_flags
    pop ebp
    ret

.section .drectve
    .ascii " -export:run"
