/* The names of compiled functions. Callers take turns. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

/* The linker's name for the function, or FILE+OFFSET if its file was stripped. The caller frees
 * it. NULL if memory ran out. */
char *function_symbol(const void *function);

/* The name as the source has it, for C++ and for gfortran's modules, or else `symbol` itself.
 * It is never freed. */
const char *readable_name(const char *symbol);

#endif
