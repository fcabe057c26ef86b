! Times hdiff on a single point, which leaves the cost of the call itself.
program call_cost
  use, intrinsic :: iso_fortran_env, only: int64, wp => real64
  use squall
  implicit none

  procedure(squall_programs), bind(c) :: dynamics
  integer, parameter :: rounds = 15, calls = 50000
  real(wp), target :: u(-1:3, -1:3, 1) = 1, next(1, 1, 1)
  type(squall_argument) :: outputs(1), arguments(2)

  call squall_load(dynamics)
  outputs = [squall_array(next, 'i j k')]
  arguments = [squall_array(u, 'i j k'), squall_number(0.025_wp)]
  print '(f6.2, a)', median_microseconds(.true.), ' microseconds with arguments that are made once'
  print '(f6.2, a)', median_microseconds(.false.), ' microseconds with arguments that are made in each call'

contains

  real(wp) function median_microseconds(reuses)
    logical, intent(in) :: reuses
    real(wp) :: times(rounds)
    integer(int64) :: start, finish, rate
    integer :: round, n

    do round = 1, rounds
      call system_clock(start, rate)
      do n = 1, calls
        if (reuses) then
          call squall_call('hdiff', outputs, arguments)
        else
          call squall_call('hdiff', [squall_array(next, 'i j k')], [squall_array(u, 'i j k'), squall_number(0.025_wp)])
        end if
      end do
      call system_clock(finish)
      times(round) = 1e6_wp * real(finish - start, wp) / real(rate * calls, wp)
    end do
    median_microseconds = minval(times, mask=[(2 * count(times <= times(n)) > rounds, n = 1, rounds)])
  end function

end program
