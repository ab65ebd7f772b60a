#include "support/dynamic.h"

dynamic_section dynamic_of(const struct dl_phdr_info *file)
{
    dynamic_section section = {file->dlpi_addr, NULL};
    for (size_t i = 0; i < file->dlpi_phnum; i++)
        if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
            section.entries = memory_at(section.bias + file->dlpi_phdr[i].p_vaddr);
    return section;
}

uint64_t dynamic_value(dynamic_section section, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *each = section.entries; each && each->d_tag != DT_NULL; each++)
        if (each->d_tag == tag)
            return each->d_un.d_val;
    return 0;
}

/* The loader adds the bias to some of these in place, and not to others. */
const void *dynamic_table(dynamic_section section, Elf64_Sxword tag)
{
    uintptr_t address = dynamic_value(section, tag);
    return memory_at(address && address < section.bias ? address + section.bias : address);
}
