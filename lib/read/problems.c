/* The list of what is wrong with an archive. */
#include "read/reader.h"

#include <stdarg.h>
#include <stdio.h>

static tarc_status add_locked(tarc_reader *reader, tarc_problem problem)
{
    tarc_key key = tarc_key_derive((tarc_key){problem.kind, problem.location}, problem.message,
                                   strlen(problem.message));
    if (key_map_find(&reader->known_problems, key))
        return TARC_OK;
    problem.message = arena_text(&reader->problem_memory, problem.message);
    tarc_problem *kept = arena_copy(&reader->problem_memory, &problem, sizeof problem);
    if (!problem.message || !kept || !ARRAY_PUSH(reader->problems, kept) ||
        !key_map_put(&reader->known_problems, key, 0))
        return fail_memory();
    return TARC_OK;
}

tarc_status reader_add_problem(tarc_reader *reader, tarc_problem problem)
{
    pthread_mutex_lock(&reader->problem_lock);
    tarc_status status = add_locked(reader, problem);
    pthread_mutex_unlock(&reader->problem_lock);
    return status;
}

tarc_status reader_note(tarc_reader *reader, tarc_problem_kind kind, const char *format, ...)
{
    char message[sizeof(failure)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return reader_add_problem(
        reader, (tarc_problem){kind, message, TARC_NO_LOCATION, 0, TARC_NO_TIME, TARC_NO_TIME});
}

tarc_status reader_tolerate(tarc_reader *reader, tarc_status status)
{
    if (!is_damage(status))
        return status;
    return reader_note(reader, TARC_PROBLEM_DAMAGED, "%s", tarc_error_message());
}

tarc_status reader_note_lacking_input(tarc_reader *reader)
{
    for (size_t i = 0; i < reader->contents.properties.count; i++) {
        const tarc_property *property = &reader->contents.properties.at[i];
        if (strcmp(property->name, TARC_PROPERTY_INPUT_LACKED) == 0)
            TRY(reader_note(reader, TARC_PROBLEM_NOTE, "this was made from damaged OTF2: %s",
                            property->value));
    }
    return TARC_OK;
}

const tarc_problem *tarc_reader_problem(tarc_reader *reader, size_t index)
{
    pthread_mutex_lock(&reader->problem_lock);
    const tarc_problem *problem =
        index < reader->problems.count ? reader->problems.at[index] : NULL;
    pthread_mutex_unlock(&reader->problem_lock);
    return problem;
}
