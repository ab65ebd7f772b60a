/* Reaching the real libotf2, for OTF2 archives and for handles that it made. The drop-in does not
 * link it: most programs need none, and one that has its own copy must get that. */
#ifndef TARC_OTF2_DROP_IN_REAL_H
#define TARC_OTF2_DROP_IN_REAL_H

#include "handle.h"

#define MAX_REAL_LIBRARIES 8

/* One function's address in each copy of libotf2, once looked up. */
typedef struct real_function {
    const char *name;
    void *_Atomic addresses[MAX_REAL_LIBRARIES];
} real_function;

/* The function that code at `caller` would have reached without the drop-in, or NULL. */
void *find_real(real_function *function, const void *caller);

/* If the program has no libotf2, loads the one that tarc was built with, where that exists. */
void load_real(void);

/* Whether `caller` is inside a libotf2, which then reaches into the handles that it asks for. */
bool is_inside_real(const void *caller);

#define CALLER __builtin_return_address(0)

#define REAL(function_name, caller)                                                                \
    __extension__({                                                                                \
        static real_function function = {.name = #function_name};                                  \
        (__typeof__(function_name) *)find_real(&function, caller);                                 \
    })

/* The real function's result; or, having reported that there is none, `otherwise`. */
#define CALL_REAL_OR(otherwise, name, ...)                                                         \
    __extension__({                                                                                \
        __typeof__(name) *real = REAL(name, CALLER);                                               \
        real ? real(__VA_ARGS__) : (report_no_real(#name), otherwise);                             \
    })

#define CALL_REAL(name, ...) CALL_REAL_OR(OTF2_ERROR_INVALID_ARGUMENT, name, __VA_ARGS__)

/* Returns from the calling function with the real one's result, unless `handle` is ours. */
#define FORWARD_FOREIGN(name, handle, ...)                                                         \
    do {                                                                                           \
        if (!is_ours(handle))                                                                      \
            return CALL_REAL(name, handle, ##__VA_ARGS__);                                         \
    } while (0)

#endif
