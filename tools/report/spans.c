#include "spans.h"

#include "budget.h"

static int longest_first(const void *left, const void *right)
{
    const drawn_span *a = left, *b = right;
    ORDER(b->end - b->begin, a->end - a->begin);
    ORDER(a->begin, b->begin);
    ORDER(a->row, b->row);
    ORDER(a->code, b->code);
    return 0;
}

static void keep_longest(span_list *self)
{
    SORT(self->longest, longest_first);
    if (self->longest.count > MOST_SPANS_DRAWN)
        self->longest.count = MOST_SPANS_DRAWN;
}

void spans_add(span_list *self, drawn_span span)
{
    map_insert(&self->counts, (tarc_key){span.row, 0})->number++;
    APPEND(self->longest, span);
    if (self->longest.count == (size_t)2 * MOST_SPANS_DRAWN)
        keep_longest(self);
}

static json_object *row_of_spans(const rows *rows, size_t after, uint64_t count)
{
    const tarc_process *rank = rows->tracks.at[after * rows->tracks_in_row].rank;
    json_object *row = json_new_object();
    if (tarc_analysis_process(rows->all->analysis, 1) && rows->tracks_in_row == 1)
        json_put(row, "rank", page_text(rank_label(rows->all, rank).text, LONGEST_LABEL));
    json_put(row, "process", json_count(rank->index));
    json_put(row, "after", json_count(after));
    json_put(row, "count", json_count(count));
    return row;
}

json_object *spans_json(span_list *self, const rows *rows)
{
    keep_longest(self);
    json_object *array = must_have(json_object_new_array()), *lists[MOST_LANES] = {0};
    for (size_t row = 0; row < rows->count; row++) {
        uint64_t count;
        if (key_map_get(&self->counts, (tarc_key){row, 0}, &count))
            lists[row] =
                json_put_array(json_append(array, row_of_spans(rows, row, count)), "spans");
    }
    for (size_t i = 0; i < self->longest.count; i++) {
        drawn_span span = self->longest.at[i];
        json_append(lists[span.row], json_count(span.code));
        json_append(lists[span.row], json_count(span.begin));
        json_append(lists[span.row], json_count(span.end - span.begin));
    }
    free(self->longest.at);
    key_map_free(&self->counts);
    return array;
}
