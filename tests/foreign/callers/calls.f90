! Numbers, several outputs, reductions, meshes and threads.
program calls
  use, intrinsic :: iso_c_binding
  use checks
  use squall
  implicit none

  call squall_load(test_programs)
  call passes_numbers()
  call updates_two_arrays_in_place()
  call reduces_into_a_scalar()
  call gathers_with_entries_from_one()
  call serves_threads()

contains

  subroutine passes_numbers()
    real(c_float), target :: x(3)
    complex(wp), target :: z
    integer(c_int64_t), target :: whole
    type(squall_argument) :: numbers(6)
    character(20) :: padded
    integer :: n

    numbers = [squall_number(-2_c_int8_t), squall_number(-300_c_int16_t), squall_number(70000), &
               squall_number(0.5_c_float), squall_number(0.25_wp), squall_number(.true.)]
    x = [1, 2, 3]
    padded = 'axpy'
    do n = 1, size(numbers)
      call squall_call(padded, [squall_array(x, 'i')], [squall_number(1), squall_array(x, 'i'), numbers(n)])
    end do
    call check(all(x == [1, 2, 3] + 69699.75), 'numbers of any kind leave f32 as it is')

    call squall_call('axpy', [squall_array(z)], &
                     [squall_number((0.0, 1.0)), squall_number((2.0_wp, 3.0_wp)), squall_number(.false._c_bool)])
    call check(z == (-3, 2), 'complex numbers')
    call squall_call('copy', [squall_array(whole)], [squall_number(2_c_int64_t**62 + 1)])
    call check(whole == 2_c_int64_t**62 + 1, 'a 64-bit integer')
  end subroutine

  subroutine updates_two_arrays_in_place()
    real(wp), target :: x(5, 3), y(5, 3)
    type(squall_argument) :: both(2)

    x = varied(5, 3)
    y = transpose(varied(3, 5))
    both = [squall_array(x, 'i j'), squall_array(y, 'i j')]
    call squall_call('turn', both, both)
    call check(all(x == varied(5, 3) + transpose(varied(3, 5))), 'the first output')
    call check(all(y == varied(5, 3) - transpose(varied(3, 5))), 'the second output')
  end subroutine

  subroutine reduces_into_a_scalar()
    real(wp), target :: u(0:6, 0:4), total, totals(3)

    u = varied(7, 5)
    totals = 0
    call squall_call('total', [squall_array(total)], [squall_array(u(1:5, 1:3), 'i j')])
    call squall_call('total', [squall_array(totals(2))], [squall_array(u(1:5, 1:3), 'i j')])
    call check(total == sum(u(1:5, 1:3)) .and. all(totals == [0.0_wp, total, 0.0_wp]), 'a sum')
  end subroutine

  subroutine gathers_with_entries_from_one()
    integer, target :: ends(2, 4)
    real(wp), target :: p(3), weight(2, 4), out(4)
    type(squall_argument) :: e2v

    p = [1, 10, 100]
    weight = varied(2, 4)
    ends = reshape([1, 3, 2, 0, 3, 2, -1, 1], shape(ends))
    call squall_make_connectivity(e2v, squall_array(ends, 'end edge'), from='edge', to='vertex')
    ends = 1
    call squall_call('around', [squall_array(out, 'edge')], &
                     [squall_array(p, 'vertex'), squall_array(weight, 'end edge'), e2v])
    call check(all(out == [1 + 400, 90, 2500 + 360, 64]), '0 and -1 are absent')
    call squall_call('first end', [squall_array(out, 'edge')], [squall_array(p, 'vertex'), e2v])
    call check(all(out == [1, 10, 100, 0]), 'slots keep their numbers')
    call squall_free_connectivity(e2v)

    ends = reshape([1, 3, 2, 4, 3, 2, 4, 1], shape(ends))
    call squall_make_connectivity(e2v, squall_array(ends, 'end edge'), 'edge', 'vertex', absent=4)
    call squall_call('around', [squall_array(out, 'edge')], &
                     [squall_array(p, 'vertex'), squall_array(weight, 'end edge'), e2v])
    call check(all(out == [1 + 400, 90, 2500 + 360, 64]), 'one past the last is absent')
    call squall_free_connectivity(e2v)
  end subroutine

  subroutine serves_threads()
    integer, parameter :: blocks = 200
    real(wp), target :: u(7, blocks), out(7, blocks)
    logical :: has_own_message(blocks)
    character(200) :: message, name
    integer :: n, stat

    u = varied(7, blocks)
    !$omp parallel do num_threads(4) schedule(static, 1) private(message, name, stat)
    do n = 1, blocks
      call squall_load(test_programs)
      call squall_call('axpy', [squall_array(out(:, n), 'i')], &
                       [squall_number(n), squall_array(u(:, n), 'i'), squall_number(-1)])
      name = repeat('x', 1 + mod(n, 50))
      call squall_call(name, [squall_argument ::], [squall_argument ::], stat=stat, errmsg=message)
      has_own_message(n) = stat == squall_argument_error .and. index(message, ''''//trim(name)//'''') > 0
    end do
    call check(all(out == u * spread([(n, n = 1, blocks)], 1, 7) - 1), 'the results of threads')
    call check(all(has_own_message), 'the messages of threads')
  end subroutine

end program
