#include "support/code.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

code_identity identity_of_build(const unsigned char *build_id, size_t size)
{
    code_identity identity = {""};
    for (size_t i = 0; i < size && 2 * i + 2 < sizeof identity.text; i++) {
        identity.text[2 * i] = "0123456789abcdef"[build_id[i] >> 4];
        identity.text[2 * i + 1] = "0123456789abcdef"[build_id[i] & 15];
    }
    return identity;
}

code_identity identity_of_file(const struct stat *facts)
{
    code_identity identity;
    (void)snprintf(identity.text, sizeof identity.text, "%lld@%lld.%09ld",
                   (long long)facts->st_size, (long long)facts->st_mtim.tv_sec,
                   facts->st_mtim.tv_nsec);
    return identity;
}

int symbol_rank(unsigned char elf_info)
{
    if (ELF64_ST_TYPE(elf_info) != STT_FUNC && ELF64_ST_TYPE(elf_info) != STT_GNU_IFUNC)
        return 0;
    return ELF64_ST_BIND(elf_info) == STB_LOCAL ? 1 : ELF64_ST_BIND(elf_info) == STB_WEAK ? 2 : 3;
}

size_t symbol_length(const char *symbol, bool whole)
{
    return strcspn(symbol, whole && *symbol != '.' ? "@." : "@");
}

void tidy_fortran_name(char *symbol)
{
    const char *mark = strstr(symbol, "_MOD_");
    if (strncmp(symbol, "__", 2) != 0 || !mark || mark <= symbol + 2)
        return;
    size_t length = (size_t)(mark - symbol) - 2;
    memmove(symbol, symbol + 2, length);
    symbol[length] = symbol[length + 1] = ':';
    memmove(symbol + length + 2, mark + 5, strlen(mark + 5) + 1);
}
