/* base/processor.h: for loops that wider vectors speed up. */
#ifndef CUT_BASE_PROCESSOR_H
#define CUT_BASE_PROCESSOR_H

/* Compiles a function for AVX-512, for AVX2 and for neither, and picks at run time the widest that
 * the processor has. That choice is made before ThreadSanitizer has started, which crashes it.
 * GCC makes no vectors of a loop that changes cells in place, unless it sees them as plain numbers.
 */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define CUT_FOR_EACH_PROCESSOR                                                                     \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define CUT_FOR_EACH_PROCESSOR
#endif

#endif
