#include "commands.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <string.h>
#include <tarc/records.h>

enum { MOST_ROWS = 12 };

typedef struct command {
    const char *executable, *arguments;
    uint32_t world, first_rank, ranks;
} command;

typedef ARRAY(command) command_list;

static void take_property(const tarc_reader *reader, tarc_location_property_fields property,
                          command *by_location)
{
    const tarc_location_info *location = tarc_reader_find_location(reader, property.location);
    const char *name = tarc_reader_name(reader, TARC_SPACE_STRING, property.name);
    if (!location || !name || property.type != TARC_TYPE_STRING)
        return;
    const char *text = tarc_reader_name(reader, TARC_SPACE_STRING, property.value);
    command *own = &by_location[location->index];
    own->world = location->world;
    own->first_rank = location->rank;
    if (strcmp(name, TARC_PROPERTY_EXECUTABLE) == 0)
        own->executable = text;
    else if (strcmp(name, TARC_PROPERTY_ARGUMENTS) == 0)
        own->arguments = text;
}

static tarc_key key_of(const command *own)
{
    tarc_key key = {own->world, 0};
    key = tarc_key_derive(key, own->executable, strlen(own->executable));
    return tarc_key_derive(key, own->arguments, strlen(own->arguments));
}

/* Equal ones of a world become one, in place. */
static void combine(command_list *list, size_t locations)
{
    key_map places = {0};
    for (size_t i = 0; i < locations; i++) {
        command own = list->at[i];
        if (!own.executable)
            continue;
        own.arguments = own.arguments ? own.arguments : "";
        map_entry *place = map_insert(&places, key_of(&own));
        if (place->number == 0) {
            list->at[list->count++] = own;
            place->number = list->count;
        }
        list->at[place->number - 1].ranks++;
    }
    key_map_free(&places);
}

static command_list find_commands(const tarc_reader *reader)
{
    size_t locations = tarc_reader_summary(reader)->locations;
    command_list list = {.at = allocate(locations, sizeof *list.at)};
    const tarc_definition *definition;
    for (size_t i = 0; (definition = tarc_reader_definition(reader, i)); i++)
        if (definition->kind == TARC_DEFINITION_LOCATION_PROPERTY)
            take_property(reader, tarc_as_location_property(definition), list.at);
    combine(&list, locations);
    return list;
}

static void add_heading(table *facts, const tarc_reader *reader, const command *own)
{
    char *world = tarc_reader_summary(reader)->worlds > 1
                      ? format_text("world %" PRIu32, own->world)
                      : format_text("command");
    if (own->ranks >= tarc_reader_world(reader, own->world)->present)
        table_cell(facts, "%s", world);
    else if (own->ranks == 1)
        table_cell(facts, "%s, rank %" PRIu32, world, own->first_rank);
    else
        table_cell(facts, "%s, %s", world, counted(own->ranks, "rank").text);
    free(world);
}

void add_commands(table *facts, const tarc_reader *reader)
{
    command_list list = find_commands(reader);
    for (size_t i = 0; i < list.count && i < MOST_ROWS; i++) {
        const command *own = &list.at[i];
        add_heading(facts, reader, own);
        table_cell(facts, "%s%s%s", own->executable, *own->arguments ? " " : "", own->arguments);
    }
    if (list.count > MOST_ROWS) {
        table_cell(facts, "commands");
        table_cell(facts, "%s more, which --json lists", human_count(list.count - MOST_ROWS).text);
    }
    free(list.at);
}

/* Copies one argument without its quoting, and returns where it ends. */
static const char *unquote(const char *text, char *word)
{
    for (bool is_quoted = false; *text && (is_quoted || *text != ' '); text++) {
        if (*text == '\'')
            is_quoted = !is_quoted;
        else
            *word++ = *text == '\\' && !is_quoted && text[1] ? *++text : *text;
    }
    *word = '\0';
    return text;
}

static void json_put_arguments(json_object *object, const char *text)
{
    json_object *list = json_put_array(object, "arguments");
    char *word = allocate(strlen(text) + 1, 1);
    for (; *text && strcmp(text, TARC_MORE_ARGUMENTS) != 0; text += *text == ' ') {
        text = unquote(text, word);
        json_append(list, json_text(word));
    }
    free(word);
    json_put_flag(object, "has_more_arguments", *text != '\0');
}

void json_put_commands(json_object *object, const tarc_reader *reader)
{
    json_object *entries = json_put_array(object, "commands");
    command_list list = find_commands(reader);
    for (const command *own = list.at; own < list.at + list.count; own++) {
        json_object *entry = json_append(entries, json_new_object());
        json_put(entry, "world", json_count(own->world));
        json_put_flag(entry, "auxiliary", tarc_reader_world(reader, own->world)->auxiliary);
        json_put(entry, "first_rank", json_count(own->first_rank));
        json_put(entry, "ranks", json_count(own->ranks));
        json_put(entry, "executable", json_text(own->executable));
        json_put_arguments(entry, own->arguments);
    }
    free(list.at);
}
