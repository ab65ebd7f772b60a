/* A diagnosis, for people and for scripts. */
#ifndef TOOLS_STUCK_OUTPUT_H
#define TOOLS_STUCK_OUTPUT_H

#include "common/json_output.h"

#include <stdio.h>
#include <tarc/analysis.h>

void print_diagnosis(tarc_reader *reader, const tarc_diagnosis *diagnosis, FILE *stream);
json_object *diagnosis_json(tarc_reader *reader, const tarc_diagnosis *diagnosis);

#endif
