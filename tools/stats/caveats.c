#include "common/input.h"
#include "common/text.h"
#include "output.h"

#include <stdlib.h>

void list_caveats(const statistics *all, void (*take)(void *context, const char *text),
                  void *context)
{
    char *texts[6], **next = texts;
    const char *origin = tarc_archive_property(all->reader, TARC_PROPERTY_SALVAGED);
    if (origin)
        *next++ = format_text("this was salvaged from %s", origin);
    if ((*next = odd_clock_text(all->analysis, all->reader)))
        next++;
    uint64_t empty = 0;
    const tarc_process *process;
    for (size_t i = 0; (process = tarc_analysis_process(all->analysis, i)); i++)
        empty += process->events == 0 && process->rank != TARC_NO_RANK;
    if (empty > 0 && rows_of(all, "waits") > 0)
        *next++ = format_text("there are no events of %s, so the wrong rank may look late",
                              counted(empty, "rank").text);
    uint64_t unmatched =
        figure(all, "unmatched_sends").count + figure(all, "unmatched_receives").count;
    if (unmatched > 0)
        *next++ = format_text("only one end was recorded for %s of %s, so waits for them "
                              "may be missing, and later ones wrong",
                              human_count(unmatched).text,
                              counted(figure(all, "messages").count, "message").text);
    if (figure(all, "given_up").count > 0)
        *next++ = format_text("to bound memory, %s were given up while a partner had not come, so "
                              "waits for them may be missing",
                              counted(figure(all, "given_up").count, "operation").text);
    uint64_t conflicts = figure(all, "clock_conflicts").count;
    if (conflicts > 0)
        *next++ = format_text("the ranks' clocks disagree, so the wrong rank may look late: %s "
                              "ended before the other side had begun",
                              counted(conflicts, "operation").text);
    for (char **text = texts; text < next; text++) {
        take(context, *text);
        free(*text);
    }
}
