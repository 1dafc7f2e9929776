"""Checks hsdiff's readers against NumPy, pandas and Pillow, and that they read back what it writes.

Run it with HSDIFF_DATA set. It prints each difference, and fails if there is any.
"""

import io
import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io
from PIL import Image, ImageOps

from common import ROOT, WORK, data_dir, images

SCRATCH = WORK / "formats"
DRIVER = WORK / "loading"
# JPEG decoders round differently, and libjpeg smooths the colour planes where Go repeats their pixels.
JPEG_MEAN_ERROR = 2.0
RESIZE_MEAN_ERROR = 1.0
rng = np.random.default_rng(0)
results: list[bool] = []


def build_driver() -> None:
    subprocess.run(["go", "build", "-o", DRIVER, "./bench/cmd/loading"], cwd=ROOT, check=True)


def report(name: object, problem: str) -> None:
    results.append(not problem)
    if problem:
        print(f"{name}: {problem}")


def compare(x: np.ndarray, want: np.ndarray, most: float = 0, mean: float | None = None) -> str:
    if x.shape != want.shape:
        return f"shape {x.shape}, not {want.shape}"
    error = np.abs(x.astype(np.float64) - want)
    close = error.max() <= most if mean is None else error.mean() <= mean
    return "" if close else f"differs by up to {error.max():.3g}, {error.mean():.3g} on average"


def check(
    path: Path, x: np.ndarray, y: object = None, *flags: object, most: float = 0, mean: float | None = None
) -> None:
    """Loads a file with hsdiff and compares the rows with x and the labels, type included, with y."""
    out = SCRATCH / "loaded.npz"
    done = subprocess.run([DRIVER, *map(str, flags), path, out], capture_output=True, text=True)
    if done.returncode:
        return report(path, done.stderr.strip())
    with np.load(out) as loaded:
        want = x.astype(np.float32) if x.ndim == 2 else x
        labels = loaded["y"].tolist() if "y" in loaded else None
        wrong = labels != (None if y is None else np.asarray(y).tolist())
        report(path, compare(loaded["x"], want, most, mean) or ("other labels" if wrong else ""))


