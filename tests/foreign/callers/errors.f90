! Wrong calls. With any argument, it makes one without stat, which must stop it.
program errors
  use, intrinsic :: iso_c_binding
  use checks
  use squall
  implicit none

  real(wp), target :: u(-1:6, 0:4), nine(1, 1, 1, 1, 1, 1, 1, 1, 2)
  real(c_float), target :: single(-1:6, 0:4)
  real(wp), allocatable, target :: never(:)
  real(wp), pointer :: nowhere(:) => null()
  integer, target :: ends(2, 2) = reshape([1, 2, 2, -7], [2, 2])
  type(squall_argument) :: whole, unset, e2v, stale
  character(400) :: message
  character(8) :: short
  integer :: stat

  call squall_load(test_programs)
  u = varied(8, 5)
  whole = squall_array(u, 'i j')
  if (command_argument_count() > 0) then
    call squall_call('unknown', [whole], [whole], errmsg=message)
    print '(a)', 'went on'
  end if

  message = 'as it was'
  stat = -1
  call squall_call('copy', [whole], [whole], stat=stat, errmsg=message)
  call check(stat == squall_ok .and. message == 'as it was', 'success leaves errmsg alone')
  call squall_call('unknown', [whole], [whole], stat=stat, errmsg=short)
  call check(stat == squall_argument_error .and. short == 'there is', 'a short errmsg')
  call squall_call('unknown', [whole], [whole], stat=stat, errmsg=message)
  call expect(squall_argument_error, 'The loaded ones are: around, axpy, choose')

  call squall_call('slope', [whole], [whole], stat=stat, errmsg=message)
  call expect(squall_range_error, 'slope: argument ''u'' is too small')
  call squall_call('slope', [whole], [squall_array(u, 'I J')], stat=stat, errmsg=message)
  call expect(squall_argument_error, 'slope: ')
  call squall_call('axpy', [whole], [whole], stat=stat, errmsg=message)
  call expect(squall_argument_error, 'axpy: it takes the arguments (a, x, y), but the call has 1')
  call squall_call('copy', [squall_number(1.0_wp)], [whole], stat=stat, errmsg=message)
  call expect(squall_argument_error, 'copy: output 1: it must be an array, but is a number')
  call squall_call('copy', [whole], [whole], device=99, stat=stat, errmsg=message)
  call expect(squall_device_error, 'copy: cannot use gpu:99')
  call squall_wait(99, stat=stat, errmsg=message)
  call expect(squall_device_error, 'cannot use gpu:99')

  single = 0
  call refuses(squall_array(single, 'i j'), 'the output holds f64, but the result is f32')
  call refuses(squall_array(u, 'i j k'), 'argument ''x'': its rank is 2, but the names of its dimensions, ''i j k''')
  call refuses(squall_array(u), 'its rank is 2, but the names')
  call refuses(squall_array(nine, 'a b c d e f g h i'), 'its rank is 9, but must be from 0 to 8')
  call refuses(squall_array(u, 'i j', lower=[1]), 'argument 1: it needs one bound for each dimension')
  call refuses(squall_array(u, 'i '//repeat('j', 126)), 'longer than 127 characters')
  call refuses(squall_array(u, 'i j', lbound(u), first=u(0, 0)), '''first'' is not the first element')
  call refuses(squall_array(never, 'i'), 'not allocated or associated')
  call refuses(squall_array(nowhere, 'i'), 'not allocated or associated')
  call refuses(unset, 'it was never set')
  call refuses(squall_array(c_null_ptr, squall_f64, 'i', upper=[3]), 'null pointer')
  call refuses(squall_array(c_loc(u), 99, 'i', upper=[3]), 'its dtype is 99')
  call refuses(squall_array(c_loc(u), squall_f64, 'i', lower=[3]), 'one bound for each dimension')

  call squall_make_connectivity(e2v, squall_array(ends, 'end edge'), 'edge', 'vertex', stat=stat, errmsg=message)
  call expect(squall_argument_error, 'the table has -7 at edge 2, end 2')
  call refuses(e2v, 'it was never set')
  call squall_make_connectivity(e2v, unset, 'edge', 'vertex', stat=stat, errmsg=message)
  call expect(squall_argument_error, 'Connectivity: the table: it was never set')
  call squall_make_connectivity(e2v, squall_array(ends, 'end edge'), 'edge', 'vertex', absent=-7)
  stale = e2v
  call squall_free_connectivity(e2v)
  call squall_free_connectivity(e2v)
  call squall_free_connectivity(whole)
  call refuses(e2v, 'has been freed')
  call squall_call('first end', [whole], [whole, stale], stat=stat, errmsg=message)
  call expect(squall_argument_error, 'first end: argument ''e2v'': the connectivity has been freed')
  call check(all(u == varied(8, 5)), 'a wrong call writes nothing')

contains

  subroutine expect(code, part)
    integer, intent(in) :: code
    character(*), intent(in) :: part
    call check(stat == code .and. index(message, part) > 0, '"'//part//'" in: '//trim(message))
  end subroutine

  subroutine refuses(argument, part)
    type(squall_argument), intent(in) :: argument
    character(*), intent(in) :: part
    call squall_call('twice', [whole], [argument], stat=stat, errmsg=message)
    call expect(squall_argument_error, part)
  end subroutine

end program
