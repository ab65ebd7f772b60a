! The same calls as bindings.c makes, through mpif.h, or with -DMODULE or -DF08 a module.
program bindings
#if defined(F08)
    use mpi_f08
#elif defined(MODULE)
    use mpi
#endif
    implicit none
#if defined(F08)
    type(MPI_Comm) :: comm
    type(MPI_Request) :: requests(2)
    type(MPI_Message) :: message
    type(MPI_Status) :: status
#define TAG status%MPI_TAG
#else
#if !defined(MODULE)
    include 'mpif.h'
#endif
    integer :: comm, requests(2), message, status(MPI_STATUS_SIZE)
#define TAG status(MPI_TAG)
#endif
    integer :: rank, size, next, previous, round, index, out(8), in(8), sum(1), error
    double precision :: began, ended

    out = 0
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, size, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, rank, comm, error)
    call MPI_Comm_set_name(comm, "the ring", error)
    next = mod(rank + 1, size)
    previous = mod(rank + size - 1, size)
    do round = 1, 3
        call MPI_Irecv(in, 8, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, requests(1), error)
        call MPI_Isend(out, round, MPI_INTEGER, next, round, comm, requests(2), error)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    end do
    call MPI_Sendrecv(out, 4, MPI_INTEGER, next, 4, in, 8, MPI_INTEGER, previous, 4, comm, &
                      status, error)
    call MPI_Irecv(in, 8, MPI_INTEGER, previous, 5, comm, requests(2), error)
    call MPI_Send(out, 5, MPI_INTEGER, next, 5, comm, error)
    call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, error)
    call MPI_Send(out, 6, MPI_INTEGER, next, 6, comm, error)
    call MPI_Mprobe(previous, 6, comm, message, MPI_STATUS_IGNORE, error)
    call MPI_Mrecv(in, 8, MPI_INTEGER, message, MPI_STATUS_IGNORE, error)
    call MPI_Pcontrol(0)
    call MPI_Barrier(comm, error)
    call MPI_Pcontrol(1)
    sum = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INTEGER, MPI_SUM, comm, error)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INTEGER, comm, error)
    began = MPI_Wtime()
    ended = MPI_Wtime()
    call MPI_Comm_free(comm, error)
    call MPI_Finalize(error)
    if (sum(1) /= size * (size + 1) / 2 .or. TAG /= 4 .or. error /= 0) stop 1
    if (ended < began .or. ended > began + 100) stop 1
end program
