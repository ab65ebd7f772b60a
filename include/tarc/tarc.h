/* tarc: write and read parallel trace archives. doc/interface.md is the guide.
 * A struct is marked Frozen (it never changes), Sized (passed with its size, so it may grow at the
 * end) or Owned (the library makes it and may extend it at the end: never index or pass a copy). */
#ifndef TARC_TARC_H
#define TARC_TARC_H

#include <tarc/archive.h>
#include <tarc/define.h>
#include <tarc/reader.h>
#include <tarc/records.h>
#include <tarc/schema.h>
#include <tarc/status.h>
#include <tarc/writer.h>

#endif
