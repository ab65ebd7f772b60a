/* outline PATH: fails unless an archive's outline says what a whole reader does. Prints how many
 * definitions each of the two holds. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <tarc/tarc.h>

static tarc_reader *open_as(const char *path, bool outline)
{
    tarc_reader *reader;
    if (tarc_reader_open_with(path, &(tarc_reader_options){.outline = outline}, &reader) != TARC_OK)
        errx(1, "%s", tarc_error_message());
    return reader;
}

static const tarc_definition *next_of_the_rest(const tarc_reader *reader, size_t *index)
{
    const tarc_definition *definition;
    while ((definition = tarc_reader_definition(reader, *index))) {
        ++*index;
        if (definition->kind != TARC_DEFINITION_STRING &&
            definition->kind != TARC_DEFINITION_REGION)
            break;
    }
    return definition;
}

static bool same_value(const tarc_reader *whole, tarc_value wanted, const tarc_reader *outline,
                       tarc_value found)
{
    if (wanted.space != TARC_SPACE_STRING && wanted.space != TARC_SPACE_REGION)
        return wanted.bits == found.bits;
    const char *name = tarc_reader_name(whole, wanted.space, wanted.bits);
    const char *other = tarc_reader_name(outline, found.space, found.bits);
    return name && other ? strcmp(name, other) == 0 : name == other;
}

static void compare(const tarc_reader *whole, const tarc_definition *wanted,
                    const tarc_reader *outline, const tarc_definition *found)
{
    const tarc_kind *kind = tarc_reader_kind(whole, wanted->kind);
    if (!found || found->kind != wanted->kind || found->item_count != wanted->item_count)
        errx(1, "a %s is missing", kind->name);
    for (size_t i = 0; i < kind->field_count + (size_t)wanted->item_count * kind->item_width; i++)
        if (!same_value(whole, tarc_value_at(kind, wanted->fields, wanted->items, i), outline,
                        tarc_value_at(kind, found->fields, found->items, i)))
            errx(1, "value %zu of a %s differs", i, kind->name);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: outline PATH");
    tarc_reader *whole = open_as(argv[1], false), *outline = open_as(argv[1], true);
    size_t in_whole = 0, in_outline = 0;
    for (const tarc_definition *wanted; (wanted = next_of_the_rest(whole, &in_whole));)
        compare(whole, wanted, outline, next_of_the_rest(outline, &in_outline));
    if (next_of_the_rest(outline, &in_outline))
        errx(1, "the outline has more");
    const tarc_summary *summary = tarc_reader_summary(outline);
    if (summary->definitions != in_whole || summary->events != tarc_reader_summary(whole)->events ||
        summary->complete != tarc_reader_summary(whole)->complete)
        errx(1, "the summaries differ");
    tarc_cursor *cursor;
    if (tarc_cursor_open(outline, NULL, 0, 0, &cursor) != TARC_ERROR_ARGUMENT)
        errx(1, "the outline gave a cursor that translates");
    printf("%zu %zu\n", in_whole, in_outline);
    tarc_reader_close(whole);
    tarc_reader_close(outline);
    return 0;
}
