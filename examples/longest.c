/* Finds the longest stretch that any call ran without a break. */
#include <inttypes.h>
#include <stdio.h>
#include <tarc/analysis.h>

typedef struct {
    uint64_t ticks, location;
    tarc_id region;
} stretch;

static tarc_status keep_if_longer(void *context, const tarc_place *place, tarc_slice *slice)
{
    stretch *longest = context;
    if (slice->end - slice->begin > longest->ticks)
        *longest = (stretch){slice->end - slice->begin, place->info->id, slice->region};
    return TARC_OK;
}

int main(int argc, char **argv)
{
    tarc_reader *reader = NULL;
    tarc_analysis *analysis = NULL;
    stretch longest = {.region = TARC_NO_ID};
    tarc_visitor visitor = {.context = &longest, .end = keep_if_longer};
    bool failed = tarc_reader_open(argc > 1 ? argv[1] : "serial.tarc", &reader) ||
                  tarc_analysis_open(reader, NULL, &analysis) || tarc_walk(analysis, &visitor);
    const char *name = failed ? NULL : tarc_reader_name(reader, TARC_SPACE_REGION, longest.region);
    if (failed)
        (void)fprintf(stderr, "%s\n", tarc_error_message());
    else if (name)
        printf("%s ran for %" PRIu64 " ticks on location %" PRIu64 "\n", name, longest.ticks,
               longest.location);
    tarc_analysis_close(analysis);
    tarc_reader_close(reader);
    return failed;
}
