#include "write/enlist.h"

tarc_status enlistment_check(const tarc_options *options, tarc_key uuid)
{
    const tarc_archive *archive = options->continued;
    TRY(archive_check(archive));
    if (archive->writes_index || !options->join || options->rendezvous)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "only a handle that has joined on its own can be continued, with "
                              "the option join and without a rendezvous");
    if (!same_key(archive->statement.archive, uuid))
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0,
                              "this process already writes '%s', which is another archive",
                              archive->info.path);
    if (archive->options.clock != options->clock)
        return tarc_set_error(TARC_ERROR_ARGUMENT, 0, "a continued handle must keep its clock");
    return TARC_OK;
}

void enlistment_apply(const tarc_options *options, const enlistment *terms)
{
    tarc_archive *archive = options->continued;
    part_statement *statement = &archive->statement;
    pthread_mutex_lock(&archive->lock);
    archive->info.world = statement->world = terms->world;
    statement->rank = archive->info.rank = options->rank;
    statement->size = options->size;
    archive->info.size = options->size > 0 ? options->size : 1;
    statement->flags &= ~(uint64_t)PART_AUXILIARY;
    statement->flags |= options->auxiliary ? PART_AUXILIARY : 0;
    statement->reference_domain = terms->reference_domain;
    statement->reference_epoch = terms->reference_epoch;
    archive->syncs_clocks = terms->syncs_clocks;
    archive->writes_index = options->collective != NULL;
    pthread_mutex_unlock(&archive->lock);
    archive_journal(archive, &STATEMENT(STATEMENT_PART, statement));
    if (terms->syncs_clocks && statement->domain != statement->reference_domain)
        archive_journal(archive, &STATEMENT(STATEMENT_SYNC, &terms->offset));
}
