! What the Fortran tests share.
module checks
  use, intrinsic :: iso_c_binding, only: c_double
  use squall, only: squall_programs
  implicit none
  private
  public :: wp, test_programs, check, varied

  integer, parameter :: wp = c_double
  procedure(squall_programs), bind(c) :: test_programs

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(2a)', 'failed: ', what
    error stop 1
  end subroutine

  !> Whole numbers, so that sums are exact in any order. No two are equal, and no two steps between them.
  function varied(ni, nj)
    integer, intent(in) :: ni, nj
    real(wp) :: varied(ni, nj)
    integer :: n
    varied = reshape([(n * n, n = 1, ni * nj)], [ni, nj])
  end function

end module
