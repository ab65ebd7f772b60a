/* awkward_archive CASE PATH: writes an archive with something that OTF2 cannot hold as it is. */
#include <err.h>
#include <string.h>
#include <tarc/tarc.h>
#include <unistd.h>

static void must(tarc_status status)
{
    if (status != TARC_OK)
        errx(1, "%s", tarc_error_message());
}

static tarc_archive *open_archive(const char *path, tarc_options options)
{
    tarc_archive *archive;
    options.clock = TARC_CLOCK_CALLER;
    must(tarc_open(path, &options, &archive));
    return archive;
}

static void own_events(const char *path)
{
    tarc_archive *archive = open_archive(path, (tarc_options){.creator = "awkward"});
    tarc_writer *writer = tarc_thread_writer(archive);
    must(tarc_set_property(archive, "command line", "./a.out -n 3"));
    tarc_write_task_create(writer, 10, 7, TARC_NO_TASK, tarc_region(archive, "solve"));
    tarc_write_task_resume(writer, 11, 7);
    tarc_write_waits_for(writer, 12, TARC_WAIT_REASON_PROBE, tarc_world(archive), TARC_NO_RANK, 42,
                         TARC_COLLECTIVE_OP_BCAST, 1ull << 40);
    tarc_write_task_suspend(writer, 13, 7);
    const uint64_t task = 7;
    const tarc_attribute result = {tarc_attribute_name(archive, "result", TARC_TYPE_INT8),
                                   TARC_TYPE_INT8, (uint64_t)-3};
    tarc_write(writer, &(tarc_event){14, 0, TARC_EVENT_TASK_END, 0, &task, NULL, &result, 1});
    tarc_write_events_dropped(writer, 15, 99);
    must(tarc_close(archive));
}

static tarc_archive *exchange(const char *path, const char *world, uint32_t rank, uint32_t size)
{
    tarc_archive *archive = open_archive(
        path,
        (tarc_options){.join = true, .job = "job", .world = world, .rank = rank, .size = size});
    tarc_writer *writer =
        tarc_writer_open(archive, tarc_location(archive, world, TARC_LOCATION_TYPE_CPU_THREAD));
    tarc_enter(writer, tarc_region(archive, "work"));
    tarc_send(writer, tarc_world(archive), (rank + 1) % size, rank, 8);
    tarc_count(writer, tarc_counter(archive, "load", "1"), 0.5);
    return archive;
}

static void worlds(const char *path)
{
    for (uint32_t rank = 0; rank < 2; rank++)
        must(tarc_close(exchange(path, "managers", rank, 2)));
    for (uint32_t rank = 0; rank < 3; rank++)
        must(tarc_close(exchange(path, "workers", rank, 3)));
}

static void unfinished(const char *path)
{
    must(tarc_close(exchange(path, "ranks", 0, 4)));
    exchange(path, "ranks", 2, 4);
    _exit(0);
}

/* One event of each kind, whose every reference is to an id that nobody defined. */
static void write_undefined(tarc_writer *writer, uint64_t id)
{
    for (uint32_t number = 0; number < TARC_KIND_LIMIT; number++) {
        const tarc_kind *kind = tarc_kind_of(number);
        uint64_t fields[16] = {0};
        if (!kind || !(kind->flags & TARC_KIND_EVENT) || number == TARC_EVENT_EVENTS_DROPPED)
            continue;
        for (uint32_t i = 0; i < kind->field_count; i++)
            if (kind->fields[i].type == TARC_FIELD_REFERENCE)
                fields[i] = id & tarc_space_undefined(kind->fields[i].space);
        const uint64_t sample[] = {TARC_TYPE_DOUBLE, tarc_double_to_bits(2.5)};
        const tarc_attribute where = {(tarc_id)id, TARC_TYPE_LOCATION, 77};
        must(tarc_write(writer, &(tarc_event){number, 0, number, number == TARC_EVENT_METRIC,
                                              fields, sample, &where, number == TARC_EVENT_ENTER}));
    }
}

static void undefined(const char *path)
{
    tarc_archive *archive = open_archive(path, (tarc_options){0});
    write_undefined(tarc_thread_writer(archive), 50);
    must(tarc_close(archive));
}

static void no_ids(const char *path)
{
    tarc_archive *archive = open_archive(path, (tarc_options){0});
    write_undefined(tarc_thread_writer(archive), TARC_NO_ID);
    must(tarc_close(archive));
}

static void no_definitions(const char *path)
{
    tarc_archive *archive = open_archive(path, (tarc_options){.caller_ids = true});
    write_undefined(tarc_writer_open(archive, 1ull << 40), 5);
    must(tarc_close(archive));
}

static void steps_back(const char *path)
{
    static const uint64_t wild = 18446723372290448384u;
    const uint64_t times[] = {100, wild, wild + 1, 200, 300, 400, 3, 500, 600, 590};
    tarc_archive *archive = open_archive(path, (tarc_options){.caller_ids = true});
    tarc_writer *writer = tarc_writer_open(archive, 0);
    must(tarc_declare_location(archive, 0, TARC_NO_ID, TARC_LOCATION_TYPE_CPU_THREAD, 0,
                               TARC_NO_ID));
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        tarc_write_program_end(writer, times[i], (int64_t)i);
    must(tarc_close(archive));
}

static void declared_task(const char *path)
{
    tarc_archive *archive = open_archive(path, (tarc_options){.caller_ids = true});
    tarc_writer *writer = tarc_writer_open(archive, 0);
    must(tarc_declare_location(archive, 0, TARC_NO_ID, TARC_LOCATION_TYPE_CPU_THREAD, 0,
                               TARC_NO_ID));
    tarc_write_program_end(writer, 20, 1);
    tarc_write_task_resume(writer, 30, 7);
    tarc_write_program_end(writer, 10, 2);
    must(tarc_close(archive));
}

static void empty(const char *path)
{
    must(tarc_close(open_archive(path, (tarc_options){0})));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(const char *path);
    } cases[] = {{"own-events", own_events}, {"worlds", worlds}, {"unfinished", unfinished},
                 {"undefined", undefined},   {"no-ids", no_ids}, {"no-definitions", no_definitions},
                 {"steps-back", steps_back}, {"empty", empty},   {"declared-task", declared_task}};
    for (size_t i = 0; argc == 3 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].write(argv[2]);
            return 0;
        }
    }
    errx(2, "usage: awkward_archive CASE PATH");
}
