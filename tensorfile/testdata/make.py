"""Writes the files in this folder, with NumPy, ml_dtypes and safetensors."""

import pickle

import ml_dtypes
import numpy as np
from numpy.lib import format as npy
from safetensors.numpy import save_file

ramp = np.arange(24).reshape(2, 3, 4)
names = [kind + str(bits) for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
names = ["bool", *names, "float16", "float32", "float64", "complex64"]
plain = {name: ramp.astype(name) for name in names}
small = (ramp % 8).astype(np.float32)
extra = {name: small.astype(getattr(ml_dtypes, name)) for name in ("bfloat16", "float8_e4m3fn", "float8_e5m2")}

for version in (1, 2, 3):
    with open(f"version{version}.npy", "wb") as file:
        npy.write_array(file, plain["float32"], version=(version, 0))
np.save("fortran.npy", np.asfortranarray(ramp.astype("<i2")))
np.save("big_endian.npy", np.asfortranarray(ramp.astype(">c16")))
np.save("scalar.npy", np.float64(2.5))
np.save("empty.npy", np.zeros((0, 3), np.int32))
np.save("objects.npy", np.array([{}, 1], object))
np.save("structured.npy", np.zeros(2, [("a", "<f4"), ("b", "<i4", (2,))]))
for name, array in extra.items():
    np.save(f"{name}.npy", array)
np.save("int4.npy", (ramp % 16 - 8).astype(ml_dtypes.int4))
np.savez("stored.npz", **plain)
np.savez_compressed("deflated.npz", **plain)
np.savez("mixed.npz", numbers=ramp, objects=np.array([{}], object))
save_file({**plain, "bfloat16": ramp.astype(ml_dtypes.bfloat16)}, "all.safetensors", metadata={"by": "safetensors"})
with open("pickled.bin", "wb") as file:
    pickle.dump(ramp, file)
