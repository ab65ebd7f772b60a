/* Loops that are compiled twice on x86-64, the second time for CPUs with AVX2 and BMI2.
 *
 *     KERNEL(sum, (const int *at, size_t count, int *total), (at, count, total)) { ... }
 *
 * defines sum(), which picks one at run time. Other machines have one vector baseline, such as
 * NEON, which the compiler uses for the plain version. */
#ifndef TARC_CODEC_KERNEL_H
#define TARC_CODEC_KERNEL_H

#include <stdbool.h>

/* Tests clear this to hold one version against the other. */
extern bool kernels_may_use_avx2;

#define KERNEL_BODY static inline __attribute__((always_inline)) void

#ifdef __x86_64__
#define KERNEL(name, parameters, arguments)                                                        \
    KERNEL_BODY name##_body parameters;                                                            \
    __attribute__((target("avx2,bmi,bmi2"))) static void name##_avx2 parameters                    \
    {                                                                                              \
        name##_body arguments;                                                                     \
    }                                                                                              \
    static __attribute__((noinline)) void name parameters                                          \
    {                                                                                              \
        if (kernels_may_use_avx2 && __builtin_cpu_supports("avx2") &&                              \
            __builtin_cpu_supports("bmi2"))                                                        \
            name##_avx2 arguments;                                                                 \
        else                                                                                       \
            name##_body arguments;                                                                 \
    }                                                                                              \
    KERNEL_BODY name##_body parameters
#else
#define KERNEL(name, parameters, arguments) static void name parameters
#endif

#endif
