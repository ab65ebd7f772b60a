#include "write/settings.h"

#include "base/host.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { DEFAULT_BUFFER = 256 * 1024 };

tarc_status tarc_parse_size(const char *text, uint64_t *bytes)
{
    return parse_size(text, bytes);
}

tarc_status tarc_parse_duration(const char *text, uint64_t *nanoseconds)
{
    return parse_duration(text, nanoseconds);
}

static const char *variable_for(const tarc_options *options, const char *variable)
{
    const char *text = options->ignore_environment ? NULL : getenv(variable);
    return text ? text : "";
}

static tarc_status number_setting(const tarc_options *options, uint64_t *value,
                                  const char *variable,
                                  tarc_status (*parse)(const char *, uint64_t *), uint64_t standard)
{
    const char *text = variable_for(options, variable);
    tarc_status status = *value == 0 && *text ? parse(text, value) : TARC_OK;
    if (status != TARC_OK)
        return tarc_set_error(status, 0, "%s: %s", variable, tarc_error_message());
    if (*value == 0)
        *value = standard;
    return TARC_OK;
}

static tarc_status switch_setting(const tarc_options *options, bool *value, const char *variable)
{
    const char *text = variable_for(options, variable);
    tarc_status status = !*value && *text ? parse_switch(text, value) : TARC_OK;
    return status ? tarc_set_error(status, 0, "%s: %s", variable, tarc_error_message()) : TARC_OK;
}

/* A chunk gains nothing from a larger buffer, so a larger size means "as large as helps". */
static tarc_status complete_sizes(tarc_options *options)
{
    bool thorough = options->effort == TARC_EFFORT_HIGHEST;
    TRY(number_setting(options, &options->buffer_bytes, "TARC_BUFFER", parse_size,
                       thorough ? LARGEST_BUFFER : DEFAULT_BUFFER));
    uint64_t size = SMALLEST_BUFFER;
    while (size < LARGEST_BUFFER && size * 2 <= options->buffer_bytes)
        size *= 2;
    options->buffer_bytes = size;
    return number_setting(options, &options->memory_bytes, "TARC_MEMORY", parse_size, 0);
}

static tarc_status parse_interval(const char *text, uint64_t *nanoseconds)
{
    return strcasecmp(text, "never") == 0 ? TARC_OK : parse_duration(text, nanoseconds);
}

/* Close takes the checkpoint away, so what was synced stays safe only if close is durable too. */
static tarc_status complete_durability(tarc_options *options)
{
    TRY(switch_setting(options, &options->durable, "TARC_DURABLE"));
    TRY(number_setting(options, &options->sync_ns, "TARC_SYNC", parse_interval, 0));
    options->durable |= options->sync_ns > 0;
    if (options->sync_ns > 0 && stage_is_in_memory(options->stage))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "a sync interval (TARC_SYNC) needs a stage in a file: set TARC_STAGE "
                              "to a directory such as /dev/shm, not to 'memory'");
    return TARC_OK;
}

static tarc_status complete_files(tarc_options *options)
{
    const char *text = variable_for(options, "TARC_FILES");
    if ((unsigned)options->files > TARC_FILES_PROCESS)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no layout of files %d",
                              (int)options->files);
    if (options->files != TARC_FILES_DEFAULT)
        return TARC_OK;
    bool shares = strcasecmp(text, "process") == 0;
    if (*text && !shares && strcasecmp(text, "location") != 0)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "TARC_FILES: '%s' is neither location nor process", text);
    options->files = shares ? TARC_FILES_PROCESS : TARC_FILES_LOCATION;
    return TARC_OK;
}

/* A chunk must be small beside the tail, or dropping one would leave little. */
static tarc_status complete_tail(tarc_options *options)
{
    TRY(number_setting(options, &options->keep_last_bytes, "TARC_KEEP_LAST", parse_size, 0));
    uint64_t size = options->keep_last_bytes;
    if (size > 0 && size < TARC_MIN_KEEP_LAST)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "TARC_KEEP_LAST or keep_last_bytes: a tail needs at least 64 KiB");
    while (size > 0 && options->buffer_bytes > size / (TARC_MIN_KEEP_LAST / SMALLEST_BUFFER))
        options->buffer_bytes /= 2;
    return TARC_OK;
}

static tarc_status complete_clock(tarc_options *options)
{
    if ((unsigned)options->clock > TARC_CLOCK_CALLER)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no clock %d", (int)options->clock);
    if (options->clock != TARC_CLOCK_CALLER && (options->now || options->ticks_per_second))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "the options now and ticks_per_second need TARC_CLOCK_CALLER");
    if (options->ticks_per_second == 0)
        options->ticks_per_second = NANOSECONDS_PER_SECOND;
    if (options->clock == TARC_CLOCK_CYCLES && !clock_cycles_trusted())
        options->clock = TARC_CLOCK_MONOTONIC;
    if (options->clock != TARC_CLOCK_CALLER)
        options->now = options->clock == TARC_CLOCK_CYCLES ? clock_cycles : clock_monotonic;
    return TARC_OK;
}

static tarc_status complete_ranks(tarc_options *options)
{
    if (options->collective) {
        options->rank = options->collective->rank;
        options->size = options->collective->size;
    }
    if (options->size > TARC_MAX_RANKS)
        return tarc_set_error(TARC_ERROR_LIMIT, 0,
                              "%" PRIu32 " ranks are more than the limit of %u", options->size,
                              TARC_MAX_RANKS);
    if (options->rank > 0 && options->rank >= options->size)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no rank %" PRIu32 " of %" PRIu32,
                              options->rank, options->size);
    return TARC_OK;
}

tarc_status settings_complete(tarc_options *options)
{
    options->job = options->job ? options->job : getenv("TARC_JOB");
    options->job = options->job ? options->job : "";
    options->stage = options->stage ? options->stage : variable_for(options, "TARC_STAGE");
    options->world = options->world ? options->world : "";
    options->creator = options->creator ? options->creator : "";
    if (strlen(options->job) >= MAX_JOB_BYTES || strlen(options->creator) > TARC_MAX_TEXT_BYTES)
        return tarc_set_error(TARC_ERROR_LIMIT, 0,
                              "the name of the job or its creator is too long");
    if ((unsigned)options->effort > TARC_EFFORT_HIGHEST)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "there is no effort %d",
                              (int)options->effort);
    TRY(complete_ranks(options));
    TRY(complete_sizes(options));
    TRY(complete_durability(options));
    TRY(switch_setting(options, &options->helper_thread, "TARC_HELPER"));
    TRY(number_setting(options, &options->precision_ns, "TARC_PRECISION", parse_duration, 0));
    TRY(complete_files(options));
    TRY(complete_tail(options));
    return complete_clock(options);
}
