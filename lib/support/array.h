/* Growing arrays, and an arena for things that are freed together. */
#ifndef TARC_SUPPORT_ARRAY_H
#define TARC_SUPPORT_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>

/* Makes the array that *pointer points to hold `needed` elements. Unchanged on failure. */
bool array_reserve(void *pointer, size_t *capacity, size_t needed, size_t element_size);

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        size_t count, capacity;                                                                    \
    }

#define ARRAY_RESERVE(array, needed)                                                               \
    ((needed) <= (array).capacity ||                                                               \
     array_reserve(&(array).at, &(array).capacity, (needed),                                       \
                   sizeof *(array).at)) /* NOLINT(bugprone-sizeof-expression) */

/* False if memory ran out. */
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (array).count + 1) ? ((array).at[(array).count++] = __VA_ARGS__, true)   \
                                             : false)

/* qsort() must not be given the NULL of an empty array. */
#define SORT(array, compare)                                                                       \
    ((array).count > 1                                                                             \
         ? qsort((array).at, (array).count, sizeof(__typeof__(*(array).at)), compare)              \
         : (void)0)

/* In a comparison function: returns if this key decides. */
#define ORDER(left, right)                                                                         \
    do {                                                                                           \
        if ((left) != (right))                                                                     \
            return (left) < (right) ? -1 : 1;                                                      \
    } while (0)

typedef struct {
    struct arena_block *newest;
    size_t used, size;
} arena;

/* Aligned to 8 bytes, and never moved. NULL if memory ran out. */
void *arena_take(arena *memory, size_t size);
void *arena_copy(arena *memory, const void *data, size_t size);
char *arena_text(arena *memory, const char *text);
void arena_free(arena *memory);

#endif
