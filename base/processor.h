/* base/processor.h: for loops that wider vectors speed up. */
#ifndef CUT_BASE_PROCESSOR_H
#define CUT_BASE_PROCESSOR_H

/* Compiles a function twice, and picks the one with AVX2 at run time where the processor has it. */
#ifdef __x86_64__
#define CUT_FOR_EACH_PROCESSOR __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define CUT_FOR_EACH_PROCESSOR
#endif

#endif
