#include "statistics.h"

#include "late_arrivals.h"
#include "late_partners.h"
#include "walk.h"

typedef struct gathering {
    statistics *result;
    stacks *stacks;
    matcher *matcher;
    late_partners *partners;
    late_arrivals *arrivals;
} gathering;

static void begin_slice(void *context, const place *place, const slice *slice, size_t depth)
{
    (void)depth;
    profile_begin_slice(&((gathering *)context)->result->profile, place, slice);
}

static void end_slice(void *context, const place *place, const slice *slice, size_t depth,
                      uint64_t time)
{
    (void)depth;
    const gathering *self = context;
    if (profile_end_slice(&self->result->profile, place, slice, time)->may_wait_until_end)
        late_partners_end_call(self->partners, place, slice, time);
}

static void take_message(void *context, const message_end *send, const message_end *receive)
{
    const gathering *self = context;
    traffic_add(&self->result->traffic, send, receive);
    late_partners_match(self->partners, send, receive);
}

static void take_communication(const gathering *self, const place *place, const tarc_event *event)
{
    switch (event->kind) {
    case TARC_EVENT_MPI_SEND:
    case TARC_EVENT_MPI_ISEND_COMPLETE:
    case TARC_EVENT_MPI_RECV:
    case TARC_EVENT_MPI_IRECV:
        late_partners_take(self->partners, place, event, stacks_top(self->stacks, place));
        break;
    case TARC_EVENT_MPI_COLLECTIVE_BEGIN:
    case TARC_EVENT_MPI_COLLECTIVE_END:
    case TARC_EVENT_WAITS_FOR:
        late_arrivals_take(self->arrivals, place, event, stacks_top(self->stacks, place));
        break;
    default:
        break;
    }
    matcher_feed(self->matcher, place, event);
}

static void feed_enter(const gathering *self, const place *place, uint64_t time, uint64_t region)
{
    stacks_feed(self->stacks, place,
                &(tarc_event){.time = time,
                              .location = place->info->id,
                              .kind = TARC_EVENT_ENTER,
                              .fields = &region});
}

/* Most calls have nothing inside them, and need not go on the stack. Takes an Enter and all such
 * calls that follow on its location, and returns the next event. */
static const tarc_event *take_calls(const gathering *self, walk *walk, const tarc_event *event)
{
    const place *place = walk->place;
    bool may_pass_over = stacks_pass_over(self->stacks, place, 0);
    uint64_t passed_over = 0, region_of_cost = 0;
    cost *cost = NULL;
    do {
        uint64_t begin = event->time, region = event->fields[0];
        if (!cost || region != region_of_cost) {
            cost = cost_of(&self->result->profile, place, (tarc_id)region);
            region_of_cost = region;
            may_pass_over &= !cost->region->is_blocking_probe;
        }
        event = walk_next(walk);
        if (!may_pass_over || !event || event->kind != TARC_EVENT_LEAVE || walk->place != place ||
            event->fields[0] != region || event->time < begin) {
            stacks_pass_over(self->stacks, place, passed_over);
            feed_enter(self, place, begin, region);
            return event;
        }
        add_whole_call(cost, event->time - begin);
        passed_over += event->time - begin;
        event = walk_next(walk);
    } while (event && event->kind == TARC_EVENT_ENTER && walk->place == place);
    stacks_pass_over(self->stacks, place, passed_over);
    return event;
}

static bool read_events(statistics *result)
{
    const topology *topology = result->topology;
    gathering self = {
        .result = result,
        .partners = late_partners_new(topology, &result->regions, &result->waits),
        .arrivals = late_arrivals_new(topology, &result->regions, &result->waits),
    };
    self.stacks = stacks_new(
        topology, (stack_callbacks){.context = &self, .begin = begin_slice, .end = end_slice});
    self.matcher = matcher_new(topology, self.stacks, take_message, &self);

    walk walk;
    walk_begin(&walk, result->reader, topology, "reading");
    for (const tarc_event *event = walk_next(&walk); event;) {
        if (event->kind == TARC_EVENT_ENTER) {
            event = take_calls(&self, &walk, event);
            continue;
        }
        if (event->kind != TARC_EVENT_LEAVE)
            take_communication(&self, walk.place, event);
        stacks_feed(self.stacks, walk.place, event);
        event = walk_next(&walk);
    }
    matcher_finish(self.matcher);
    stacks_finish(self.stacks);
    late_partners_finish(self.partners);
    late_arrivals_finish(self.arrivals);
    return walk_end(&walk);
}

statistics *gather_statistics(tarc_reader *reader, statistics_options options)
{
    statistics *self = allocate(1, sizeof *self);
    self->reader = reader;
    self->summary = tarc_reader_summary(reader);
    self->topology = topology_new(reader);
    self->ranks = list_ranks(self->topology);
    self->regions.reader = reader;
    self->profile.regions = &self->regions;
    self->profile.ranks = self->traffic.ranks = self->waits.ranks = &self->ranks;
    bool in_blocks = options.most_blocks > 0 && self->ranks.count > options.most_blocks;
    self->traffic.block = in_blocks ? (self->ranks.count - 1) / options.most_blocks + 1 : 1;
    self->waits.blame = (blame){.topology = self->topology, .ranks = &self->ranks};
    self->waits.most_kept = options.longest_waits;

    bool read = read_events(self);
    profile_finish(&self->profile, self->topology);
    traffic_finish(&self->traffic);
    waits_finish(&self->waits);
    if (read)
        return self;
    statistics_free(self);
    return NULL;
}

void statistics_free(statistics *statistics)
{
    waits_free(&statistics->waits);
    traffic_free(&statistics->traffic);
    profile_free(&statistics->profile);
    regions_free(&statistics->regions);
    ranks_free(&statistics->ranks);
    topology_free(statistics->topology);
    free(statistics);
}

const rank *worst_culprit(const statistics *statistics)
{
    const rank *worst = NULL;
    for (size_t i = 0; i < statistics->ranks.count; i++)
        if (statistics->ranks.at[i].caused_ticks > (worst ? worst->caused_ticks : 0))
            worst = &statistics->ranks.at[i];
    return worst;
}

double mpi_ticks(const statistics *statistics)
{
    double ticks = 0;
    for (size_t i = 0; i < statistics->ranks.count; i++)
        ticks += statistics->ranks.at[i].mpi_ticks;
    return ticks;
}
