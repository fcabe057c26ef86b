! A model's time loop that calls hdiff and vadv from dynamics.cpp on its own arrays. It runs again with plain loops, and
! fails unless the two agree.
program time_loop
  use, intrinsic :: iso_fortran_env, only: wp => real64
  use plain_loops
  use squall
  implicit none

  procedure(squall_programs), bind(c) :: dynamics
  integer, parameter :: ni = 23, nj = 11, nk = 43, steps = 10
  real(wp), parameter :: dt = 2, rate = 1 / dt, tolerance = 1e-12_wp
  real(wp), allocatable, target :: start(:, :, :), c(:, :, :), forcing(:, :, :), w(:, :, :)
  real(wp), allocatable, target :: u(:, :, :), expected(:, :, :)
  real(wp) :: largest

  call squall_load(dynamics)

  allocate (start(-1:ni + 2, -1:nj + 2, nk), c(ni, nj, nk), forcing(ni, nj, nk), w(ni + 1, nj, nk))
  call random_init(repeatable=.true., image_distinct=.false.)
  call random_number(start)
  call random_number(c)
  call random_number(forcing)
  call random_number(w)
  c = 0.02_wp * c
  forcing = 0.01_wp * (forcing - 0.5_wp)
  w = 0.2_wp * (w - 0.5_wp)

  allocate (u, expected, source=start)
  call integrate(u, with_squall=.true.)
  call integrate(expected, with_squall=.false.)

  largest = maxval(abs(expected))
  print '(a, i0, a, es8.2, a, es8.2)', 'In ', steps, ' steps u changed by up to ', maxval(abs(u - start)), &
    ', and differs from plain loops by ', maxval(abs(u - expected))
  ! Unlike maxval, this also fails on a NaN.
  if (.not. all(abs(u - expected) <= tolerance * largest)) error stop 'Squall and the plain loops disagree'
  deallocate (start, c, forcing, w, u, expected)

contains

  subroutine integrate(u, with_squall)
    real(wp), target, intent(inout) :: u(-1:ni + 2, -1:nj + 2, nk)
    logical, intent(in) :: with_squall
    real(wp), allocatable, target :: stage(:, :, :), tendency(:, :, :)
    integer :: step

    allocate (stage, mold=u)
    allocate (tendency(ni, nj, nk), source=0.0_wp)
    do step = 1, steps
      call wrap_halo(u)
      if (with_squall) then
        ! A whole array keeps its bounds, and the output says which points to compute.
        call squall_call('hdiff', [squall_array(stage(1:ni, 1:nj, :), 'i j k')], &
                         [squall_array(u, 'i j k'), squall_array(c, 'i j k')])
        ! The tendency is updated in place.
        call squall_call('vadv', [squall_array(tendency, 'i j k')], &
                         [squall_array(stage, 'i j k'), squall_array(u, 'i j k'), squall_array(forcing, 'i j k'), &
                          squall_array(tendency, 'i j k'), squall_array(w, 'i j k'), squall_number(rate)])
      else
        call plain_hdiff(stage(1:ni, 1:nj, :), u, c)
        call plain_vadv(tendency, stage(1:ni, 1:nj, :), u(1:ni, 1:nj, :), forcing, w, rate)
      end if
      u(1:ni, 1:nj, :) = stage(1:ni, 1:nj, :) + dt * tendency
      tendency = tendency / 10
    end do
  end subroutine

  subroutine wrap_halo(u)
    real(wp), intent(inout) :: u(-1:, -1:, :)
    u(-1:0, :, :) = u(ni - 1:ni, :, :)
    u(ni + 1:, :, :) = u(1:2, :, :)
    u(:, -1:0, :) = u(:, nj - 1:nj, :)
    u(:, nj + 1:, :) = u(:, 1:2, :)
  end subroutine

end program
