#include "caveats.h"

#include "common/text.h"
#include "common/units.h"

static void pass_on(caveat_callback *callback, void *context, char *text)
{
    callback(context, text);
    free(text);
}

void list_caveats(const statistics *statistics, caveat_callback *callback, void *context)
{
    const traffic *traffic = &statistics->traffic;
    uint64_t unmatched = traffic->unmatched_sends + traffic->unmatched_receives;
    if (unmatched > 0)
        pass_on(callback, context,
                format_text("only one end was recorded for %s of %s, so waits for them "
                            "may be missing",
                            human_count(unmatched).text,
                            counted(traffic->total.messages, "message").text));
    if (statistics->waits.clock_conflicts > 0)
        pass_on(callback, context,
                format_text("the ranks' clocks disagree, so the wrong rank may look late: %s "
                            "ended before the other side had begun",
                            counted(statistics->waits.clock_conflicts, "operation").text));
}
