/* analyse ARCHIVE: prints the slices and messages of a walk.
 * analyse ARCHIVE N: prints all tables, joined from profiles of N processes each; 0 for none.
 * analyse ARCHIVE 0 THREADS: the same, read by so many threads. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tarc/analysis.h>

enum { MOST_PARTS = 64 };

static tarc_status print_slice(void *reader, const tarc_place *place, tarc_slice *slice)
{
    uint32_t callers = 0;
    for (const tarc_slice *caller = slice->caller; caller; caller = caller->caller)
        if (caller->depth != slice->depth - ++callers)
            abort();
    printf("slice %s %" PRIu32 " %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n",
           tarc_reader_name(reader, TARC_SPACE_REGION, slice->region), place->index, slice->depth,
           slice->begin, slice->end, slice->inner_ticks, slice->resumed);
    return TARC_OK;
}

static tarc_status print_message(void *reader, const tarc_message_end *send,
                                 const tarc_message_end *receive)
{
    if (send && receive)
        printf("message %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
               tarc_reader_name(reader, TARC_SPACE_REGION, receive->at.call), send->at.call_begin,
               send->at.time, receive->at.call_begin, receive->at.time);
    return TARC_OK;
}

static void print_cell(tarc_column_type type, tarc_cell cell)
{
    if (type == TARC_COLUMN_NAME)
        printf(" %s", cell.name ? cell.name : "-");
    else if (type == TARC_COLUMN_PROCESS)
        printf(" %" PRIu32, cell.process ? cell.process->rank : TARC_NO_RANK);
    else if (type == TARC_COLUMN_PLACE)
        printf(" %" PRIu64, cell.place ? cell.place->info->id : TARC_NO_LOCATION);
    else if (type == TARC_COLUMN_PATH)
        printf(" %" PRIu32 ":%s", cell.path->position, cell.path->name);
    else if (type != TARC_COLUMN_FLAG && type != TARC_COLUMN_COUNT && type != TARC_COLUMN_BYTES)
        printf(" %.9g", cell.real);
    else
        printf(" %" PRIu64, cell.count);
}

typedef struct {
    const tarc_analysis *analysis;
    size_t first, count;
    tarc_profile **profile;
    pthread_t thread;
} part;

static void *gather(void *context)
{
    const part *own = context;
    tarc_profile_gather(own->analysis, own->first, own->count, own->profile);
    return NULL;
}

/* A thread for each profile, and the last processes first. A negative `size` leaves one out. */
static tarc_status print_tables(const tarc_analysis *analysis, long size)
{
    part parts[MOST_PARTS];
    tarc_profile *profiles[MOST_PARTS];
    size_t count = 0, each = (size_t)labs(size);
    for (; each && count < MOST_PARTS && tarc_analysis_process(analysis, count * each); count++) {
        size_t own = each;
        while (!tarc_analysis_process(analysis, count * each + own - 1))
            own--;
        parts[count] =
            (part){analysis, count * each, own, .profile = &profiles[MOST_PARTS - 1 - count]};
        if (pthread_create(&parts[count].thread, NULL, gather, &parts[count]) != 0)
            abort();
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(parts[i].thread, NULL);
    tarc_stats *stats;
    tarc_status status =
        tarc_stats_make(analysis, profiles + MOST_PARTS - count, count - (size < 0), NULL, &stats);
    for (size_t i = 0; i < count; i++)
        tarc_profile_free(*parts[i].profile);
    const tarc_table *table;
    for (size_t i = 0; stats && (table = tarc_table_at(i)); i++) {
        for (size_t row = 0; row < table->row_count(stats); row++) {
            printf("%s", table->name);
            for (size_t column = 0; column < table->column_count; column++)
                print_cell(table->columns[column].type, table->row(stats, row).cells[column]);
            putchar('\n');
        }
    }
    tarc_stats_free(stats);
    return status;
}

int main(int argc, char **argv)
{
    tarc_reader *reader = NULL;
    tarc_analysis *analysis = NULL;
    tarc_status status = tarc_reader_open(argv[1], &reader);
    tarc_analysis_options options = {.threads = argc > 3 ? strtoul(argv[3], NULL, 10) : 1};
    if (status == TARC_OK && (status = tarc_analysis_open(reader, &options, &analysis)) == TARC_OK)
        status = argc > 2 ? print_tables(analysis, strtol(argv[2], NULL, 10))
                          : tarc_walk(analysis, &(tarc_visitor){reader, .end = print_slice,
                                                                .message = print_message});
    if (status != TARC_OK)
        (void)fprintf(stderr, "%s\n", tarc_error_message());
    tarc_analysis_close(analysis);
    tarc_reader_close(reader);
    return status != TARC_OK;
}
