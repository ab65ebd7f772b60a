/* What the linker puts in the place of the C library's allocating functions, in the libraries that
 * run inside other people's programs. Outside the shelter they pass the call on. */
#include "support/shelter.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int comparison(const void *, const void *);

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
void __real_qsort(void *elements, size_t count, size_t size, comparison *compare);

/* AddressSanitizer finds more faults in blocks that it made itself. */
static bool wants_own_memory(void)
{
#ifdef WITH_ADDRESS_SANITIZER
    return false;
#else
    return tarc_private_wants_own_memory();
#endif
}

/* SIZE_MAX, which nobody has, if it is more. */
static size_t product(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

void *__wrap_malloc(size_t size)
{
    return wants_own_memory() ? tarc_private_allocate(size, false) : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return wants_own_memory() ? tarc_private_allocate(product(count, size), true)
                              : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    if (!block)
        return __wrap_malloc(size);
    return tarc_private_owns(block) ? tarc_private_reallocate(block, size)
                                    : __real_realloc(block, size);
}

void *__wrap_reallocarray(void *block, size_t count, size_t size)
{
    if (product(count, size) <= PTRDIFF_MAX)
        return __wrap_realloc(block, count * size);
    errno = ENOMEM;
    return NULL;
}

void __wrap_free(void *block)
{
    if (tarc_private_owns(block))
        tarc_private_free(block);
    else if (block)
        __real_free(block);
}

char *__wrap_strndup(const char *text, size_t longest)
{
    size_t length = strnlen(text, longest);
    char *copy = __wrap_malloc(length + 1);
    if (copy)
        *(char *)mempcpy(copy, text, length) = '\0';
    return copy;
}

char *__wrap_strdup(const char *text)
{
    return __wrap_strndup(text, strlen(text));
}

int __wrap_vasprintf(char **text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    *text = length < 0 ? NULL : __wrap_malloc((size_t)length + 1);
    return *text ? vsnprintf(*text, (size_t)length + 1, format, arguments) : -1;
}

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

/* Their names with _FORTIFY_SOURCE. */
int __wrap___vasprintf_chk(char **text, int level, const char *format, va_list arguments)
{
    (void)level;
    return __wrap_vasprintf(text, format, arguments);
}

int __wrap___asprintf_chk(char **text, int level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = __wrap___vasprintf_chk(text, level, format, arguments);
    va_end(arguments);
    return length;
}

static void merge_sort(char *elements, size_t count, size_t size, comparison *compare, char *spare)
{
    if (count < 2)
        return;
    char *right = elements + count / 2 * size, *end = elements + count * size;
    merge_sort(elements, count / 2, size, compare, spare);
    merge_sort(right, count - count / 2, size, compare, spare);
    char *left = spare, *left_end = mempcpy(spare, elements, count / 2 * size);
    for (char *to = elements; left < left_end; to += size) {
        char **from = right < end && compare(right, left) < 0 ? &right : &left;
        memcpy(to, *from, size);
        *from += size;
    }
}

/* The C library's allocates. */
void __wrap_qsort(void *elements, size_t count, size_t size, comparison *compare)
{
    char *spare = wants_own_memory() ? __wrap_malloc(count / 2 * size) : NULL;
    if (spare)
        merge_sort(elements, count, size, compare, spare);
    else
        __real_qsort(elements, count, size, compare);
    __wrap_free(spare);
}
