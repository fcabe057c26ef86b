! Calls FINUFFT's Fortran interface as its users do, and checks one mode against the direct sum.
program transform
  implicit none
  integer(8), parameter :: count = 3, modes(3) = [4, 5, 1]
  real(8) :: x(count) = [0.1d0, -2.0d0, 3.0d0], y(count) = [1.0d0, 0.5d0, -0.7d0], unused(1)
  complex(8) :: c(count) = [(1, 2), (3, -1), (0, 1)], once(-2:1, -2:2), planned(-2:1, -2:2)
  integer(8) :: plan, options(12)
  integer :: code, codes(4)

  call finufft_default_opts(options)
  call finufft2d1(count, x, y, c, 1, 1d-9, modes(1), modes(2), once, options, code)
  call finufft_makeplan(1, 2, modes, 1, 1, 1d-9, plan, options, codes(1))
  call finufft_setpts(plan, count, x, y, unused, unused, unused, unused, unused, codes(2))
  call finufft_execute(plan, c, planned, codes(3))
  call finufft_destroy(plan, codes(4))
  if (code /= 0 .or. any(codes /= 0) .or. any(once /= planned)) error stop 1
  if (abs(once(-2, 1) - sum(c * exp((0, 1) * (y - 2 * x)))) > 1d-8) error stop 2
end program
