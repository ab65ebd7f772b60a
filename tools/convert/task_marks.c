#include "convert/task_marks.h"

#include "common/memory.h"

#include <inttypes.h>

typedef struct {
    const tarc_place *place;
    uint64_t time, task;
} task_moment;

/* Only for a task that is part of a dependency. */
typedef struct {
    ARRAY(uint64_t) dependents;
    ARRAY(task_moment) releases; /* the ends of those that it needed, since its last turn began */
} task_links;

static void free_links(task_links *links)
{
    if (!links)
        return;
    free(links->dependents.at);
    free(links->releases.at);
    free(links);
}

/* NULL unless the task lives. */
static task_links *links_of(const task_marks *self, const tarc_place *place, uint64_t task)
{
    map_entry *entry = key_map_find(&self->live, (tarc_key){task, place->process});
    if (entry && !entry->pointer)
        entry->pointer = allocate(1, sizeof(task_links));
    return entry ? entry->pointer : NULL;
}

/* Leaves the arguments open. */
static void begin_mark(const task_marks *self, task_moment at, const char *name)
{
    begin_line(self->lines, 'i', at.place, at.time);
    (void)fprintf(self->lines->file,
                  ",\"s\":\"t\",\"cat\":\"task\",\"name\":\"%s\",\"args\":{\"task\":%" PRIu64, name,
                  at.task);
}

static void create(task_marks *self, task_moment now, tarc_task_create_fields fields)
{
    map_insert(&self->live, (tarc_key){now.task, now.place->process});
    begin_mark(self, now, fields.parent == TARC_NO_TASK ? "create root task" : "create task");
    if (fields.parent != TARC_NO_TASK)
        (void)fprintf(self->lines->file, ",\"parent\":%" PRIu64, fields.parent);
    (void)fprintf(self->lines->file, ",\"region\":%s}}",
                  fields.region == TARC_NO_ID
                      ? "null"
                      : quoted_name(self->lines, TARC_SPACE_REGION, fields.region));
}

static void depend(const task_marks *self, task_moment now, uint64_t needs)
{
    begin_mark(self, now, "dependency");
    (void)fprintf(self->lines->file, ",\"needs\":%" PRIu64 "}}", needs);
    task_links *needed = links_of(self, now.place, needs);
    if (needed)
        APPEND(needed->dependents, now.task);
}

static void write_end_of_arrow(const task_marks *self, task_moment at, bool starts)
{
    begin_mark(self, at, starts ? "task ends" : "task goes on");
    (void)fputs("}}", self->lines->file);
    write_arrow_end(self->lines, starts, at.place, at.time, "dependency", self->arrows);
}

static void resume(task_marks *self, task_moment now)
{
    task_links *links = map_insert(&self->live, (tarc_key){now.task, now.place->process})->pointer;
    for (size_t i = 0; links && i < links->releases.count; i++) {
        self->arrows++;
        write_end_of_arrow(self, links->releases.at[i], true);
        write_end_of_arrow(self, now, false);
    }
    if (links)
        links->releases.count = 0;
}

static void end(task_marks *self, task_moment now)
{
    map_entry *entry = key_map_find(&self->live, (tarc_key){now.task, now.place->process});
    if (!entry)
        return;
    task_links *links = entry->pointer;
    key_map_remove(&self->live, entry);
    for (size_t i = 0; links && i < links->dependents.count; i++) {
        task_links *dependent = links_of(self, now.place, links->dependents.at[i]);
        if (dependent)
            APPEND(dependent->releases, now);
    }
    free_links(links);
}

bool task_marks_feed(task_marks *self, const tarc_place *place, const tarc_event *event)
{
    if (event->kind != TARC_EVENT_TASK_DEPENDENCY &&
        (event->kind < TARC_EVENT_TASK_CREATE || event->kind > TARC_EVENT_TASK_END))
        return false;
    task_moment now = {place, event->time, event->fields[0]};
    if (event->kind == TARC_EVENT_TASK_CREATE)
        create(self, now, tarc_as_task_create(event));
    else if (event->kind == TARC_EVENT_TASK_DEPENDENCY)
        depend(self, now, tarc_as_task_dependency(event).needs);
    else if (event->kind == TARC_EVENT_TASK_RESUME)
        resume(self, now);
    else if (event->kind == TARC_EVENT_TASK_END)
        end(self, now);
    return true;
}

void task_marks_free(task_marks *self)
{
    for (const map_entry *entry = NULL; (entry = key_map_next(&self->live, entry));)
        free_links(entry->pointer);
    key_map_free(&self->live);
}
