/* The archive of a cmocka case, which runs in an empty directory. */
#ifndef TARC_TESTS_ONE_ARCHIVE_H
#define TARC_TESTS_ONE_ARCHIVE_H

#include "unit.h"

#include <tarc/tarc.h>

static const char ARCHIVE[] = "a.tarc";

static inline tarc_archive *open_archive(tarc_options options)
{
    tarc_archive *archive;
    assert_int_equal(tarc_open(ARCHIVE, &options, &archive), TARC_OK);
    return archive;
}

static inline tarc_reader *open_reader(void)
{
    tarc_reader *reader;
    assert_int_equal(tarc_reader_open(ARCHIVE, &reader), TARC_OK);
    return reader;
}

#endif
