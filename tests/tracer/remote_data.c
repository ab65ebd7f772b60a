/* Windows and files, on 2 ranks. */
#include "scenarios.h"

static int data[16], result[16];

static void passive_target(MPI_Win win)
{
    MPI_Request requests[2];
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, !rank, 0, win);
    MPI_Accumulate(data, 4, MPI_INT, !rank, 0, 4, MPI_INT, MPI_SUM, win);
    MPI_Win_flush(!rank, win);
    MPI_Get_accumulate(NULL, 0, MPI_INT, result, 5, MPI_INT, !rank, 0, 5, MPI_INT, MPI_NO_OP, win);
    MPI_Win_unlock(!rank, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Fetch_and_op(data, result, MPI_INT, !rank, 0, MPI_SUM, win);
    MPI_Compare_and_swap(data, data + 1, result + 1, MPI_INT, !rank, 1, win);
    MPI_Rput(data, 6, MPI_INT, !rank, 2, 6, MPI_INT, win, &requests[0]);
    MPI_Rget(result + 2, 7, MPI_INT, !rank, 8, 7, MPI_INT, win, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
}

void windows(void)
{
    int *base;
    MPI_Win win;
    MPI_Group both, other;
    MPI_Win_allocate(sizeof data, sizeof *data, MPI_INFO_NULL, WORLD, &base, &win);
    data[0] = 10 + rank;
    MPI_Win_fence(0, win);
    MPI_Put(data, 2, MPI_INT, !rank, 0, 2, MPI_INT, win);
    MPI_Put(data, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, win);
    MPI_Get(result, 3, MPI_INT, !rank, 4, 3, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(base[0] == 10 + !rank);
    MPI_Barrier(WORLD);
    passive_target(win);

    MPI_Comm_group(WORLD, &both);
    MPI_Group_excl(both, 1, &rank, &other);
    MPI_Win_post(other, 0, win);
    MPI_Win_start(other, 0, win);
    MPI_Put(data, 8, MPI_INT, !rank, 0, 8, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Win_free(&win);
}

void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset own = 64 * (MPI_Offset)rank;
    CHECK(MPI_File_open(WORLD, arguments[2], MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
    MPI_File_open(WORLD, arguments[2], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    data[0] = 10 + rank;
    MPI_File_write_at(file, own, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, own, data, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, own, data, 3, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, own, data, 4, MPI_INT);
    MPI_File_write_at_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 64, result, 16, MPI_INT, MPI_STATUS_IGNORE); /* past the end */
    CHECK(result[0] == 11);
    MPI_File_close(&file);
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_File_delete(arguments[2], MPI_INFO_NULL);
}
