/* A diagnosis for scripts. */
#include "common/input.h"
#include "common/names.h"
#include "groups.h"
#include "output.h"

enum { REASON_FIELD = 0, OPERATION_FIELD = 4 };

/* As in `tarc print`: the name, or the number if there is none. */
static json_object *reference_json(const tarc_reader *reader, tarc_space space, tarc_id id)
{
    const char *name = tarc_reader_name(reader, space, id);
    return name && *name ? json_text(name) : id == TARC_NO_ID ? NULL : json_count(id);
}

static void put_collective(json_object *object, const tarc_waits_for_fields *wait)
{
    json_put(
        object, "operation",
        json_text(enumerator_name(TARC_EVENT_WAITS_FOR, OPERATION_FIELD, wait->collective_op)));
    json_put(object, "ordinal", json_count(wait->ordinal));
}

static json_object *wait_json(const tarc_reader *reader, const tarc_thread *thread,
                              const tarc_waits_for_fields *wait)
{
    json_object *object = json_new_object();
    json_put(object, "reason",
             json_text(enumerator_name(TARC_EVENT_WAITS_FOR, REASON_FIELD, wait->reason)));
    json_put(object, "communicator", reference_json(reader, TARC_SPACE_COMM, wait->communicator));
    json_put(object, "member", wait->peer == TARC_NO_RANK ? NULL : json_count(wait->peer));
    json_put(object, "peer",
             rank_json(tarc_world_rank_of_peer(reader, thread->place->info, wait->communicator,
                                               wait->peer)));
    if (wait->reason == TARC_WAIT_REASON_COLLECTIVE)
        put_collective(object, wait);
    else if (wait->reason != TARC_WAIT_REASON_WINDOW)
        json_put(object, "tag", wait->tag == TARC_NO_RANK ? NULL : json_count(wait->tag));
    return object;
}

static json_object *thread_json(const tarc_reader *reader, const tarc_thread *thread)
{
    static const char *const states[] = {"running", "waiting", "polling", "finished"};
    static const char *const processes[] = {"closed", "alive", "gone", "elsewhere"};
    json_object *object = json_new_object();
    json_put_location(object, thread->place->info);
    json_put(object, "name", json_text(thread->place->info->name));
    json_put(object, "process", json_text(processes[thread->process]));
    const tarc_process_info *process = tarc_reader_process(reader, thread->place->info->process);
    json_put(object, "host", process && process->host ? json_text(process->host) : NULL);
    json_put(object, "delay_seconds", json_real(process ? (double)process->delay_ns / 1e9 : 0));
    json_put(object, "state", json_text(states[thread->state]));
    json_put(object, "call", reference_json(reader, TARC_SPACE_REGION, thread->call));
    tarc_site site = tarc_site_of(reader, thread->call == TARC_NO_ID ? 0 : thread->site);
    json_put(object, "caller", site.caller ? json_text(site.caller) : NULL);
    json_put(object, "file", site.file ? json_text(site.file) : NULL);
    json_put(object, "line", site.line ? json_count(site.line) : NULL);
    json_put(object, "seconds", json_real(seconds_since(reader, thread, thread->since)));
    json_put_flag(object, "at_least", thread->at_least);
    json_put(object, "until", json_text(thread->by_wall_clock ? "now" : "last_event"));
    json_object *list = json_put_array(object, "stack");
    for (size_t i = 0; i < thread->stack.count; i++) {
        const tarc_open_region *open = &thread->stack.at[i];
        json_object *entry = json_append(list, json_new_object());
        json_put(entry, "region", reference_json(reader, TARC_SPACE_REGION, open->region));
        json_put(entry, "seconds", json_real(seconds_since(reader, thread, open->entered)));
    }
    list = json_put_array(object, "waits_for");
    for (size_t i = 0; i < thread->waits.count; i++)
        json_append(list, wait_json(reader, thread, &thread->waits.at[i]));
    return object;
}

static void put_groups(json_object *object, tarc_reader *reader, const tarc_diagnosis *diagnosis)
{
    json_object *list = json_put_array(object, "groups");
    group_list groups = group_threads(reader, diagnosis);
    for (size_t i = 0; i < groups.count; i++) {
        json_object *entry = json_append(list, json_new_object());
        json_put(entry, "ranks", rank_set_json(&groups.at[i].ranks));
        json_put(entry, "description", json_text(groups.at[i].state));
    }
    groups_free(&groups);
}

static void put_causes(json_object *object, tarc_reader *reader, const tarc_diagnosis *diagnosis)
{
    json_object *list = json_put_array(object, "cycles");
    for (size_t i = 0; i < diagnosis->cycles.count; i++) {
        const tarc_cycle *cycle = diagnosis->cycles.at[i];
        json_object *entry = json_append(list, json_new_object());
        json_put_flag(entry, "certain", cycle->certain);
        json_object *ranks = json_put_array(entry, "ranks");
        for (size_t n = 0; n < cycle->ranks.count; n++)
            json_append(ranks, rank_json(cycle->ranks.at[n]));
    }
    list = json_put_array(object, "collectives");
    for (size_t i = 0; i < diagnosis->collectives.count; i++) {
        const tarc_stalled *collective = diagnosis->collectives.at[i];
        json_object *entry = json_append(list, json_new_object());
        json_put(entry, "communicator",
                 reference_json(reader, TARC_SPACE_COMM, collective->wait.communicator));
        put_collective(entry, &collective->wait);
        json_put(entry, "waiting", rank_set_json(&collective->waiting));
        json_put(entry, "missing", rank_set_json(&collective->missing));
        json_put(entry, "unseen", rank_set_json(&collective->unseen));
    }
    json_put(object, "never_started", rank_set_json(&diagnosis->never_started));
    json_put(object, "silent", rank_set_json(&diagnosis->silent));
}

json_object *diagnosis_json(tarc_reader *reader, const tarc_diagnosis *diagnosis)
{
    json_object *object = json_new_object();
    json_put_flag(object, "complete", archive_is_whole(reader));
    put_causes(object, reader, diagnosis);
    put_groups(object, reader, diagnosis);
    json_object *list = json_put_array(object, "threads");
    for (size_t i = 0; i < diagnosis->threads.count; i++)
        json_append(list, thread_json(reader, diagnosis->threads.at[i]));
    json_put_problems(object, reader);
    return object;
}
