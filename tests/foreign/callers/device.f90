! Memory on a GPU, by its address and as Fortran arrays. Without a GPU it says so, and exits with 77.
program device
  use, intrinsic :: iso_c_binding
  use checks
  use squall
  implicit none

  interface
    integer(c_int) function test_gpu_count() bind(c)
      import
    end function
    type(c_ptr) function test_gpu_allocate(bytes) bind(c)
      import
      integer(c_int64_t), value :: bytes
    end function
    subroutine test_gpu_copy(destination, source, bytes) bind(c)
      import
      type(c_ptr), value :: destination, source
      integer(c_int64_t), value :: bytes
    end subroutine
    type(c_ptr) function test_gpu_stream() bind(c)
      import
    end function
  end interface

  integer, parameter :: ni = 23, nj = 11, gpu = 0
  integer(c_int64_t), parameter :: bytes = 8 * (ni + 4) * (nj + 4)
  real(wp), target, dimension(-1:ni + 2, -1:nj + 2) :: u, out, wanted
  real(wp), pointer, dimension(:, :) :: cast, u_there, out_there
  real(wp), target :: total
  integer, target :: ends(2, 3) = reshape([1, 3, 2, 0, 3, 2], [2, 3])
  type(c_ptr) :: u_address, out_address, stream
  type(squall_argument) :: e2v
  character(300) :: message
  integer :: stat, step

  if (test_gpu_count() == 0) then
    print '(a)', 'skipped: needs a GPU'
    stop 77
  end if
  call squall_load(test_programs)
  u = varied(ni + 4, nj + 4)
  u_address = test_gpu_allocate(bytes)
  out_address = test_gpu_allocate(bytes)
  stream = test_gpu_stream()
  call test_gpu_copy(u_address, c_loc(u), bytes)

  call squall_call('twice', [squall_array(out_address, squall_f64, 'i j', lbound(u), ubound(u))], &
                   [squall_array(u_address, squall_f64, 'i j', lbound(u), ubound(u))], device=gpu)
  wanted = 2 * u
  call expect_wanted('addresses with bounds, on the default stream')

  ! These are what host_data use_device makes of a model's arrays. Reading one on the host would crash.
  call c_f_pointer(u_address, cast, shape(u))
  u_there(-1:, -1:) => cast
  call c_f_pointer(out_address, cast, shape(u))
  out_there(-1:, -1:) => cast

  call squall_call('slope', [squall_array(out_there(1:ni, 1:nj), 'i j')], [squall_array(u_there, 'i j')], gpu, stream)
  call squall_wait(gpu, stream)
  wanted(1:ni, 1:nj) = u(2:ni + 1, 1:nj) - 2 * u(1:ni, 0:nj - 1)
  call expect_wanted('a section of an array, on a stream')

  do step = 1, 100
    call squall_call('axpy', [squall_array(out_there(ni:1:-2, :), 'i j')], [squall_number(step), &
                     squall_array(u_there(1:ni:2, :), 'i j'), squall_array(out_there(ni:1:-2, :), 'i j')], gpu, stream)
  end do
  call squall_wait(gpu, stream)
  wanted(ni:1:-2, :) = wanted(ni:1:-2, :) + 5050 * u(1:ni:2, :)
  call expect_wanted('a loop on a reversed section, in place')

  call squall_call('total', [squall_array(total)], [squall_array(u_there(1:ni, 1:nj), 'i j')], gpu, stream)
  call check(total == sum(u(1:ni, 1:nj)), 'a sum into a variable on the host')
  call squall_call('total', [squall_array(out_there(0, 0))], [squall_array(u_there, 'i j')], gpu, stream)
  call squall_wait(gpu, stream)
  wanted(0, 0) = sum(u)
  call expect_wanted('a sum into an element on the GPU')

  call squall_make_connectivity(e2v, squall_array(ends, 'end edge'), 'edge', 'vertex')
  call squall_call('around', [squall_array(out_there(1:3, 1), 'edge')], &
                   [squall_array(u_there(4, 1:3), 'vertex'), squall_number(1), e2v], gpu, stream)
  call squall_free_connectivity(e2v)
  call squall_wait(gpu, stream)
  wanted(1:3, 1) = [u(4, 1) + u(4, 3), u(4, 2), u(4, 3) + u(4, 2)]
  call expect_wanted('a connectivity')

  call squall_call('copy', [squall_array(out_there, 'i j')], [squall_array(u, 'i j')], gpu, stat=stat, errmsg=message)
  call check(stat == squall_argument_error .and. index(message, '''x'': the pointer is to host memory') > 0, message)
  call squall_call('copy', [squall_array(out, 'i j')], [squall_array(u_there, 'i j')], stat=stat, errmsg=message)
  call check(stat == squall_argument_error .and. index(message, '''x'': the pointer is on gpu:0') > 0, message)
  print '(a)', 'passed on the GPU'

contains

  subroutine expect_wanted(what)
    character(*), intent(in) :: what
    call test_gpu_copy(c_loc(out), out_address, bytes)
    call check(all(out == wanted), what)
  end subroutine

end program
