/* tarc: write and read parallel trace archives. doc/interface.md is the guide. */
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
