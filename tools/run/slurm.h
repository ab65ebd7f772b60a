/* srun can be told to pass on only some variables, or none. */
#ifndef TOOLS_RUN_SLURM_H
#define TOOLS_RUN_SLURM_H

/* Adds tarc's settings, and nothing else, to such a list: in the environment, or in the --export of
 * an srun among the command's words, which is replaced. Call it once they are all made. */
void export_settings_to_tasks(char **command);

#endif
