/* exit: notes the caller's stack pointer and the registers that survive a call, for the leak
 * scan, before any code of ours or libc's can mix stale values in. See scan/roots.h. */
    .text
    .globl exit
    .type exit, %function
exit:
    .cfi_startproc
#if defined(__x86_64__)
    endbr64
    leaq exit_caller(%rip), %rax
    movq %rsp, 0(%rax)
    movq %rbx, 8(%rax)
    movq %rbp, 16(%rax)
    movq %r12, 24(%rax)
    movq %r13, 32(%rax)
    movq %r14, 40(%rax)
    movq %r15, 48(%rax)
    jmp ending_forward_exit
#elif defined(__aarch64__)
    adrp x9, exit_caller
    add x9, x9, :lo12:exit_caller
    mov x10, sp
    stp x10, x19, [x9]
    stp x20, x21, [x9, 16]
    stp x22, x23, [x9, 32]
    stp x24, x25, [x9, 48]
    stp x26, x27, [x9, 64]
    stp x28, x29, [x9, 80]
    b ending_forward_exit
#else
#error "memprof supports x86-64 and aarch64"
#endif
    .cfi_endproc
    .size exit, . - exit

    .section .note.GNU-stack, "", %progbits
