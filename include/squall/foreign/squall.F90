! Calls programs that were defined in C++ by name, on the model's own arrays. This is Fortran 2018 over squall.h.
! A .mod file serves only the compiler that wrote it, so compile this file with the model.
!
! Procedures are recursive so that no compiler makes their variables static, which threads would share.
module squall
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  public :: squall_programs, squall_load, squall_argument, squall_array, squall_number, squall_call, squall_wait
  public :: squall_make_connectivity, squall_free_connectivity

  integer, parameter, public :: squall_ok = 0, squall_argument_error = 1, squall_range_error = 2, &
    squall_trace_error = 3, squall_device_error = 4, squall_memory_error = 5, squall_compile_error = 6, &
    squall_file_error = 7, squall_other_error = 8
  integer, parameter, public :: squall_bool = 1, squall_i8 = 2, squall_i16 = 3, squall_i32 = 4, squall_i64 = 5, &
    squall_f32 = 11, squall_f64 = 12, squall_c64 = 13, squall_c128 = 14
  !> A device is this, or CUDA's number for a GPU.
  integer, parameter, public :: squall_cpu = -1

  integer, parameter :: long = c_int64_t, max_rank = 8, max_dims_length = 127
  integer, parameter :: kind_array = 0, kind_number = 1, kind_connectivity = 2
  !> The bytes of one element of each dtype.
  integer, parameter :: sizes(14) = [1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16]
  !> A default logical is wider than a bool, so a program sees the integer in which it is stored.
  integer, parameter :: logical_dtype = merge(squall_i64, squall_i32, storage_size(.true.) == 64)
  !> The mould for `transfer`.
  integer(c_int8_t), parameter :: bytes(1) = 0_c_int8_t

  !> A function has no stat, so it leaves what was wrong to the call that receives its result.
  integer, parameter :: no_fault = 0, not_set = 1, long_dims = 2, wrong_bounds = 3, needs_first = 4, wrong_first = 5
  character(*), parameter :: faults(5) = [character(120) :: &
    'it was never set, or has been freed, or its array is not allocated or associated', &
    'the names of its dimensions are longer than 127 characters together', &
    'it needs one bound for each dimension', &
    'a component of an array needs both first and lower, as in first=cells(0, 1)%t, lower=lbound(cells)', &
    '''first'' is not the first element of the array']

  type, bind(c) :: c_argument
    integer(c_int) :: kind = kind_array, dtype = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: rank = 0
    type(c_ptr) :: dims = c_null_ptr
    integer(long) :: lower(max_rank) = 0, extent(max_rank) = 0, stride(max_rank) = 0
  end type

  !> An argument or an output. It only points at its array, so it may be made once and used in many calls.
  type :: squall_argument
    private
    type(c_argument) :: plain
    integer :: fault = not_set
    ! These move with each copy, so `plain` is pointed at them only for the length of a call.
    integer(c_int8_t) :: number(16) = 0_c_int8_t
    character(max_dims_length + 1, c_char) :: dims = c_null_char
  end type

  abstract interface
    !> A function in C++ that names programs: `procedure(squall_programs), bind(c) :: dynamics`.
    subroutine squall_programs(registry) bind(c)
      import
      type(c_ptr), value :: registry
    end subroutine
  end interface

  !> squall_array(array, dims, lower, first) takes a target or a pointer. Its dummy argument is a pointer, so that the
  !> array keeps its bounds, and the compiler refuses whatever it could pass only as a temporary. gfortran refuses
  !> vector subscripts only because it is asynchronous too.
  !> squall_array(address, dtype, dims, lower, upper) takes a type(c_ptr) to memory in Fortran's order.
  interface squall_array
    module procedure array_bool, array_logical, array_i8, array_i16, array_i32, array_i64
    module procedure array_f32, array_f64, array_c64, array_c128, array_at
  end interface

  !> Holds a copy of the value.
  interface squall_number
    module procedure number_bool, number_logical, number_i8, number_i16, number_i32, number_i64
    module procedure number_f32, number_f64, number_c64, number_c128
  end interface

  interface
    integer(c_int) function c_load(programs) bind(c, name='squall_load')
      import
      type(c_funptr), value :: programs
    end function

    integer(c_int) function c_call(name, outputs, output_count, arguments, argument_count, device, stream) &
        bind(c, name='squall_call')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_argument) :: outputs(*), arguments(*)
      integer(c_int), value :: output_count, argument_count, device
      type(c_ptr), value :: stream
    end function

    integer(c_int) function c_wait(device, stream) bind(c, name='squall_wait')
      import
      integer(c_int), value :: device
      type(c_ptr), value :: stream
    end function

    integer(c_int) function c_make_connectivity(connectivity, table, from, to, absent) &
        bind(c, name='squall_make_connectivity')
      import
      type(c_argument) :: connectivity, table
      character(kind=c_char), intent(in) :: from(*), to(*)
      integer(long), value :: absent
    end function

    subroutine c_free_connectivity(connectivity) bind(c, name='squall_free_connectivity')
      import
      type(c_argument) :: connectivity
    end subroutine

    type(c_ptr) function c_message() bind(c, name='squall_message')
      import
    end function

    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  !> Makes the programs that `programs` names callable. Loading them again does nothing.
  recursive subroutine squall_load(programs, stat, errmsg)
    procedure(squall_programs) :: programs
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_load(c_funloc(programs)), stat, errmsg)
  end subroutine

  !> Computes each result of the program on the indices of its output. Outputs may overlap the arguments.
  !> With a GPU as `device`, the arrays' addresses are on it, and the work is queued on `stream`, a cudaStream_t.
  recursive subroutine squall_call(name, outputs, arguments, device, stream, stat, errmsg)
    character(*), intent(in) :: name
    type(squall_argument), target, intent(in) :: outputs(:), arguments(:)
    integer, intent(in), optional :: device
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_argument) :: plain_outputs(size(outputs)), plain_arguments(size(arguments))
    integer :: n

    do n = 1, size(arguments)
      if (arguments(n)%fault /= no_fault) then
        call refuse(trim(name)//': argument '//trim(decimal(n)), arguments(n), stat, errmsg)
        return
      end if
      plain_arguments(n) = plain_of(arguments(n))
    end do
    do n = 1, size(outputs)
      if (outputs(n)%fault /= no_fault) then
        call refuse(trim(name)//': output '//trim(decimal(n)), outputs(n), stat, errmsg)
        return
      end if
      plain_outputs(n) = plain_of(outputs(n))
    end do
    call finish(c_call(trim(name)//c_null_char, plain_outputs, size(outputs, kind=c_int), plain_arguments, &
                       size(arguments, kind=c_int), device_or_cpu(device), stream_or_null(stream)), stat, errmsg)
  end subroutine

  !> Waits for all work queued on the stream. On the CPU there is none.
  recursive subroutine squall_wait(device, stream, stat, errmsg)
    integer, intent(in) :: device
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_wait(int(device, c_int), stream_or_null(stream)), stat, errmsg)
  end subroutine

  !> Checks and copies a table of integers on the host, whose dimensions are `from` and a slot. Each entry is an index
  !> of `to`, or else -1 or `absent` where there is no neighbour. `absent` is 0 unless it is given.
  recursive subroutine squall_make_connectivity(connectivity, table, from, to, absent, stat, errmsg)
    type(squall_argument), intent(out) :: connectivity
    type(squall_argument), target, intent(in) :: table
    character(*), intent(in) :: from, to
    integer, intent(in), optional :: absent
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_argument) :: plain_table
    integer(long) :: marker
    integer(c_int) :: code

    if (table%fault /= no_fault) then
      call refuse('Connectivity: the table', table, stat, errmsg)
      return
    end if
    marker = 0
    if (present(absent)) marker = absent
    plain_table = plain_of(table)
    code = c_make_connectivity(connectivity%plain, plain_table, trim(from)//c_null_char, trim(to)//c_null_char, marker)
    if (code == squall_ok) connectivity%fault = no_fault
    call finish(code, stat, errmsg)
  end subroutine

  !> It does nothing to any other argument.
  recursive subroutine squall_free_connectivity(connectivity)
    type(squall_argument), intent(inout) :: connectivity
    if (connectivity%plain%kind /= kind_connectivity) return
    call c_free_connectivity(connectivity%plain)
    connectivity%fault = not_set
  end subroutine

  recursive type(squall_argument) function array_bool(array, dims, lower, first) result(argument)
    logical(c_bool), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    logical(c_bool), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_bool, dims, lower, first)
  end function

  recursive type(squall_argument) function array_logical(array, dims, lower, first) result(argument)
    logical, pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    logical, target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), logical_dtype, dims, lower, first)
  end function

  recursive type(squall_argument) function array_i8(array, dims, lower, first) result(argument)
    integer(c_int8_t), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    integer(c_int8_t), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_i8, dims, lower, first)
  end function

  recursive type(squall_argument) function array_i16(array, dims, lower, first) result(argument)
    integer(c_int16_t), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    integer(c_int16_t), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_i16, dims, lower, first)
  end function

  recursive type(squall_argument) function array_i32(array, dims, lower, first) result(argument)
    integer(c_int32_t), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    integer(c_int32_t), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_i32, dims, lower, first)
  end function

  recursive type(squall_argument) function array_i64(array, dims, lower, first) result(argument)
    integer(c_int64_t), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    integer(c_int64_t), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_i64, dims, lower, first)
  end function

  recursive type(squall_argument) function array_f32(array, dims, lower, first) result(argument)
    real(c_float), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    real(c_float), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_f32, dims, lower, first)
  end function

  recursive type(squall_argument) function array_f64(array, dims, lower, first) result(argument)
    real(c_double), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    real(c_double), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_f64, dims, lower, first)
  end function

  recursive type(squall_argument) function array_c64(array, dims, lower, first) result(argument)
    complex(c_float_complex), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    complex(c_float_complex), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_c64, dims, lower, first)
  end function

  recursive type(squall_argument) function array_c128(array, dims, lower, first) result(argument)
    complex(c_double_complex), pointer, asynchronous, intent(in) :: array(..)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    complex(c_double_complex), target, intent(in), optional :: first
    if (associated(array)) call describe(argument, array, lbound(array, kind=long), squall_c128, dims, lower, first)
  end function

  recursive type(squall_argument) function array_at(address, dtype, dims, lower, upper) result(argument)
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: dtype
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:), upper(:)
    integer(long) :: extent, stride
    integer :: count, axis

    count = 0
    if (present(upper)) count = size(upper)
    call set_shape(argument, dtype, spread(1_long, 1, count), dims, lower)
    argument%plain%data = address
    ! The call refuses an unknown dtype, and an array that is too large, whatever the strides.
    stride = sizes(min(max(dtype, 1), size(sizes)))
    do axis = 1, min(count, max_rank)
      extent = max(upper(axis) - argument%plain%lower(axis) + 1, 0_long)
      argument%plain%extent(axis) = extent
      argument%plain%stride(axis) = stride
      if (extent <= huge(stride) / stride) stride = stride * max(extent, 1_long)
    end do
  end function

  recursive type(squall_argument) function number_bool(value) result(argument)
    logical(c_bool), intent(in) :: value
    call hold(argument, squall_bool, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_logical(value) result(argument)
    logical, intent(in) :: value
    call hold(argument, squall_bool, transfer(logical(value, c_bool), bytes))
  end function

  recursive type(squall_argument) function number_i8(value) result(argument)
    integer(c_int8_t), intent(in) :: value
    call hold(argument, squall_i8, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_i16(value) result(argument)
    integer(c_int16_t), intent(in) :: value
    call hold(argument, squall_i16, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_i32(value) result(argument)
    integer(c_int32_t), intent(in) :: value
    call hold(argument, squall_i32, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_i64(value) result(argument)
    integer(c_int64_t), intent(in) :: value
    call hold(argument, squall_i64, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_f32(value) result(argument)
    real(c_float), intent(in) :: value
    call hold(argument, squall_f32, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_f64(value) result(argument)
    real(c_double), intent(in) :: value
    call hold(argument, squall_f64, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_c64(value) result(argument)
    complex(c_float_complex), intent(in) :: value
    call hold(argument, squall_c64, transfer(value, bytes))
  end function

  recursive type(squall_argument) function number_c128(value) result(argument)
    complex(c_double_complex), intent(in) :: value
    call hold(argument, squall_c128, transfer(value, bytes))
  end function

  recursive subroutine hold(argument, dtype, value)
    type(squall_argument), intent(inout) :: argument
    integer, intent(in) :: dtype
    integer(c_int8_t), intent(in) :: value(:)
    argument%fault = no_fault
    argument%plain%kind = kind_number
    argument%plain%dtype = int(dtype, c_int)
    argument%number(:size(value)) = value
  end subroutine

  !> Sets the dtype, the rank, the names, and the lower bounds, which are `own_lower` unless `lower` is given.
  recursive subroutine set_shape(argument, dtype, own_lower, dims, lower)
    type(squall_argument), intent(inout) :: argument
    integer, intent(in) :: dtype
    integer(long), intent(in) :: own_lower(:)
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    integer :: kept, length

    kept = min(size(own_lower), max_rank)
    argument%fault = no_fault
    argument%plain%dtype = int(dtype, c_int)
    argument%plain%rank = size(own_lower, kind=c_int)
    argument%plain%lower(:kept) = own_lower(:kept)
    if (present(lower)) then
      if (size(lower) == size(own_lower)) then
        argument%plain%lower(:kept) = lower(:kept)
      else
        argument%fault = wrong_bounds
      end if
    end if
    if (present(dims)) then
      length = len_trim(dims)
      if (length <= max_dims_length) then
        argument%dims = dims
        argument%dims(length + 1:length + 1) = c_null_char
      else
        argument%fault = long_dims
      end if
    end if
  end subroutine

  !> Only addresses are computed, and no element is read, so the array may be on a GPU.
  recursive subroutine describe(argument, array, own_lower, dtype, dims, lower, first)
    type(squall_argument), intent(inout) :: argument
#ifdef __GFORTRAN__
    type(*), target, intent(in) :: array(..)
#else
    class(*), target, intent(in) :: array(..)
#endif
    integer(long), intent(in) :: own_lower(:)
    integer, intent(in) :: dtype
    character(*), intent(in), optional :: dims
    integer, intent(in), optional :: lower(:)
    type(*), target, intent(in), optional :: first
    logical :: is_component
    integer(c_intptr_t) :: doubt, offset

    call set_shape(argument, dtype, own_lower, dims, lower)
    if (rank(array) > max_rank) return
    argument%plain%extent(:rank(array)) = shape(array, kind=long)
    if (any(argument%plain%extent(:rank(array)) == 0)) return
    call locate(argument%plain, array, is_component, doubt)
    if (present(first)) then
      offset = address_of(first) - transfer(argument%plain%data, offset)
      if (doubt /= huge(doubt) .and. (offset < 0 .or. offset > doubt)) argument%fault = wrong_first
      argument%plain%data = c_loc(first)
      ! Compilers disagree on the bounds of a component too.
      if (.not. present(lower)) argument%fault = needs_first
    else if (is_component) then
      argument%fault = needs_first
    end if
  end subroutine

  recursive integer(c_intptr_t) function address_of(element)
    type(*), target, intent(in) :: element
    address_of = transfer(c_loc(element), address_of)
  end function

#ifdef __GFORTRAN__
  !> Sets the address and the strides. A component's first element may lie up to `doubt` bytes further, or anywhere if
  !> that is huge.
  !>
  !> For `cells%t`, gfortran passes the address of the first cell, not of its `t`, and its `select rank` takes the
  !> components to be adjacent. Only its own descriptor, which has had this layout since version 8, shows that case.
  recursive subroutine locate(plain, array, is_component, doubt)
    type(c_argument), intent(inout) :: plain
    type(*), target, intent(in) :: array(..)
    logical, intent(out) :: is_component
    integer(c_intptr_t), intent(out) :: doubt
    type, bind(c) :: descriptor
      type(c_ptr) :: data
      integer(c_size_t) :: offset, element_bytes
      integer(c_int32_t) :: version
      integer(c_int8_t) :: rank, type, attributes(2)
      !> The unit of the strides, in bytes.
      integer(c_intptr_t) :: span
      !> The stride and the two bounds of each dimension.
      integer(c_intptr_t) :: axes(3, max_rank)
    end type
    interface
      type(c_ptr) function c_copy(destination, source, count) bind(c, name='memcpy')
        import
        type(c_ptr), value :: destination, source
        integer(c_size_t), value :: count
      end function
    end interface
    abstract interface
      !> Without bind(c), what is passed for `source` is the address of the descriptor.
      type(c_ptr) function copy_of_descriptor(destination, source, count)
        import
        type(c_ptr), value :: destination
        type(*), target :: source(..)
        integer(c_size_t), value :: count
      end function
    end interface
    integer, parameter :: derived_type = 5
    procedure(copy_of_descriptor), pointer :: copy
    type(descriptor), target :: given
    type(c_ptr) :: ignored

    is_component = .false.
    doubt = 0
    call c_f_procpointer(c_funloc(c_copy), copy)
    ignored = copy(c_loc(given), array, c_sizeof(given) - 3 * (max_rank - rank(array)) * c_sizeof(given%span))
    plain%data = given%data
    if (rank(array) == 0) return
    plain%stride(:rank(array)) = given%axes(1, :rank(array)) * given%span
    is_component = given%span /= sizes(plain%dtype) .or. given%type == derived_type
    ! A section of a pointer to components has the components' own size here, and an address that is of no use.
    if (is_component) doubt = merge(given%span - sizes(plain%dtype), huge(doubt), given%element_bytes == given%span)
  end subroutine
#else
  !> Sets the address and the strides. The standard makes a component no different from a section.
  recursive subroutine locate(plain, array, is_component, doubt)
    type(c_argument), intent(inout) :: plain
    class(*), target, intent(in) :: array(..)
    logical, intent(out) :: is_component
    integer(c_intptr_t), intent(out) :: doubt
    integer(c_intptr_t) :: start
    integer :: axis

    is_component = .false.
    doubt = 0
    start = address_along(array, 0)
    plain%data = transfer(start, plain%data)
    do axis = 1, rank(array)
      if (plain%extent(axis) > 1) plain%stride(axis) = address_along(array, axis) - start
    end do
  end subroutine

  !> The address of the second element along `axis`, or for 0, of the first of all.
  recursive integer(c_intptr_t) function address_along(array, axis) result(address)
    class(*), target, intent(in) :: array(..)
    integer, intent(in) :: axis
    integer(long) :: i(max_rank)

    i(:rank(array)) = lbound(array, kind=long)
    if (axis > 0) i(axis) = i(axis) + 1
    address = 0
    select rank (array)
    rank (0)
      address = address_of(array)
    rank (1)
      address = address_of(array(i(1)))
    rank (2)
      address = address_of(array(i(1), i(2)))
    rank (3)
      address = address_of(array(i(1), i(2), i(3)))
    rank (4)
      address = address_of(array(i(1), i(2), i(3), i(4)))
    rank (5)
      address = address_of(array(i(1), i(2), i(3), i(4), i(5)))
    rank (6)
      address = address_of(array(i(1), i(2), i(3), i(4), i(5), i(6)))
    rank (7)
      address = address_of(array(i(1), i(2), i(3), i(4), i(5), i(6), i(7)))
    rank (8)
      address = address_of(array(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8)))
    end select
  end function
#endif

  recursive type(c_argument) function plain_of(argument) result(plain)
    type(squall_argument), target, intent(in) :: argument
    plain = argument%plain
    plain%dims = c_loc(argument%dims(1:1))
    if (plain%kind == kind_number) plain%data = c_loc(argument%number)
  end function

  recursive integer(c_int) function device_or_cpu(device)
    integer, intent(in), optional :: device
    device_or_cpu = squall_cpu
    if (present(device)) device_or_cpu = int(device, c_int)
  end function

  recursive type(c_ptr) function stream_or_null(stream)
    type(c_ptr), intent(in), optional :: stream
    stream_or_null = c_null_ptr
    if (present(stream)) stream_or_null = stream
  end function

  recursive character(20) function decimal(number)
    integer, intent(in) :: number
    write (decimal, '(i0)') number
  end function

  recursive subroutine finish(code, stat, errmsg)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), pointer :: letters(:)

    if (code == squall_ok) then
      if (present(stat)) stat = squall_ok
    else
      call c_f_pointer(c_message(), letters, [c_length(c_message())])
      call fail(int(code), transfer(letters, repeat(' ', size(letters))), stat, errmsg)
    end if
  end subroutine

  recursive subroutine refuse(context, argument, stat, errmsg)
    character(*), intent(in) :: context
    type(squall_argument), intent(in) :: argument
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call fail(squall_argument_error, context//': '//trim(faults(argument%fault)), stat, errmsg)
  end subroutine

  !> As in Fortran's own statements, an error stops the program unless there is a `stat`.
  recursive subroutine fail(code, message, stat, errmsg)
    integer, intent(in) :: code
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (.not. present(stat)) then
      write (error_unit, '(2a)') 'squall: ', message
      flush (error_unit)
      error stop 1
    end if
    stat = code
    if (present(errmsg)) errmsg = message
  end subroutine

end module
