/* Answers from an archive. Link with libtarc-analysis. doc/analysis.md is the guide. */
#ifndef TARC_ANALYSIS_H
#define TARC_ANALYSIS_H

#include <tarc/analysis/checks.h>
#include <tarc/analysis/rows.h>
#include <tarc/analysis/tables.h>
#include <tarc/analysis/walk.h>

#endif