def pixels(image: Image.Image) -> np.ndarray:
    """What Pillow sees, upright, over white and in 8 bits, as [H, W, C]."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        wide = np.asarray(image)
        return np.where(wide == image.info.get("transparency"), 255, wide >> 8).astype(np.uint8)[..., None]
    grey = image.mode in ("1", "L", "LA")
    white = Image.new("RGBA", image.size, "white")
    flat = np.asarray(Image.alpha_composite(white, image.convert("RGBA")))[..., :3]
    grey = grey or (image.mode == "P" and np.ptp(np.reshape(image.getpalette(), (-1, 3)), axis=1).max() == 0)
    return flat[..., :1] if grey else flat


def check_image(path: Path, mean: float | None = None) -> None:
    want = pixels(Image.open(path))
    if path.suffix == ".png" and path.read_bytes()[25] == 4:
        want = want[..., :1]  # Pillow widens 16-bit grey with alpha to colour
    size = ("-height", want.shape[0], "-width", want.shape[1])
    translucent = Image.open(path).has_transparency_data
    check(path, want[None], None, *size, most=2 if translucent else 0, mean=mean)


def on_globe(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    a, b = np.radians(latitude), np.radians(longitude)
    return np.stack([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)], axis=1)


def real_data() -> None:
    data = data_dir()
    check(data / "mnist", *images("mnist", "train"))
    check(data / "mnist/t10k-images-idx3-ubyte.gz", *images("mnist", "test"))
    names = np.array((data / "cifar10/batches.meta.txt").read_text().split())
    for path, split in (("cifar10", "train"), ("cifar10/test_batch.bin", "test")):
        x, y = images("cifar", split)
        check(data / path, x, names[y])
    faces = [data / f"orl_faces/s{s}/{i}.pgm" for s in range(1, 41) for i in range(1, 11)]
    people = [path.parent.name for path in faces]
    check(data / "orl_faces", np.stack([pixels(Image.open(path)) for path in faces]), people)
    small = np.stack([pixels(ImageOps.fit(Image.open(path), (32, 32))) for path in faces])
    check(data / "orl_faces", small, people, "-height", 32, "-width", 32, mean=RESIZE_MEAN_ERROR)

    for path in (data / "earth").glob("*.csv"):
        check(path, on_globe(*pd.read_csv(path, comment="#").to_numpy().T), most=5e-7)
    path = data / "embeddings/faces128/faces.npz"
    check(path, np.load(path)["embeddings"], np.load(path)["labels"])
    for labels in (data / "embeddings/intents384").glob("*.csv"):
        path = labels.with_name(labels.stem + "_embeddings.npy")
        check(path, np.load(path), pd.read_csv(labels).label, "-labels", labels)
    path = data / "embeddings/news1024/embeddings.parquet"
    news = pd.read_parquet(path).query("embedding.str.len() > 1")
    check(path, np.stack(news.embedding), news.label, "-skip-bad")

    for path in sorted(data.glob("pngsuite/*.png")) + sorted(data.glob("jpeg_variants/*.png")):
        check_image(path)
    for path in sorted(data.glob("jpeg_variants/*.jpeg")) + sorted(data.glob("exif_orientation/*.jpg")):
        check_image(path, JPEG_MEAN_ERROR)
        for side in (32, 96):
            want = pixels(ImageOps.fit(Image.fromarray(pixels(Image.open(path)).squeeze()), (side, side)))
            check(path, want[None], None, "-height", side, "-width", side, mean=JPEG_MEAN_ERROR)


def numpy_files() -> None:
    x, y = rng.uniform(1, 100, (700, 37)), rng.integers(-2, 12, 700)
    for kind in ("f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"):
        for order in "<>":
            for layout in "CF":
                stored = np.array(x, order + kind, order=layout)
                np.save(path := SCRATCH / f"{kind}{layout}.npy", stored)
                check(path, stored)
    text = np.array(["é", "007", "猫 cat", "7"])[y % 4]
    for labels in (y, y.astype(">i2"), y.astype(float), y[:, None], text, text.astype(">U9")):
        np.savez_compressed(path := SCRATCH / "positional.npz", np.asfortranarray(x), labels)
        check(path, x, labels.ravel())
    np.savez(path := SCRATCH / "bytes.npz", X=x, labels=np.char.encode(text), ids=np.arange(700))
    check(path, x, text)
    np.savetxt(path := SCRATCH / "savetxt.txt", x)
    np.savetxt(labels_path := SCRATCH / "labels.txt", y)
    check(path, x, y, "-labels", labels_path)
    np.save(path := SCRATCH / "x.npy", x)
    for index in (True, False):
        pd.Series(text).to_csv(labels_path := SCRATCH / "labels.csv", index=index)
        check(path, x, text, "-labels", labels_path)

    photos = rng.integers(0, 256, (9, 12, 10, 3), np.uint8)
    for stored in (photos, np.asfortranarray(photos), photos.transpose(0, 3, 1, 2), photos / 255):
        np.save(path := SCRATCH / "photos.npy", stored)
        check(path, photos)


def pandas_files() -> None:
    x = rng.normal(size=(3000, 24)).astype(np.float32)
    y, ids = np.array(["cat", "007", 'a "b", c'])[rng.integers(0, 3, 3000)], rng.permutation(3000)
    wide = pd.DataFrame(x).assign(label=y)
    named = pd.DataFrame(x).add_prefix("e").assign(id=ids, Class=y, year=ids % 7, note="two\nlines")
    listed = pd.DataFrame({"id": ids, "embedding": x.tolist(), "label": y})
    arrays = listed.assign(embedding=list(x))
    for i, frame in enumerate((wide, named, listed, arrays, listed.assign(embedding=[list(v) for v in x]))):
        most = 1e-7 if frame is arrays else 0  # NumPy prints 8 places
        for j, (separator, point) in enumerate(((",", "."), (",", "."), ("\t", "."), (";", ","))):
            frame.to_csv(path := SCRATCH / f"frame{i}{j}.csv", sep=separator, decimal=point, index=j != 1)
            check(path, x, y, most=most)
        frame.to_csv(path := SCRATCH / f"frame{i}.csv.gz", quoting=1, encoding="utf-8-sig")
        check(path, x, y, most=most)
        for lines in (True, False):
            frame.to_json(path := SCRATCH / f"frame{i}.json", orient="records", lines=lines)
            check(path, x, y, most=1e-9)
        frame.set_index(ids).rename(columns=str).to_parquet(path := SCRATCH / f"frame{i}.parquet")
        check(path, x, y)

    flat = x.ravel()
    for values in (flat, flat.astype(np.float64), flat.astype(np.float16), (flat * 20).astype(np.int8)):
        vectors = pa.FixedSizeListArray.from_arrays(values, 24)
        table = pa.table({"vector": vectors, "label": pa.array(y).dictionary_encode()})
        for options in (
            {"compression": "zstd", "data_page_version": "2.0", "data_page_size": 999, "row_group_size": 700},
            {"compression": "gzip", "use_dictionary": False, "write_page_checksum": True},
            {"compression": "lz4", "use_dictionary": False, "use_byte_stream_split": ["vector.list.element"]},
            {"compression": "brotli", "dictionary_pagesize_limit": 999, "use_compliant_nested_type": False},
            {"compression": "none"},
        ):
            pq.write_table(
                table, path := SCRATCH / f"{values.dtype}-{options['compression']}.parquet", **options
            )
            check(path, values.reshape(-1, 24), y)
    places = rng.uniform(-80, 80, (2, 50)).round(4)
    decimals = [pa.array(map(str, axis)).cast(pa.decimal128(9, 4)) for axis in places]
    pq.write_table(
        pa.table([*decimals, places[0] > 0], ["lat", "lon", "label"]), path := SCRATCH / "db.parquet"
    )
    check(path, on_globe(*places), (places[0] > 0).astype(str), most=5e-7)


def pillow_files() -> None:
    photo = Image.open(data_dir() / "jpeg_variants/video-001.png").convert("RGB")
    for mode, endings in {
        "RGB": "png bmp tif ppm webp gif",
        "L": "png bmp tif pgm",
        "1": "png tif pbm",
        "P": "png bmp tif",
        "RGBA": "png tif webp",
    }.items():
        for ending in endings.split():
            photo.convert(mode).save(path := SCRATCH / f"{mode}.{ending}", lossless=True)
            check_image(path)
    photo.save(path := SCRATCH / "lossy.webp")
    check_image(path, JPEG_MEAN_ERROR)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for ending in ("jpg", "png", "webp", "tif"):
            photo.save(path := SCRATCH / f"turned{orientation}.{ending}", exif=exif, lossless=True)
            check_image(path, JPEG_MEAN_ERROR if ending == "jpg" else None)

    x, y = images("cifar", "test")
    files = []
    for row in x:
        Image.fromarray(row).save(encoded := io.BytesIO(), "PNG")
        files.append({"bytes": encoded.getvalue(), "path": None})
    names = [f"kind {i}" for i in range(10)]
    features = json.dumps({"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}})
    table = pa.table({"img": files, "label": y}, metadata={"huggingface": features})
    (hub := SCRATCH / "hub" / "data").mkdir(parents=True)
    for name, part in (
        ("train-0-of-2", table[:600]),
        ("train-1-of-2", table[600:]),
        ("test-0-of-1", table[:9]),
    ):
        pq.write_table(part, hub / f"{name}.parquet", row_group_size=100)
    check(hub.parent, x, np.array(names)[y])

    # Stanford Cars, with its lists as SciPy writes MATLAB's files.
    (cars := SCRATCH / "cars" / "car_ims").mkdir(parents=True)
    annotations = np.zeros((1, 20), [("relative_im_path", "O"), ("class", "O"), ("test", "O")])
    for i in range(20):
        Image.fromarray(x[i]).save(cars / f"{i:06}.png")
        annotations[0, i] = (f"car_ims/{i:06}.png", np.uint8(y[i] + 1), bool(i % 2))
    for compress in (False, True):
        variables = {"annotations": annotations, "class_names": np.array([names], object)}
        scipy.io.savemat(cars.parent / "cars_annos.mat", variables, do_compression=compress)
        check(cars.parent / "test", x[1:20:2], np.array(names)[y[1:20:2]])


def outputs() -> None:
    def write(x: np.ndarray, y: np.ndarray, *names: str) -> list[Path]:
        np.savez(SCRATCH / "source.npz", x=x, y=y, synthetic=np.arange(len(x)) > 2)
        paths = [SCRATCH / name for name in names]
        subprocess.run([DRIVER, SCRATCH / "source.npz", *paths], check=True, capture_output=True)
        return paths

    def same(path: Path, x: np.ndarray, labels: object, synthetic: object) -> None:
        columns = np.asarray(labels).tolist(), np.asarray(synthetic).tolist()
        wrong = columns != (y.tolist(), (np.arange(len(x)) > 2).tolist())
        report(path, compare(x, rows) or ("other columns" if wrong else ""))

    for y in (np.array(["../x", "a/b", "Cat", "cat", "007", 'é,"猫"\n!'] * 5), np.arange(30) % 12 - 1):
        rows = rng.normal(size=(30, 5)).astype(np.float32)
        npz, npy, *tables = write(rows, y, "out.npz", "out.npy", "out.csv", "out.parquet", "out.jsonl")
        same(npz, *(np.load(npz)[key] for key in ("x", "y", "synthetic")))
        same(npy, np.load(npy), *(np.load(SCRATCH / "out.labels.npz")[key] for key in ("y", "synthetic")))
        frames = pd.read_csv(tables[0]), pd.read_parquet(tables[1]), pd.read_json(tables[2], lines=True)
        for path, frame in zip(tables, frames, strict=True):
            x = np.stack(frame.embedding) if "embedding" in frame else frame.iloc[:, :5].to_numpy()
            same(path, x.astype(np.float32), frame.label, frame.synthetic)

        rows = rng.integers(0, 256, (30, 9, 8, 3), np.uint8)
        parquet, folder, grid = write(rows, y, "images.parquet", "images", "grid.png")
        frame = pd.read_parquet(parquet)
        x = np.stack([pixels(Image.open(io.BytesIO(image["bytes"]))) for image in frame.image])
        same(parquet, x, frame.label, frame.synthetic)
        files = sorted(folder.glob("*/*.png"), key=lambda path: path.name)
        labels = np.array([unquote(path.parent.name) for path in files]).astype(y.dtype)
        x = np.stack([pixels(Image.open(path)) for path in files])
        same(folder, x, labels, pd.read_csv(folder / "extras.csv").synthetic)
        Image.open(grid).load()

    quakes = data_dir() / "earth/quakes_all.csv"
    subprocess.run([DRIVER, quakes, out := SCRATCH / "quakes.csv"], check=True, capture_output=True)
    written, given = (on_globe(*pd.read_csv(path, comment="#").to_numpy().T) for path in (out, quakes))
    report(out, compare(written, given, 1e-6))


if __name__ == "__main__":
    build_driver()
    shutil.rmtree(SCRATCH, ignore_errors=True)
    SCRATCH.mkdir()
    for group in (real_data, numpy_files, pandas_files, pillow_files, outputs):
        group()
    print(f"{sum(results)} of {len(results)} checks agree")
    if not all(results):
        raise SystemExit(1)
    shutil.rmtree(SCRATCH)
