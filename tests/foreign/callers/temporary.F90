! Must not compile if ARRAY could be passed only as a temporary, which would be gone before the call.
program temporary
  use squall
  implicit none
  real, target :: u(4) = 0
  real :: plain(4) = 0
  call squall_call('total', [squall_array(u(1))], [squall_array(ARRAY, 'i')])
end program
