#include "caveats.h"

#include "common/origin.h"
#include "common/text.h"
#include "common/units.h"

static void pass_on(caveat_callback *callback, void *context, char *text)
{
    callback(context, text);
    free(text);
}

static uint64_t ranks_without_events(const statistics *statistics)
{
    uint64_t count = 0;
    for (size_t i = 0; i < statistics->ranks.count; i++) {
        const rank *rank = &statistics->ranks.at[i];
        count += !rank->has_events && rank->number != TARC_NO_RANK;
    }
    return count;
}

void list_caveats(const statistics *statistics, caveat_callback *callback, void *context)
{
    const char *origin = archive_salvaged_from(statistics->reader);
    if (origin)
        pass_on(callback, context, format_text("this was salvaged from %s", origin));
    uint64_t empty = ranks_without_events(statistics);
    if (empty > 0 && worst_culprit(statistics))
        pass_on(callback, context,
                format_text("there are no events of %s, so the wrong rank may look late",
                            counted(empty, "rank").text));
    const traffic *traffic = &statistics->traffic;
    uint64_t unmatched = traffic->unmatched_sends + traffic->unmatched_receives;
    if (unmatched > 0)
        pass_on(callback, context,
                format_text("only one end was recorded for %s of %s, so waits for them "
                            "may be missing, and later ones wrong",
                            human_count(unmatched).text,
                            counted(traffic->total.messages, "message").text));
    if (statistics->waits.clock_conflicts > 0)
        pass_on(callback, context,
                format_text("the ranks' clocks disagree, so the wrong rank may look late: %s "
                            "ended before the other side had begun",
                            counted(statistics->waits.clock_conflicts, "operation").text));
}
