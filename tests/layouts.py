"""Each function gives an equal array that lies differently in memory."""

import numpy as np


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def strided(array):
    return np.repeat(array, 3, axis=-1)[..., ::3]


def backwards(array):
    return np.flip(np.flip(array).copy())


def unaligned(array):
    memory = bytearray(b"\0" + array.tobytes())
    return np.frombuffer(memory, array.dtype, offset=1).reshape(array.shape)


def field_of_records(array):
    records = np.zeros(array.shape, [("before", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def byte_swapped(array):
    return array.astype(array.dtype.newbyteorder())


def unmasked(array):
    return np.ma.masked_array(array, np.zeros(array.shape, bool))
