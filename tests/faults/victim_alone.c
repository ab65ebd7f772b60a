#include "victim.h"

void launch_begin(void)
{
}

void launch_end(void)
{
}

void launch_abort(int status)
{
    exit(status);
}

void launch_job(job_plan plan)
{
    job_run(&plan);
}

uint32_t launch_rank(uint32_t *size)
{
    *size = 1;
    return 0;
}
