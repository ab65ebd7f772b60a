/* The rows of "calls": each slice and span, when it ends. */
#include "analysis/rows/table.h"
#include "analysis/slices.h"

enum { PLACE, REGION, START, TICKS, EXCLUSIVE_TICKS, DEPTH, RESUMED, PARENT, SITE };

static const char *name_caller(sheet *self, const column *column, uint64_t site)
{
    (void)column;
    return tarc_site_of(self->analysis->reader, site).caller;
}

static const char *name_file(sheet *self, const column *column, uint64_t site)
{
    (void)column;
    return tarc_site_of(self->analysis->reader, site).file;
}

static const column columns[] = {
    PLACE_COLUMNS("", PLACE),
    {{"region", TARC_ARRAY_NAME}, REGION, .name_of = name_region},
    {{"start", TARC_ARRAY_DOUBLE}, START, .form = MOMENT},
    {{"duration", TARC_ARRAY_DOUBLE}, TICKS, .form = DURATION},
    {{"exclusive", TARC_ARRAY_DOUBLE}, EXCLUSIVE_TICKS, .form = DURATION},
    {{"depth", TARC_ARRAY_INT32}, .cell = DEPTH},
    {{"resumed", TARC_ARRAY_BOOL}, .cell = RESUMED},
    {{"parent", TARC_ARRAY_NAME}, PARENT, .name_of = name_region},
    {{"caller", TARC_ARRAY_NAME}, SITE, .name_of = name_caller},
    {{"file", TARC_ARRAY_NAME}, SITE, .name_of = name_file},
    {{"line", TARC_ARRAY_INT32}, SITE, .form = LINE_OF},
};

static tarc_status lay_out(row_maker *maker)
{
    return ADD_COLUMNS(maker, columns);
}

static tarc_status end_slice(void *context, const tarc_place *place, tarc_slice *slice)
{
    row_maker *maker = context;
    slice_share share = share_of(&maker->pass.stacks, place, slice);
    if (!share.counts)
        return TARC_OK;
    return ADD_ROW(&maker->sheet, (uintptr_t)place, slice->region,
                   clipped(maker->sheet.analysis, slice->begin), share.ticks, share.exclusive_ticks,
                   slice->depth, !share.is_call, slice->caller ? slice->caller->region : NOTHING,
                   slice->site);
}

static tarc_status end_span(void *context, tarc_span_info *span)
{
    sheet *rows = &((row_maker *)context)->sheet;
    const tarc_place *place = span->began_on;
    if (!place || !is_counted_in(rows->analysis, place, span->begin, span->end))
        return TARC_OK;
    return ADD_ROW(rows, (uintptr_t)place, span->region, clipped(rows->analysis, span->begin),
                   counted_ticks(rows->analysis, place, span->begin, span->end), 0, NOTHING, false,
                   NOTHING, 0);
}

static tarc_status feed(row_maker *maker, const tarc_place *place, const tarc_event *event)
{
    if (maker->bare.open > 0 || may_begin_bare_call(event->kind))
        TRY(bare_calls_feed(&maker->bare, place, event));
    return pass_feed(&maker->pass, place, event, 0);
}

const row_table call_rows = {
    "calls", lay_out, {.end = end_slice, .span_end = end_span}, feed, ONE_PROCESS};
