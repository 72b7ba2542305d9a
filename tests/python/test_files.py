"""lw.save and lw.load, against NumPy, zipfile and the safetensors package."""

import io
import json
import os
import resource
import signal
import struct
import subprocess
import sys
import threading
import time
import zipfile

import numpy as np
import pytest

import lanewise as lw

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
SHAPES = [(), (0,), (5,), (2, 3), (3, 0, 2), (2, 1, 3, 4), (1,) * 64]
EXTENSIONS = ["npy", "npz", "safetensors"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def safetensors(peer):
    return peer("safetensors.numpy")


@pytest.fixture
def samples(rng):
    """Random bits, so NaNs with payloads too."""

    def sample(dtype, shape):
        bits = np.frombuffer(rng.bytes(16 * 24), "u1")
        elements = (bits > 127) if dtype == "?" else bits.view(dtype)
        return elements[: int(np.prod(shape))].reshape(shape)

    return {f"{d} {i}": sample(d, shape) for d in DTYPES for i, shape in enumerate(SHAPES)}


def assert_same(got, expected):
    if isinstance(expected, dict):
        assert sorted(got) == sorted(expected)
        for name in expected:
            assert_same(got[name], expected[name])
        return
    got = np.asarray(got)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tobytes() == expected.tobytes()


def write(path, data):
    with open(path, "wb") as file:
        file.write(data)
    return path


def read(path):
    with open(path, "rb") as file:
        return file.read()


def load_bytes(data):
    try:
        return lw.load(write("made", data))
    finally:
        os.remove("made")  # writing over it would wait for the disk


def as_npy(x, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, x, version)
    return file.getvalue()


def npy_with(header, data=b""):
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode() + data


def npy_of(descr="'<f8'", shape="()", data=bytes(8)):
    return npy_with(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}", data)


def zip_of(members, method=zipfile.ZIP_STORED, file=None):
    file = file or io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def safetensors_with(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype, shape, *offsets):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


# What others write


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_we_read_npy_in_any_order_of_axes_and_bytes(samples, version):
    for x in samples.values():
        swapped = x.byteswap().view(x.dtype.newbyteorder())
        for written in x, swapped, x.copy("F"), swapped.copy("F"):
            assert_same(load_bytes(as_npy(written, version)), x)


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_we_read_npz(samples, rng, savez):
    samples |= {"größe/😀": rng.normal(size=(300, 400)).T, "zeros": np.zeros(1 << 20, "u1")}
    savez("a.npz", **samples)
    assert_same(lw.load("a.npz"), samples)
    assert list(lw.load("a.npz")) == list(samples)
    savez("a.npz")
    assert lw.load("a.npz") == {}


def test_we_read_the_other_ways_to_write_a_zip_archive(monkeypatch):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    x = np.arange(1000.0)
    members = {"x.npy": as_npy(x), "d/": b"", "README": b"hi", "__MACOSX/._x.npy": b"\0\5"}
    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
        with_descriptors = zip_of(members, method, Pipe())
        assert b"PK\7\x08" in with_descriptors
        assert_same(load_bytes(with_descriptors), {"x": x})
    assert_same(load_bytes(zip_of(members)[:-2] + b"\xff\xff" + b"c" * 0xFFFF), {"x": x})
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    zip64 = zip_of({"w.npy": as_npy(x)} | members, zipfile.ZIP_DEFLATED)
    assert b"PK\6\6" in zip64
    assert_same(load_bytes(zip64), {"w": x, "x": x})


def test_we_read_safetensors(samples, safetensors):
    samples = {name: x for name, x in samples.items() if x.dtype != "c16"}
    samples['"\\\n😀'] = np.ones(3)
    safetensors.save_file(samples, "a.safetensors", metadata={"format": "np"})
    assert_same(lw.load("a.safetensors"), samples)


def test_we_read_old_and_foreign_headers():
    for header in [
        "{'descr': '<i2', 'fortran_order': False, 'shape': (1L, 2L), }    \n",
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (1, 2)}",
        '{"shape":(1,2,),"fortran_order":True,"descr":"=i2"}\r\n',
    ]:
        assert_same(load_bytes(npy_with(header, b"\1\0\2\0")), np.array([[1, 2]], "i2"))


