/* The dynamic section of a program or library that is loaded. */
#ifndef TARC_SUPPORT_DYNAMIC_H
#define TARC_SUPPORT_DYNAMIC_H

#include <link.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uintptr_t bias;           /* added to the addresses in its file */
    const Elf64_Dyn *entries; /* or NULL */
} dynamic_section;

/* The loader gives addresses as numbers. */
static inline void *memory_at(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

dynamic_section dynamic_of(const struct dl_phdr_info *file);

/* 0, or NULL, if it has no such entry. */
uint64_t dynamic_value(dynamic_section section, Elf64_Sxword tag);
const void *dynamic_table(dynamic_section section, Elf64_Sxword tag);

#endif
