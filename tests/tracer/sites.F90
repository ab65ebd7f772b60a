! Calls MPI from Fortran, in places that the tests find by their comments.
module halo
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#else
  include 'mpif.h'
#endif
contains
  subroutine exchange()
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error) ! in a module
  end subroutine
end module

program weather
  use halo
  integer :: error
  call MPI_Init(error)
  call exchange()
  call look_around()
  call MPI_Finalize(error)
contains
  subroutine look_around()
    integer :: rank
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error) ! contained
  end subroutine
end program
