! Bounds, sections and dtypes.
program arrays
  use, intrinsic :: iso_c_binding
  use checks
  use squall
  implicit none

  call squall_load(test_programs)
  call keeps_bounds()
  call takes_sections_where_they_lie()
  call takes_components_where_they_lie()
  call takes_arrays_however_they_were_made()
  call takes_each_dtype()
  call takes_the_highest_rank()
  call takes_empty_arrays()
  call takes_an_address()

contains

  !> Writes 100 i + j to each element.
  subroutine place(output)
    type(squall_argument), intent(in) :: output
    call squall_call('place', [output], [squall_argument ::])
  end subroutine

  function places(i1, i2, j1, j2)
    integer, intent(in) :: i1, i2, j1, j2
    real(wp) :: places(i2 - i1 + 1, j2 - j1 + 1)
    integer :: i, j
    places = reshape([((100 * i + j, i = i1, i2), j = j1, j2)], shape(places))
  end function

  subroutine keeps_bounds()
    real(wp), target :: u(-1:7, 0:4), out(-1:7, 0:4)
    real(wp), pointer :: moved(:, :)

    call place(squall_array(u, 'i j'))
    call check(all(u == places(-1, 7, 0, 4)), 'a whole array keeps its bounds')
    call place(squall_array(u, ' j,i '))
    call check(all(u == transpose(places(0, 4, -1, 7))), 'dimensions go by their names')
    call place(squall_array(u(:, :), 'i j'))
    call check(all(u == places(1, 9, 1, 5)), 'a section starts at 1')
    call place(squall_array(u(:, :), 'i j', lower=[-5, 30]))
    call check(all(u == places(-5, 3, 30, 34)), 'lower replaces the bounds')
    moved(10:, -20:) => u
    call place(squall_array(moved, 'i j'))
    call check(all(u == places(10, 18, -20, -16)), 'a pointer keeps its bounds')
    call place_in_dummy(u)
    call check(all(u == places(3, 11, -2, 2)), 'a dummy argument keeps its bounds')

    u = varied(9, 5)
    out = -1
    call squall_call('slope', [squall_array(out(1:5, 1:3), 'i j')], [squall_array(u, 'i j')])
    call check(all(out(1:5, 1:3) == u(2:6, 1:3) - 2 * u(1:5, 0:2)), 'a stencil reads the halo')
    out(1:5, 1:3) = -1
    call check(all(out == -1), 'nothing is written beyond the output')
  end subroutine

  subroutine place_in_dummy(u)
    real(wp), target, intent(inout) :: u(3:, -2:)
    call place(squall_array(u, 'i j'))
  end subroutine

  !> The arguments are made before the elements get their values, so a copy would be stale.
  subroutine takes_sections_where_they_lie()
    real(wp), target :: u(3, 9, 8), out(-2:9, 7)
    real(wp) :: wanted(-2:9, 7)
    type(squall_argument) :: input, output

    u = 0
    out = 0
    input = squall_array(u(2, 9:1:-2, 2:8:3), 'i j')
    output = squall_array(out(-1:7:2, 6:4:-1), 'i j')
    u = reshape(varied(27, 8), shape(u))
    wanted = 0
    wanted(-1:7:2, 6:4:-1) = 2 * u(2, 9:1:-2, 2:8:3)
    call squall_call('twice', [output], [input])
    call check(all(out == wanted), 'strided and reversed sections')
    call check(is_at(output, c_loc(out(-1, 6))), 'the address of a reversed section')
    call check(.not. is_at(output, c_loc(out(0, 6))), 'another address')

    call squall_call('copy', [squall_array(out(3:3, :), 'i j')], [squall_array(u(1:1, 2, 2:), 'i j')])
    call check(all(out(3, :) == u(1, 2, 2:)), 'a section with one index along a dimension')

    wanted = out(9:-2:-1, :)
    call squall_call('copy', [squall_array(out, 'i j', [1, 1])], [squall_array(out(9:-2:-1, :), 'i j')])
    call check(all(out == wanted), 'an array reversed onto itself')
  end subroutine

  !> Whether the library finds the element at that address among those of `output`: it refuses outputs that overlap.
  logical function is_at(output, address)
    type(squall_argument), intent(in) :: output
    type(c_ptr), intent(in) :: address
    character(200) :: message
    integer :: stat

    message = ''
    call squall_call('turn', [output, squall_array(address, squall_f64)], &
                     [squall_number(1.0_wp), squall_number(2.0_wp)], stat=stat, errmsg=message)
    is_at = index(message, 'output 1 and output 2 overlap') > 0
  end function

  subroutine takes_components_where_they_lie()
    type :: cell
      integer :: number = 7
      real(wp) :: t = 0, q(2) = 0
    end type
    type :: state
      real(wp), allocatable :: u(:, :)
    end type
    type :: wrapper
      real(wp) :: t
    end type
    type(cell), allocatable, target :: cells(:, :)
    type(wrapper), target :: lone(0:1, 4:6)
    type(state), target :: now
    complex(wp), target :: z(4, 3)
    real(wp), pointer :: t(:, :)
    type(squall_argument) :: input, output
    character(200) :: message
    integer :: stat

    allocate (cells(-1:4, 0:4), now%u(-3:2, 2:4))
    call place(squall_array(now%u, 'i j'))
    call check(all(now%u == places(-3, 2, 2, 4)), 'an array inside a structure')

    input = squall_array(cells%t, 'i j', lbound(cells), first=cells(-1, 0)%t)
    output = squall_array(cells(4:-1:-1, ::2)%q(2), 'i j', lower=[-1, 0], first=cells(4, 0)%q(2))
    cells%t = varied(6, 5)
    call squall_call('twice', [output], [input])
    call check(all(cells(4:-1:-1, ::2)%q(2) == 2 * cells(:, 0:2)%t), 'components of an array')
    call check(all(cells%number == 7 .and. cells%q(1) == 0 .and. cells%t == varied(6, 5)), 'the other components')
    call check(is_at(output, c_loc(cells(2, 4)%q(2))), 'the address of a component')

    t(1:, 1:) => cells%t
    call place(squall_array(t(2::2, 3:), 'i j', [2, 3], first=t(2, 3)))
    call check(all(cells(0::2, 2:)%t == places(2, 4, 3, 5)), 'part of a pointer to components')

    z = (1, 1)
    call place(squall_array(z%im, 'i j', lbound(z), first=z(1, 1)%im))
    call check(all(real(z) == 1 .and. aimag(z) == places(1, 4, 1, 3)), 'imaginary parts')

    if (is_accepted(squall_array(cells%t, 'i j'))) call check(all(cells%t == places(1, 6, 1, 5)), 'no first')
    if (is_accepted(squall_array(lone%t, 'i j'))) call check(all(lone%t == places(1, 2, 1, 3)), 'an only component')
    if (is_accepted(squall_array(t(3:, :), 'i j'))) call check(all(t(3:, :) == places(1, 4, 1, 5)), 'part of a pointer')
    call check(.not. is_accepted(squall_array(cells%t, 'i j', first=cells(-1, 0)%t)), 'first without lower')
    call squall_call('place', [squall_array(cells%t, 'i j', [1, 1], cells(0, 0)%t)], [squall_argument ::], stat=stat, &
                     errmsg=message)
    call check(index(message, 'place: output 1: ''first'' is not the first element') == 1, message)
    call check(all(cells%number == 7), 'a refused call writes nothing')
  end subroutine

  !> Whatever the compiler, a component without `first` must be either right or refused.
  logical function is_accepted(output)
    type(squall_argument), intent(in) :: output
    character(200) :: message
    integer :: stat

    call squall_call('place', [output], [squall_argument ::], stat=stat, errmsg=message)
    is_accepted = stat == squall_ok
    if (.not. is_accepted) call check(index(message, 'needs both first and lower') > 0, message)
  end function

  !> A compiler fills in its descriptors in a different place for each.
  subroutine takes_arrays_however_they_were_made()
    type :: state
      real(wp), allocatable :: u(:, :)
    end type
    real(wp), allocatable, target :: assigned(:, :), reshaped(:, :), shifted(:, :), sourced(:, :), moved(:, :)
    real(wp), target :: flat(12)
    real(wp), pointer :: remapped(:, :), cast(:, :)
    type(state), target :: original, copied

    flat = reshape(varied(4, 3), [12])
    allocate (sourced, source=varied(4, 3))
    call expect_varied(squall_array(sourced, 'i j'), 'source=')
    allocate (assigned(1, 1))
    assigned = sourced + 0
    call expect_varied(squall_array(assigned, 'i j'), 'assignment')
    reshaped = reshape(flat, shape(sourced))
    call expect_varied(squall_array(reshaped, 'i j'), 'reshape')
    shifted = cshift(sourced, 0)
    call expect_varied(squall_array(shifted, 'i j'), 'cshift')
    call move_alloc(assigned, moved)
    call expect_varied(squall_array(moved, 'i j'), 'move_alloc')
    remapped(1:4, 1:3) => flat
    call expect_varied(squall_array(remapped, 'i j'), 'a pointer of another rank')
    call c_f_pointer(c_loc(flat), cast, [4, 3])
    call expect_varied(squall_array(cast, 'i j'), 'c_f_pointer')
    original = state(varied(4, 3))
    call expect_varied(squall_array(original%u, 'i j'), 'a structure constructor')
    copied = original
    call expect_varied(squall_array(copied%u, 'i j'), 'a copy of a structure')
  end subroutine

  subroutine expect_varied(input, what)
    type(squall_argument), intent(in) :: input
    character(*), intent(in) :: what
    real(wp), target :: out(4, 3)
    character(200) :: message
    integer :: stat

    out = 0
    message = ''
    call squall_call('copy', [squall_array(out, 'i j')], [input], stat=stat, errmsg=message)
    call check(all(out == varied(4, 3)), 'an array from '//what//'. '//message)
  end subroutine

  !> Each is doubled in place, in every other element, with values that another dtype would get wrong.
  subroutine takes_each_dtype()
    integer(c_int8_t), target :: i8(3)
    integer(c_int16_t), target :: i16(3)
    integer(c_int32_t), target :: i32(3)
    integer(c_int64_t), target :: i64(3)
    real(c_float), target :: f32(3)
    complex(c_float), target :: c64(3)
    complex(c_double), target :: c128(3)
    logical(c_bool), target :: flags(3)
    logical, target :: mask(3)
    real(wp), target :: chosen(3)

    i8 = int([-3, 5, 60], c_int8_t)
    i16 = int([-300, 5, 16000], c_int16_t)
    i32 = [-70000, 5, 1000000000]
    i64 = [-3_c_int64_t, 5_c_int64_t, 2_c_int64_t**61 + 1]
    f32 = [-1.5, 5.0, 0.25]
    c64 = [(1, -2), (5, 5), (3, 4)]
    c128 = c64
    call double(squall_array(i8(::2), 'i'))
    call double(squall_array(i16(::2), 'i'))
    call double(squall_array(i32(::2), 'i'))
    call double(squall_array(i64(::2), 'i'))
    call double(squall_array(f32(::2), 'i'))
    call double(squall_array(c64(::2), 'i'))
    call double(squall_array(c128(::2), 'i'))
    call check(all(i8 == [-6, 5, 120]) .and. all(i16 == [-600, 5, 32000]), 'short integers')
    call check(all(i32 == [-140000, 5, 2000000000]), 'i32')
    call check(all(i64 == [-6_c_int64_t, 5_c_int64_t, 2_c_int64_t**62 + 2]), 'i64')
    call check(all(f32 == [-3.0, 5.0, 0.5]), 'f32')
    call check(all(c64 == [(2, -4), (5, 5), (6, 8)]) .and. all(c128 == c64), 'complex numbers')

    mask = [.true., .false., .true.]
    flags = .not. mask
    call squall_call('choose', [squall_array(chosen, 'i')], &
                     [squall_array(mask, 'i'), squall_number(1.0_wp), squall_number(2.0_wp)])
    call check(all(chosen == [1, 2, 1]), 'logical')
    call squall_call('choose', [squall_array(chosen, 'i')], &
                     [squall_array(flags, 'i'), squall_number(1.0_wp), squall_number(2.0_wp)])
    call check(all(chosen == [2, 1, 2]), 'logical(c_bool)')
  end subroutine

  subroutine double(array)
    type(squall_argument), intent(in) :: array
    call squall_call('twice', [array], [array])
  end subroutine

  subroutine takes_the_highest_rank()
    real(wp), target :: u(2, 3, 2, 2, 3, 2, 2, 0:2), wanted(2, 3, 2, 2, 3, 2, 2, 0:2)
    u = reshape(varied(size(u), 1), shape(u))
    wanted = u
    wanted(:, ::2, :, :, 3:2:-1, :, :, 1:) = 2 * u(:, ::2, :, :, 3:2:-1, :, :, 1:)
    call double(squall_array(u(:, ::2, :, :, 3:2:-1, :, :, 1:), 'a b c d e f g h'))
    call check(all(u == wanted), 'rank 8')
  end subroutine

  subroutine takes_empty_arrays()
    real(wp), allocatable, target :: none(:, :)
    real(wp), target :: u(4, 3), total

    allocate (none(5:4, 3))
    u = varied(4, 3)
    call double(squall_array(none, 'i j'))
    call double(squall_array(u(:, 3:2), 'i j'))
    call double(squall_array(c_null_ptr, squall_f64, 'i j', upper=[0, 3]))
    call check(all(u == varied(4, 3)), 'an empty section is not written')
    total = 1
    call squall_call('total', [squall_array(total)], [squall_array(none, 'i j')])
    call check(total == 0, 'the sum of nothing')
  end subroutine

  subroutine takes_an_address()
    real(wp), target :: u(4, 3)
    call place(squall_array(c_loc(u), squall_f64, 'i j', [-1, 5], [2, 7]))
    call check(all(u == places(-1, 2, 5, 7)), 'an address with bounds')
    call place(squall_array(c_loc(u), squall_f64, 'i j', upper=[4, 3]))
    call check(all(u == places(1, 4, 1, 3)), 'an address with upper bounds alone')
  end subroutine

end program
