! Every rank receives from the one before it, and nobody sends.
program deadlock
    use mpi
    implicit none
    integer :: rank, ranks, received, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_Recv(received, 1, MPI_INTEGER, modulo(rank - 1, ranks), 7, MPI_COMM_WORLD, &
                  MPI_STATUS_IGNORE, error)
    call MPI_Finalize(error)
end program
