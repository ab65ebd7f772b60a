/* What a traced process and those who name its code afterwards must see alike. */
#ifndef TARC_SUPPORT_CODE_H
#define TARC_SUPPORT_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* Tells one build of a program or library from any other. */
typedef struct {
    char text[72];
} code_identity;

/* From the build id, or for a file without one from its size and date. */
code_identity identity_of_build(const unsigned char *build_id, size_t size);
code_identity identity_of_file(const struct stat *facts);

/* Of several symbols at one address, the first of the highest rank counts. */
int symbol_rank(unsigned char elf_info);

/* Without its version; if `whole`, also without what a compiler adds to the names of the pieces
 * that it makes of a function, such as ".cold". */
size_t symbol_length(const char *symbol, bool whole);

/* Writes gfortran's __MODULE_MOD_NAME as MODULE::NAME, in its place. */
void tidy_fortran_name(char *symbol);

/* The C++ runtime's __cxa_demangle(). */
typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);
#define DEMANGLER_LIBRARY "libstdc++.so.6"
#define DEMANGLER_SYMBOL "__cxa_demangle"

#endif
