#include "otf2/normalise/timeline.h"

tarc_status timeline_open(timeline *line, tarc_reader *reader, uint64_t location)
{
    *line = (timeline){0};
    return tarc_cursor_open(reader, &location, 1, TARC_RAW_IDS, &line->ahead);
}

void timeline_close(timeline *line)
{
    if (line->ahead)
        tarc_cursor_close(line->ahead);
    line->ahead = NULL;
}

tarc_status timeline_status(const timeline *line)
{
    return line->ahead ? tarc_cursor_status(line->ahead) : TARC_OK;
}

static void look_ahead(timeline *line)
{
    while (!line->has_ended && line->seen < line->given + TIMELINE_WINDOW) {
        const tarc_event *event = tarc_cursor_next(line->ahead);
        if (!event) {
            line->has_ended = true;
            return;
        }
        if (line->seen > 0 && event->time < line->times[(line->seen - 1) % TIMELINE_WINDOW])
            line->latest_step_back = line->seen;
        line->times[line->seen++ % TIMELINE_WINDOW] = event->time;
    }
}

/* `time`, unless keeping it would move most of the coming events that could otherwise stay. */
static uint64_t outvoted(const timeline *line, uint64_t time)
{
    unsigned earlier = 0;
    unsigned later = 0;
    uint64_t earliest = time;
    for (uint64_t number = line->given; number < line->seen; number++) {
        uint64_t coming = line->times[number % TIMELINE_WINDOW];
        if (coming >= time) {
            later++;
        } else if (coming >= line->latest_given_time) {
            earlier++;
            earliest = coming < earliest ? coming : earliest;
        }
    }
    return earlier > later ? earliest : time;
}

uint64_t timeline_next(timeline *line, uint64_t time)
{
    line->given++;
    look_ahead(line);
    if (time > line->latest_given_time)
        line->latest_given_time =
            line->latest_step_back >= line->given ? outvoted(line, time) : time;
    return line->latest_given_time;
}
