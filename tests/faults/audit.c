#include "job.h"
#include "lane.h"

typedef struct {
    tarc_reader *reader;
    const ledger *book;
    audit_rule rule;
    uint64_t due[MOST_LANES], found[MOST_LANES];
} auditor;

static void check_name(const auditor *work, uint64_t region, uint64_t lane, uint64_t index)
{
    char expected[NAME_BYTES];
    region_name(expected, lane, index);
    const char *name = tarc_reader_name(work->reader, TARC_SPACE_REGION, region);
    if (name)
        REQUIRE(strcmp(name, expected) == 0);
    else
        REQUIRE(work->book->names_were_refused || work->rule == AUDIT_PREFIX);
}

static void check_event(const auditor *work, const tarc_event *event, uint64_t lane, uint64_t index)
{
    lane_event made;
    bool of_region = event->kind == TARC_EVENT_ENTER || event->kind == TARC_EVENT_LEAVE;
    lane_event_make(&made, lane, index, of_region ? (tarc_id)event->fields[0] : 0);
    if (event->time != made.event.time)
        fprintf(stderr, "lane %" PRIu64 ": event %" PRIu64 " is due, and %" PRIu64 " came\n", lane,
                index, (event->time - (lane << LANE_SHIFT)) >> INDEX_SHIFT);
    REQUIRE(event->time == made.event.time && event->kind == made.event.kind &&
            event->item_count == made.event.item_count &&
            event->attribute_count == made.event.attribute_count);
    REQUIRE(memcmp(event->fields, made.fields,
                   tarc_kind_of(event->kind)->field_count * sizeof(uint64_t)) == 0);
    REQUIRE(event->attribute_count == 0 || event->attributes->value == index);
    if (of_region && index % (4 * ROUND_EVENTS) == 0)
        check_name(work, event->fields[0], lane, index);
}

static void check_location(auditor *work, const tarc_location_info *location)
{
    tarc_cursor *cursor;
    MUST(tarc_cursor_open(work->reader, &location->id, 1, 0, &cursor));
    const tarc_event *event = tarc_cursor_next(cursor);
    uint64_t lane = event ? lane_of(event->time) : 0, count = 0;
    bool unsure = work->rule == AUDIT_NODE_LOST;
    REQUIRE(unsure || !event || (lane < MOST_LANES && work->found[lane] == 0));
    for (; event; event = tarc_cursor_next(cursor))
        if (!unsure || (lane < MOST_LANES && count < work->due[lane]))
            check_event(work, event, lane, count++);
    MUST(tarc_cursor_status(cursor));
    if (count > 0)
        work->found[lane] = count;
    const tarc_open_region *regions;
    size_t depth;
    MUST(tarc_cursor_stack(cursor, location->id, &regions, &depth));
    REQUIRE(unsure || (count == location->events && depth == depth_before(count)));
    tarc_cursor_close(cursor);
}

static void check_counts(const auditor *work)
{
    for (size_t lane = 0; lane < MOST_LANES; lane++) {
        uint64_t most = work->book->lanes[lane].accepted + (work->rule == AUDIT_KILLED ||
                                                            work->rule == AUDIT_RUNNING ||
                                                            work->rule == AUDIT_HOST_LOST);
        if (work->found[lane] >= work->due[lane] && work->found[lane] <= most)
            continue;
        fprintf(stderr, "lane %zu has %" PRIu64 " events, not %" PRIu64 " to %" PRIu64 "\n", lane,
                work->found[lane], work->due[lane], most);
        abort();
    }
}

static void check_problems(const auditor *work)
{
    const tarc_problem *problem;
    for (size_t i = 0; (problem = tarc_reader_problem(work->reader, i)); i++) {
        if (problem->kind != TARC_PROBLEM_DAMAGED || work->rule == AUDIT_NODE_LOST)
            continue;
        fprintf(stderr, "damage: %s\n", problem->message);
        abort();
    }
}

audit_result audit(const char *path, const ledger *book, audit_rule rule)
{
    auditor work = {.book = book, .rule = rule};
    for (size_t lane = 0; lane < MOST_LANES && rule != AUDIT_PREFIX; lane++)
        work.due[lane] = rule == AUDIT_NODE_LOST || rule == AUDIT_HOST_LOST
                             ? book->lanes[lane].synced
                             : book->lanes[lane].accepted;
    /* Until open has returned, there may be nothing at the path, but never half an archive. */
    if (book->ranks[0].phase <= OPENING && access(path, F_OK) != 0)
        return (audit_result){0};
    MUST(tarc_reader_open(path, &work.reader));
    const tarc_location_info *location;
    for (size_t i = 0; (location = tarc_reader_location(work.reader, i)); i++)
        check_location(&work, location);
    MUST(tarc_reader_check(work.reader));
    check_problems(&work);
    check_counts(&work);
    const tarc_summary *summary = tarc_reader_summary(work.reader);
    audit_result result = {summary->events, summary->dropped_events, summary->complete};
    tarc_reader_close(work.reader);
    return result;
}