def test_we_read_public_files(data_dir):
    assert_same(lw.load(data_dir / "win64python2.npy"), np.ones(2))
    for name in "lapack_eig.npz", "diffusion_mri.npz":
        with np.load(data_dir / name) as expected:
            assert_same(lw.load(data_dir / name), dict(expected))


def test_any_byte_but_zero_is_true():
    assert_same(load_bytes(npy_of("'|b1'", "(3,)", b"\0\2\xff")), np.array([False, True, True]))


def test_arrays_saved_one_after_another_give_the_first_and_a_warning():
    with pytest.warns(RuntimeWarning, match="several arrays"):
        assert_same(load_bytes(as_npy(np.ones(2)) + as_npy(np.zeros(3))), np.ones(2))


# What we write


def test_numpy_reads_what_we_write(samples, rng):
    large = rng.normal(size=(300, 400))
    samples |= {"größe": large.T, "b": large[::-2, 1:], "c": np.broadcast_to(large[0], (99, 400))}
    for x in [*list(samples.values())[::5], large.T]:
        lw.save("a.npy", x)
        assert_same(np.load("a.npy"), x)
    lw.save("a.npz", samples)
    with np.load("a.npz") as loaded:
        assert loaded.files == list(samples)
        assert_same(dict(loaded), samples)
    lw.save("a.npz", {})
    with np.load("a.npz") as loaded:
        assert loaded.files == []


def test_the_safetensors_package_reads_what_we_write(samples, safetensors):
    lw.save("a.safetensors", samples)
    assert_same(lw.load("a.safetensors"), samples)
    assert list(lw.load("a.safetensors")) == list(samples)
    samples = {name: x for name, x in samples.items() if x.ndim < 64}
    lw.save("a.safetensors", samples)
    pairs = {n: x[..., None].view("f8") for n, x in samples.items() if x.dtype == "c16"}
    assert_same(safetensors.load_file("a.safetensors"), samples | pairs)


def test_bfloat16_is_spelled_as_others_spell_it(peer):
    x = np.array([1.5, -2, np.inf], peer("ml_dtypes").bfloat16)
    assert load_bytes(as_npy(x)).dtype == lw.bfloat16
    lw.save("a.npy", load_bytes(as_npy(x)))
    assert_same(np.load("a.npy").view(x.dtype), x)
    lw.save("a.safetensors", {"x": x})
    [(_, stored)] = peer("safetensors").deserialize(read("a.safetensors"))
    assert (stored["dtype"], stored["data"]) == ("BF16", x.tobytes())


# What is refused

X = as_npy(np.arange(4.0))
ONE = entry("U8", [1], 0, 1)


def with_metadata(key, value):
    return safetensors_with({"__metadata__": {key: json.dumps(value)}, "a": ONE}, b"\0")


def with_tree(**fields):
    return with_metadata("lanewise.tree", {"version": 1, "root": "a", "scalars": []} | fields)


def changed(data, signature, offset, replacement):
    at = data.rindex(signature) + offset
    return data[:at] + replacement + data[at + len(replacement) :]


