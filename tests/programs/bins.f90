! SPDX-License-Identifier: GPL-2.0-or-later
! The thread's number is the first index, so the threads' bins lie side by side.
module storage
  real(8), allocatable :: bins(:, :)
end module

program binning
  use storage
  use omp_lib
  implicit none
  integer :: i, me
  real(8) :: finish

  allocate(bins(0:1, 0:3), source=0d0)
  finish = omp_get_wtime() + 0.5d0
  !$omp parallel num_threads(2) private(i, me)
  me = omp_get_thread_num()
  do while (omp_get_wtime() < finish)
    do i = 1, 10000
      !$omp atomic
      bins(me, mod(i, 4)) = bins(me, mod(i, 4)) + 1
    end do
  end do
  !$omp end parallel
end program
