! The stencils of dynamics.cpp as a model would write them without Squall. Each computes the points of its first
! argument.
module plain_loops
  use, intrinsic :: iso_fortran_env, only: wp => real64
  implicit none
  private
  public :: plain_hdiff, plain_vadv

contains

  subroutine plain_hdiff(out, u, c)
    real(wp), intent(out) :: out(:, :, :)
    real(wp), intent(in) :: u(-1:, -1:, :), c(:, :, :)
    real(wp) :: lap(0:size(out, 1) + 1, 0:size(out, 2) + 1)
    real(wp), dimension(0:size(out, 1), 0:size(out, 2)) :: fx, fy
    integer :: i, j, k

    do k = 1, size(out, 3)
      do j = 0, size(out, 2) + 1
        do i = 0, size(out, 1) + 1
          lap(i, j) = 4 * u(i, j, k) - (u(i + 1, j, k) + u(i - 1, j, k) + u(i, j + 1, k) + u(i, j - 1, k))
        end do
      end do
      do j = 0, size(out, 2)
        do i = 0, size(out, 1)
          fx(i, j) = lap(i + 1, j) - lap(i, j)
          if (fx(i, j) * (u(i + 1, j, k) - u(i, j, k)) > 0) fx(i, j) = 0
          fy(i, j) = lap(i, j + 1) - lap(i, j)
          if (fy(i, j) * (u(i, j + 1, k) - u(i, j, k)) > 0) fy(i, j) = 0
        end do
      end do
      do j = 1, size(out, 2)
        do i = 1, size(out, 1)
          out(i, j, k) = u(i, j, k) - c(i, j, k) * (fx(i, j) - fx(i - 1, j) + fy(i, j) - fy(i, j - 1))
        end do
      end do
    end do
  end subroutine

  subroutine plain_vadv(tendency, stage, u, forcing, w, rate)
    real(wp), intent(inout) :: tendency(:, :, :)
    real(wp), intent(in) :: stage(:, :, :), u(:, :, :), forcing(:, :, :), w(:, :, :), rate
    real(wp) :: a, c, d, pivot, upper(0:size(u, 3)), x(0:size(u, 3))
    integer :: i, j, k, above, below, nk

    nk = size(u, 3)
    upper(0) = 0
    x(0) = 0
    do j = 1, size(tendency, 2)
      do i = 1, size(tendency, 1)
        do k = 1, nk
          below = max(k - 1, 1)
          above = min(k + 1, nk)
          a = merge(0.0_wp, -(w(i, j, k) + w(i + 1, j, k)) / 8, k == 1)
          c = merge(0.0_wp, (w(i, j, above) + w(i + 1, j, above)) / 8, k == nk)
          d = rate * u(i, j, k) + forcing(i, j, k) + tendency(i, j, k) &
              - a * (stage(i, j, below) - stage(i, j, k)) - c * (stage(i, j, above) - stage(i, j, k))
          pivot = rate - a - c - a * upper(k - 1)
          upper(k) = c / pivot
          x(k) = (d - a * x(k - 1)) / pivot
        end do
        do k = nk - 1, 1, -1
          x(k) = x(k) - upper(k) * x(k + 1)
        end do
        tendency(i, j, :) = rate * (x(1:) - u(i, j, :))
      end do
    end do
  end subroutine

end module
