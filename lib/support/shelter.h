/* tarc may be called in a signal handler, inside the program's allocator, or on a stack of a few
 * KiB. So whatever allocates, formats, compresses, or takes a lock runs in the shelter:
 *
 *   - on a stack of tarc's own, with signals blocked, cancellation off, and the C locale;
 *   - malloc(), strdup(), asprintf(), qsort() and their like take tarc's own memory, in a library
 *     that is linked with $(SHELTER_LDFLAGS) and libownmemory.la. free() and realloc() know both
 *     kinds of block, anywhere; but a block that is to grow or be freed there must come from there.
 *
 * What the C library allocates for itself still comes from the program's allocator: in fopen(),
 * opendir(), dlopen(), dlsym() and pthread_create(), for example. Never call the program from the
 * shelter, or wait there for another process: no signal would get through.
 *
 * The state is libtarc's, in lib/base. */
#ifndef TARC_SUPPORT_SHELTER_H
#define TARC_SUPPORT_SHELTER_H

#include <tarc/status.h>

#if defined(__SANITIZE_ADDRESS__)
#define WITH_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WITH_ADDRESS_SANITIZER
#endif
#endif

/* Calls a function of one to six integers or pointers in the shelter, and gives its result, which
 * is one of those too. errno stays as it was. It costs two system calls, or none if the thread is
 * there already. */
#define SHELTERED(function, ...)                                                                   \
    __extension__({                                                                                \
        union {                                                                                    \
            uintptr_t word;                                                                        \
            __typeof__((function)(__VA_ARGS__)) value;                                             \
        } sheltered_result = {SHELTERED_WORD(function, __VA_ARGS__, 0, 0, 0, 0, 0, 0)};            \
        _Static_assert(sizeof sheltered_result == sizeof(uintptr_t), "the result is one word");    \
        sheltered_result.value;                                                                    \
    })

/* The same for a function without a result. */
#define SHELTERED_VOID(function, ...)                                                              \
    (0 ? (function)(__VA_ARGS__) : (void)SHELTERED_WORD(function, __VA_ARGS__, 0, 0, 0, 0, 0, 0))

/* ARRAY_RESERVE() of support/array.h, which goes there only to grow. */
#define SHELTERED_RESERVE(array, needed)                                                           \
    ((needed) <= (array).capacity ||                                                               \
     SHELTERED(array_reserve, &(array).at, &(array).capacity, (needed), sizeof *(array).at))

#define SHELTERED_WORD(function, a, b, c, d, e, f, ...)                                            \
    tarc_private_shelter((void (*)(void))(function),                                               \
                         (const uintptr_t[]){AS_WORD(a), AS_WORD(b), AS_WORD(c), AS_WORD(d),       \
                                             AS_WORD(e), AS_WORD(f)})

/* Does not compile for a number with a fraction, which would need another register. */
#define AS_WORD(value)                                                                             \
    ((uintptr_t) _Generic((value), float : (void)0, double : (void)0, default : (value)))

TARC_API uintptr_t tarc_private_shelter(void (*function)(void), const uintptr_t arguments[6]);

/* Whether tarc started the calling thread. Such a thread is always in the shelter. */
TARC_API bool tarc_private_is_own_thread(void);

/* For a caller that may open an archive at `path`, with default options, from inside the program's
 * allocator. It starts the threads which that will need. */
TARC_API void tarc_private_stand_by(const char *path);

/* tarc's own memory, for lib/support/own_memory.c. */
TARC_API bool tarc_private_wants_own_memory(void);
TARC_API bool tarc_private_owns(const void *block);
TARC_API void *tarc_private_allocate(size_t size, bool zeroed);
TARC_API void *tarc_private_reallocate(void *block, size_t size);
TARC_API void tarc_private_free(void *block);

#endif
