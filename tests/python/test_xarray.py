import pickle

import numpy as np
import pytest
import xarray as xr
from support import noise

import squall as sq

LAT, LON = sq.dims("lat lon")


@pytest.fixture
def field():
    coords = {
        "lat": ("lat", np.linspace(60, 20, 5), {"units": "degrees_north"}),
        "lon": np.arange(7) * 2.5,
        "area": (("lon", "lat"), noise(7, 5)),
        "time": np.datetime64("2001-02-03"),
    }
    return xr.DataArray(noise(5, 7), coords, ("lat", "lon"))


gradient = sq.jit(lambda u: u(LON + 1) - u(LON - 1))
add = sq.jit(lambda a, b: a + b)


def test_a_result_has_the_coordinates_of_its_range(field, device):
    wanted = (field.shift(lon=-1) - field.shift(lon=1)).isel(lon=slice(1, -1))
    xr.testing.assert_identical(gradient(sq.asarray(field).to(device)).to_xarray(), wanted)
    xr.testing.assert_identical(gradient(field.T).to_xarray(), wanted.T)


def test_nothing_is_copied(field):
    assert np.shares_memory(sq.asarray(field, (LON, LAT)).to_xarray().data, field.data)
    wanted = 2 * field
    assert add(field, field, out=field) is field
    xr.testing.assert_identical(field, wanted)


def test_coordinates_of_several_arguments_merge_as_in_xarray(field):
    later = xr.DataArray(
        noise(2, 7), {"lev": [850, 500], "lon": field.lon.data, "time": np.datetime64("2002")}, ("lev", "lon")
    )
    for _ in range(2):
        xr.testing.assert_identical(add(field, later).to_xarray(), field + later)
    xr.testing.assert_identical(sq.jit(lambda u: sq.max(u, LAT))(field).to_xarray(), field.max("lat"))


def test_coordinates_survive_a_loop_and_a_pickle(field):
    state, other = sq.asarray(field), sq.asarray(field.copy())
    for _ in range(3):
        state = add(other, state)
    xr.testing.assert_identical(pickle.loads(pickle.dumps(state)).to_xarray(), field + (field + (field + field)))


def test_misaligned_coordinates_are_refused(field):
    for other in [field.sortby("lat"), field.isel(lat=slice(1, None))]:
        with pytest.raises(sq.ArgumentError, match="argument 'b' has other coordinates along lat"):
            add(field, other)
    with pytest.raises(sq.ArgumentError, match="other coordinates along lat"):
        sq.copy(field.sortby("lat"), field)
    placed = sq.asarray(field.isel(lat=slice(1, None)), (LAT.range(1, 5), LON))
    xr.testing.assert_identical(add(field, placed).to_xarray(), field + field.isel(lat=slice(1, None)))


def test_a_coordinate_that_falls_short_is_left_out(field):
    wider = sq.jit(lambda u: sq.periodic(u, LON)[LON.range(0, 8)])(field).to_xarray()
    assert set(wider.coords) == {"lat", "time"}


def test_a_dataset_is_a_dict_of_fields(field):
    speed = sq.jit(lambda wind: abs(wind["u"]) + abs(wind["v"]))(xr.Dataset({"u": field, "v": -field}))
    xr.testing.assert_identical(speed.to_xarray(), 2 * field)


def test_like_lends_coordinates(field):
    plain = sq.asarray(field.data, field.dims)
    assert not plain.to_xarray().coords
    xr.testing.assert_identical(gradient(plain).to_xarray(like=field), gradient(field).to_xarray())


def test_dims_cannot_rename(field):
    with pytest.raises(sq.ArgumentError, match="dimensions of its own"):
        sq.asarray(field, "j i")


def test_a_scalar_coordinate_does_not_hide_a_dimensions(field):
    row = field.isel(lat=0)
    for a, b in [(field, row), (row, field)]:
        xr.testing.assert_identical(add(a, b).to_xarray().lat.variable, field.lat.variable)
    with pytest.raises(sq.ArgumentError, match="argument 'c' has other coordinates"):
        sq.jit(lambda a, b, c: a + b + c)(field, row, field.sortby("lat"))


def test_a_result_forgets_the_dimensions_that_it_has_lost(field):
    total = sq.jit(lambda u: sq.sum(u))(field)
    moved = field.assign_coords(lon=field.lon + 1)
    np.testing.assert_array_equal(add(moved, total).to_xarray().lon, moved.lon)


def test_an_output_takes_the_coordinates_of_the_latest_call(field):
    out, later = sq.empty_like(field), field.assign_coords(time=np.datetime64("2002-02-03"))
    xr.testing.assert_identical(add(later, later, out=out).to_xarray(), later + later)


def test_a_file_that_is_not_loaded_is_no_output(field, tmp_path):
    field.drop_vars("time").to_dataset(name="z").to_netcdf(tmp_path / "z.nc", engine="scipy")
    with xr.open_dataset(tmp_path / "z.nc", engine="scipy") as dataset:
        with pytest.raises(sq.ArgumentError, match="read-only"):
            add(dataset.z[0], 1, out=dataset.z[0])
        add(dataset.z.load().variable, 1, out=dataset.z)
        np.testing.assert_array_equal(dataset.z, field + 1)
