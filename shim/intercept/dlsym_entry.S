/* dlsym, dlopen and dlmopen. The real ones go by their return address, for RTLD_NEXT and for the caller's search
 * path, so they must be jumped to, and no compiler promises a tail call. Each stub asks a C function for a struct
 * lookup: see dlsym.h. The caller's address is its fourth argument. */
.macro STUB name, decide
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
#if defined(__x86_64__)
    endbr64
    pushq %rdi
    .cfi_adjust_cfa_offset 8
    pushq %rsi
    .cfi_adjust_cfa_offset 8
    pushq %rdx
    .cfi_adjust_cfa_offset 8
    movq 24(%rsp), %rcx
    call \decide
    movq %rdx, %r11
    popq %rdx
    .cfi_adjust_cfa_offset -8
    popq %rsi
    .cfi_adjust_cfa_offset -8
    popq %rdi
    .cfi_adjust_cfa_offset -8
    testq %rax, %rax
    jnz 1f
    jmp *%r11
1:  ret
#elif defined(__aarch64__)
    stp x29, x30, [sp, -48]!
    .cfi_def_cfa_offset 48
    .cfi_offset 29, -48
    .cfi_offset 30, -40
    stp x0, x1, [sp, 16]
    str x2, [sp, 32]
    mov x3, x30
    bl \decide
    mov x9, x0
    mov x16, x1
    ldp x0, x1, [sp, 16]
    ldr x2, [sp, 32]
    ldp x29, x30, [sp], 48
    .cfi_def_cfa_offset 0
    .cfi_restore 29
    .cfi_restore 30
    cbnz x9, 1f
    br x16
1:  mov x0, x9
    ret
#endif
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    STUB dlsym, intercept_dlsym
    STUB dlopen, intercept_dlopen
    STUB dlmopen, intercept_dlmopen

    .section .note.GNU-stack, "", %progbits
