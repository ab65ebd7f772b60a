#include "reason.h"
#include "child.h"
#include "common/text.h"
#include "support/run_notes.h"
#include "support/stale.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_note(const char *directory, const char *name)
{
    char *path = format_text("%s/%s", directory, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

static char *read_note(const char *directory, const char *name)
{
    char text[PATH_MAX], *path = format_text("%s/%s", directory, name);
    ssize_t length = readlink(path, text, sizeof text);
    free(path);
    return length > 0 ? format_text("%.*s", (int)length, text) : NULL;
}

static bool names_no_loader(int file)
{
    ElfW(Ehdr) header;
    if (read(file, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(ElfW(Phdr)))
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

/* A shared library names none either. */
static bool is_static_program(const char *word)
{
    char *path = strstr(basename(word), ".so") ? NULL : find_program(word);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    bool is_static = file >= 0 && names_no_loader(file);
    if (file >= 0)
        close(file);
    free(path);
    return is_static;
}

static const char *find_word(char *const *command, bool (*fits)(const char *word))
{
    while (*command && !fits(*command))
        command++;
    return *command;
}

static char *explain_failure(const run_outcome *outcome)
{
    if (outcome->status == EXIT_NOT_FOUND)
        return format_text("the command ended with status %d, which says that a program, or a "
                           "library that it needs, was not found",
                           outcome->status);
    return format_text("the command failed with status %d %s", outcome->status,
                       outcome->unreached_after_failure);
}

char *why_no_rank_was_traced(const char *directory)
{
    directory_refresh(directory);
    char *text = read_note(directory, NOTE_FAILED);
    return text ? text : read_note(directory, NOTE_BYPASSED);
}

char *why_nothing_was_traced(const char *directory, const run_outcome *outcome)
{
    char *text = why_no_rank_was_traced(directory);
    if (text || (text = read_note(directory, NOTE_UNSTARTED)))
        return text;
    const char *program = find_word(outcome->command, is_static_program);
    if (program)
        return format_text("%s is linked statically, so nothing can be preloaded into it", program);
    if (outcome->status != 0)
        return explain_failure(outcome);
    if (!has_note(directory, NOTE_LAUNCHED) || has_note(directory, NOTE_REACHED))
        return format_text("%s", outcome->unreached);
    /* Only the command's own words were looked at. */
    bool saw_program = find_word(outcome->command, is_launcher) != NULL;
    return format_text("a launcher ran, but tarc did not reach its ranks: LD_PRELOAD and the TARC_ "
                       "variables were not passed on (put `tarc run` after the launcher), or their "
                       "hosts lack tarc or cannot write to the archive%s",
                       saw_program ? "" : ", or their program is linked statically");
}
