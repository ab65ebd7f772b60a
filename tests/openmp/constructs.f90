module work
  use omp_lib
  implicit none
contains
  subroutine step(total)
    integer, intent(inout) :: total
    integer(omp_lock_kind) :: lock
    integer(omp_nest_lock_kind) :: nest
    integer :: i
    call omp_init_lock(lock)
    call omp_init_nest_lock(nest)
    !$omp parallel num_threads(3)
    !$omp do schedule(dynamic)
    do i = 1, 4
      !$omp task
      !$omp critical
      total = total + i
      !$omp end critical
      !$omp end task
    end do
    !$omp end do
    call omp_set_lock(lock)
    if (omp_test_lock(lock)) error stop 1
    call omp_set_nest_lock(nest)
    if (omp_test_nest_lock(nest) /= 2) error stop 2
    total = total + 100
    call omp_unset_nest_lock(nest)
    call omp_unset_nest_lock(nest)
    call omp_unset_lock(lock)
    !$omp end parallel
    call omp_destroy_nest_lock(nest)
    call omp_destroy_lock(lock)
  end subroutine
end module

program constructs
  use work
  implicit none
  integer :: total
  total = 0
  call step(total)
  call step(total)
  if (total /= 620) error stop 3
end program
