/* facts ARCHIVE [all | pause]
 *
 * Holds an archive's stacks and pairs to what its own events say, and prints how many it checked.
 * It exits with 1 for a wrong stack, and else with 4 for a wrong pair.
 * "all" also prints every slice, pair and wait. "pause" waits for a line between opening and
 * reading, and reads nothing ahead. */
#include "witness.h"

#include <inttypes.h>
#include <string.h>
#include <tarc/analysis.h>

static tarc_reader *reader;
static uint64_t *digests; /* by location */
static uint64_t stacks, pairs, wrong, wrong_pairs;
static bool prints_all;

static tarc_status begin(void *context, const tarc_place *place, tarc_slice *slice)
{
    (void)context;
    slice->mark = digests[place->index];
    digests[place->index] =
        digest_with(slice->mark, tarc_reader_name(reader, TARC_SPACE_REGION, slice->region));
    return TARC_OK;
}

static tarc_status end(void *context, const tarc_place *place, tarc_slice *slice)
{
    (void)context;
    if (prints_all)
        printf("slice %s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
               place->info->name + strlen("thread "), digests[place->index], slice->begin,
               slice->end);
    digests[place->index] = slice->mark;
    return TARC_OK;
}

static tarc_status event(void *context, const tarc_place *place, const tarc_event *event)
{
    (void)context;
    if (event->kind == TARC_EVENT_TAIL_BEGINS)
        printf("begins %u %" PRIu64 "\n", place->process, tarc_as_tail_begins(event).counted_until);
    if (event->kind != TARC_EVENT_PARAMETER_UNSIGNED_INT)
        return TARC_OK;
    stacks++;
    if (event->fields[1] != digests[place->index] && wrong++ < 5)
        fprintf(stderr, "a wrong stack on location %u at %" PRIu64 "\n", place->index, event->time);
    return TARC_OK;
}

static tarc_status message(void *context, const tarc_message_end *send,
                           const tarc_message_end *receive)
{
    (void)context;
    if (!send || !receive)
        return TARC_OK;
    pairs++;
    if (send->bytes != receive->bytes && wrong_pairs++ < 5)
        fprintf(stderr, "a wrong pair at %" PRIu64 "\n", receive->at.time);
    if (prints_all)
        printf("pair %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", send->at.time,
               receive->second.place ? receive->second.time : receive->at.time, receive->at.time);
    return TARC_OK;
}

static void print_waits(const tarc_analysis *analysis)
{
    tarc_stats *stats;
    check(tarc_stats_make(analysis, NULL, 0, &(tarc_stats_options){.longest_waits = 1 << 22},
                          &stats));
    const tarc_wait *wait;
    for (size_t i = 0; (wait = tarc_stats_wait(stats, i)); i++)
        printf("wait %" PRIu64 " %" PRIu64 " %d %u %u\n", wait->begin, wait->end, wait->kind,
               wait->waiter->process, wait->culprit->process);
    tarc_stats_free(stats);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    prints_all = argc > 2 && strcmp(argv[2], "all") == 0;
    bool pauses = argc > 2 && !prints_all;
    check(tarc_reader_open_with(argv[1], &(tarc_reader_options){.read_ahead_bytes = pauses},
                                &reader));
    if (pauses && (dprintf(STDOUT_FILENO, "opened\n") < 0 || getchar() == EOF))
        return 2;
    tarc_analysis *analysis;
    check(tarc_analysis_open(reader, NULL, &analysis));
    digests = calloc(tarc_reader_summary(reader)->locations + 1, sizeof *digests);
    check(tarc_walk(
        analysis, &(tarc_visitor){.event = event, .begin = begin, .end = end, .message = message}));
    if (prints_all)
        print_waits(analysis);
    printf("checked %" PRIu64 " %" PRIu64 "\nstate %s\n", stacks, pairs,
           tarc_archive_state(reader));
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(reader, i)); i++)
        printf("problem %s\n", problem->message);
    free(digests);
    tarc_analysis_close(analysis);
    tarc_reader_close(reader);
    return wrong > 0 ? 1 : wrong_pairs > 0 ? 4 : 0;
}