DEFLATED = zip_of({"x.npy": X}, zipfile.ZIP_DEFLATED)
TWO = zip_of({"x.npy": X, "y.npy": X})
REFUSED = [
    (b"", "empty"),
    (b"1,2,3\n4,5,6\n", "not a .npy, .npz or .safetensors file"),
    (b"version https://git-lfs", "Git LFS"),
    (b"\x80\4\x95\7\0\0\0\0\0\0\0]\x94K\1a.", "pickled"),
    (as_npy(np.array([{}])), "pickled"),
    (as_npy(np.zeros(1, "f4,O")), "pickled"),
    (zip_of({"x.npy": as_npy(np.array([{}]))}), "x.npy: .*pickled"),
    (zip_of({"archive/data.pkl": b"\x80\2."}), "pickled"),
    (as_npy(np.zeros(1, "f4,i4")), "structured"),
    (as_npy(np.array(["a"])), "text"),
    (as_npy(np.zeros(1, "M8[s]")), "dates"),
    (as_npy(np.zeros(1, "V2")), r"lacks the dtype '\|V2'"),
    (npy_of("'<f16'"), "long double"),
    (X[:6] + b"\4" + X[7:], "version 4.0 .* newer"),
    (X + b"\0", "1 bytes follow"),
    (X[:6] + b"\2\0\xff\xff\xff\xff", "beyond the limit"),
    (npy_of(shape="(-1,)"), "expected a size"),
    (npy_of(shape=f"({2**64},)"), "can be addressed"),
    (npy_of(shape=f"({2**40}, {2**40}, 0)"), "too large"),
    (npy_of(shape=f"({2**50},)"), "truncated"),
    (npy_of(shape=str((1,) * 65)), "0 to 64 axes"),
    (npy_of(shape="(" * 100_000), "expected a size"),
    (npy_with("{'descr': '<f8', 'shape': ()}"), "lacks 'fortran_order'"),
    (zip_of({"x.npy": X}, zipfile.ZIP_BZIP2), "method 12"),
    (zip_of({"x.txt": b""}), "no .npy file"),
    (zip_of({"x.npy": X[:-1]}), "x.npy: it is truncated"),
    (changed(TWO, X, len(X) - 1, b"\1"), "y.npy is corrupt: its CRC-32"),
    (changed(DEFLATED, b"PK\1\2", 16, b"\0\0"), "CRC-32"),
    (changed(DEFLATED, b"PK\3\4", 35, b"\xff"), "compressed data of x.npy are corrupt"),
    (changed(DEFLATED, b"PK\1\2", 24, b"\0\0\0\x7f"), "sizes disagree"),
    (changed(TWO, b"PK\1\2", 8, b"\1"), "encrypted"),
    (changed(TWO, b"PK\5\6", 10, b"\1"), "directory is too long"),
    (changed(TWO, b"PK\5\6", 12, b"\0\0\0\x7f"), "beyond the limit"),
    (TWO.replace(b"y.npy", b"x.npy"), 'two arrays have the name "x"'),
    (changed(TWO.replace(b"y.npy", b"x.npy"), b"PK\1\2", 42, bytes(4)), "overlap"),
    (struct.pack("<Q", 10**8 + 1) + b"{}", "beyond the limit of 100000000"),
    (struct.pack("<Q", 2**64 - 1) + b"{}", "beyond the limit"),
    (safetensors_with('{"a":' + "[" * 100_000), "deeper than the limit of 128"),
    (safetensors_with('{"a":1,}'), "corrupt JSON: expected a key at its byte 7"),
    (safetensors_with({"a": entry("F8_E4M3", [1], 0, 1)}, b"\0"), '"F8_E4M3", which .* lacks'),
    (safetensors_with({"a": entry("F32", [2], 0, 4)}, bytes(4)), "given 4 bytes, .* needs 8"),
    (safetensors_with({"a": entry("U8", [-1], 0, 1)}, b"\0"), "a size must be from 0"),
    (safetensors_with({"a": entry("U8", [1] * 65, 0, 1)}, b"\0"), "0 to 64 axes"),
    (safetensors_with({"a": entry("U8", [1], 1, 2)}, bytes(2)), "gap"),
    (safetensors_with({"a": ONE, "b": ONE}, b"\0"), "overlaps"),
    (safetensors_with({"a": ONE}, bytes(3)), "2 bytes follow"),
    (safetensors_with({"a": {"dtype": "U8"}}), '"shape" of "a" is missing'),
    (with_metadata("lanewise.container", {"version": 2}), "version 2, which is newer"),
    (with_metadata("lanewise.container", {"version": 1, "complex128": ["a"]}), "pairs of F64"),
    (with_tree(version=2), "version 2, which is newer"),
    (zip_of({"lanewise.tree.json": "[" * 100_000}), "deeper than the limit"),
    (with_tree(root="b"), "tree is corrupt: 'b' is neither"),
    (with_tree(root={"list": ["a", "a"]}), "tree is corrupt"),
    (with_tree(root={"keys": [[]], "dict": ["a"]}), "tree is corrupt"),
    (with_tree(root=None), "no place for 'a'"),
    (with_tree(scalars=["a"]), "not a scalar"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_bad_file_gives_its_cause(data, cause):
    with pytest.raises(ValueError, match=f"^load: made: .*{cause}"):
        load_bytes(data)


def test_a_header_of_too_many_values_is_refused_quickly():
    write("a.safetensors", safetensors_with('{"a":[' + "0," * 2**23 + "0]}"))
    began = time.process_time()
    with pytest.raises(ValueError, match="limit of 8388608 values"):
        lw.load("a.safetensors")
    assert time.process_time() - began < 5


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_file_cut_anywhere_is_called_truncated(extension):
    path = f"a.{extension}"
    lw.save(path, np.arange(5.0))
    for size in range(os.path.getsize(path) - 1, 0, -1):
        os.truncate(path, size)
        with pytest.raises(ValueError, match="truncated"):
            lw.load(path)


def test_no_changed_byte_of_an_archive_changes_its_arrays():
    expected = {"x": np.arange(3.0), "y": np.ones(2, "u1")}
    lw.save("a.npz", expected)
    deflated = zip_of({f"{n}.npy": as_npy(x) for n, x in expected.items()}, zipfile.ZIP_DEFLATED)
    for data in read("a.npz"), deflated:
        for at, byte in enumerate(data):
            try:
                loaded = load_bytes(data[:at] + bytes([byte ^ 1 << at % 8]) + data[at + 1 :])
            except ValueError:
                continue
            assert_same(loaded, expected)


def test_the_system_s_errors_keep_their_types():
    os.mkdir("folder.npy")
    os.mkfifo("pipe.npy")
    for use in lw.load, lambda path: lw.save(path, 1):
        with pytest.raises(FileNotFoundError, match=r"none/a\.npy"):
            use("none/a.npy")
        with pytest.raises(IsADirectoryError):
            use("folder.npy")
        with pytest.raises(OSError, match="not a regular file"):
            use("pipe.npy")
        with pytest.raises(ValueError, match="null"):
            use("a\0.npy")
    with pytest.raises(ValueError, match=r"must end in \.npy"):
        lw.save("a.txt", 1)
    assert sorted(os.listdir()) == ["folder.npy", "pipe.npy"]


# Replacing a file


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_what_was_loaded_outlives_its_file(extension):
    path, x = f"a.{extension}", np.arange(100_000.0)
    lw.save(path, x)
    loaded = lw.load(path)
    lw.save(path, loaded[::-1])
    backward = lw.load(path)
    os.truncate(path, 0)
    assert_same(loaded, x)
    assert_same(backward, x[::-1])


def test_links_permissions_and_long_names_survive():
    name = "n" * 251 + ".NPY"
    lw.save(name, 1)
    os.chmod(name, 0o600)
    os.symlink(name, "link.npy")
    lw.save("link.npy", 2)
    assert os.path.islink("link.npy")
    assert (np.load(name), os.stat(name).st_mode & 0o777) == (2, 0o600)


def test_links_to_a_file_that_is_not_there_yet_are_followed():
    os.mkdir("disk")
    os.symlink("disk/latest.npy", "link.npy")
    os.symlink("first.npy", "disk/latest.npy")
    lw.save("link.npy", 3)
    assert os.path.islink("link.npy") and np.load("disk/first.npy") == 3


def test_only_the_namesakes_that_macos_makes_are_skipped():
    lw.save("a.npz", {"__MACOSX/x": np.ones(2), "._y": np.ones(2)})
    assert list(lw.load("a.npz")) == ["__MACOSX/x", "._y"]


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("size", [200, 200_000])
def test_a_write_that_runs_out_of_space_leaves_the_old_file(extension, size):
    path = f"a.{extension}"
    lw.save(path, np.ones(3))
    old, limits = read(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size * 4, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            lw.save(path, np.zeros(size))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (read(path), os.listdir()) == (old, [path])


def test_a_write_that_is_killed_leaves_the_old_file():
    """The kernel kills the writer in mid-write, as the file passes its limit."""
    lw.save("a.npz", {"x": np.ones(3)})
    old = read("a.npz")
    script = """import resource, signal, lanewise as lw
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
lw.save("a.npz", {"x": lw.zeros(10**6)})"""
    package = os.path.dirname(os.path.dirname(lw.__file__))
    ran = subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": package})
    assert (ran.returncode, read("a.npz")) == (-signal.SIGXFSZ, old)


def test_a_reader_sees_one_whole_file_while_threads_replace_it():
    def replace(value):
        for _ in range(5):
            lw.save("a.npz", np.full(100_000, value))

    lw.save("a.npz", np.zeros(100_000, int))
    writers = [threading.Thread(target=replace, args=(value,)) for value in (1, 2)]
    for writer in writers:
        writer.start()
    for _ in range(20):
        assert np.ptp(np.asarray(lw.load("a.npz"))) == 0
    for writer in writers:
        writer.join()
    assert os.listdir() == ["a.npz"]
