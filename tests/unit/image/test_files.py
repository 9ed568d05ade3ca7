import numpy as np
import pytest
from PIL import Image

from texts import write
from xai_audit.image.classes import match_classes
from xai_audit.image.files import read_image
from xai_audit.image.folder import list_images
from xai_audit.support.errors import InputError

PICTURE = Image.fromarray(
    np.kron([[[200, 30, 30], [30, 30, 200]]], np.ones((16, 16, 1))).astype(np.uint8)
)


def test_an_image_reads_as_a_person_sees_it(tmp_path):
    def read(image, name, **options):
        image.save(tmp_path / name, **options)
        return np.asarray(read_image(tmp_path / name), dtype=int)

    (exif := Image.Exif())[0x0112] = 6
    for found in (
        read(PICTURE.convert("CMYK"), "cmyk.jpg", quality=100),
        read(PICTURE.rotate(90, expand=True), "turned.jpg", exif=exif, quality=100, subsampling=0),
        read(PICTURE.quantize(), "palette.gif"),
        read(PICTURE, "png.JPEG", format="PNG"),
    ):
        assert np.abs(found - np.asarray(PICTURE)).max() <= 3
    assert read(Image.fromarray(np.array([[0, 257 * 100]], np.uint16)), "deep.png").tolist() == [
        [[0] * 3, [100] * 3]
    ]
    assert read(Image.new("RGBA", (1, 1), (0, 0, 0, 0)), "clear.png").tolist() == [[[255] * 3]]


def test_a_corrupt_or_huge_image_is_named(tmp_path):
    PICTURE.save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"a\.jpg is corrupt"):
        read_image(path)
    (path := tmp_path / "b.ppm").write_bytes(b"P6 10000 10000 255 ")
    with pytest.raises(InputError, match=r"b\.ppm has more than 80,000,000 pixels"):
        read_image(path)


def listed(folder, names, table=None, most=None):
    write(folder, dict.fromkeys(names, "") | ({"labels.csv": table} if table else {}))
    found = list_images(folder, 0, most)
    return dict(
        zip(found.images.names, found.images.labels or [None] * 99, strict=False)
    ), found.notes


def test_the_three_layouts(tmp_path):
    stray = ["Thumbs.db", ".DS_Store", "._a.jpg", "notes.txt"]
    assert listed(tmp_path / "1", ["a.JPG", *stray]) == (
        {"a.JPG": None},
        ["Passed over, as not images: notes.txt."],
    )
    assert listed(tmp_path / "2", ["cat/a.png", "dog/a.png"])[0] == {
        "cat/a.png": "cat",
        "dog/a.png": "dog",
    }
    labels, notes = listed(
        tmp_path / "3", ["in/a.png", "b.png", "c.png"], "File;Label\nin\\A.png; 3.0\nb;7\n"
    )
    assert labels == {"in/a.png": "3", "b.png": "7"} and "c.png" in notes[0]


def test_a_smaller_sample_lies_within_a_larger_one(tmp_path):
    names = [f"{number}.png" for number in range(30)]
    assert list(listed(tmp_path, names, most=5)[0]) == list(listed(tmp_path, names, most=9)[0])[:5]


@pytest.mark.parametrize(
    ("names", "table", "message"),
    [
        (["a.txt"], None, "holds no image"),
        (["cat/a.png", "b.png"], None, "b.png has no label"),
        (["a.png"], "file,label\naa.png,1\n", "line 2: no single image is named 'aa.png'. Did you"),
        (["a.png"], "file,label\na.png,1\na.png,2\n", "line 3: a second label"),
    ],
)
def test_a_fault_in_the_folder_is_named(tmp_path, names, table, message):
    with pytest.raises(InputError, match=message):
        listed(tmp_path, names, table)


def test_a_label_is_a_number_a_name_or_a_wordnet_id():
    numbers, names, _ = match_classes(["n01440764", "Great_White_Shark", "999"], [], 1000)
    assert list(numbers.values()) == [0, 2, 999] and names[0] == "tench"
    assert match_classes(["b", "a"], [], 2)[0] == {"a": 0, "b": 1}
    assert match_classes(["a"], ["b", "a"], 2)[0] == {"a": 1}


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("1000", "They run from 0 to 999"),
        ("tensh", "Did you mean 'tench'"),
        ("crane", "fits the classes 134, 517"),
    ],
)
def test_a_label_outside_the_models_classes_is_named(label, message):
    with pytest.raises(InputError, match=message):
        match_classes([label], [], 1000)


def test_numbered_folders_whose_order_could_be_either_are_refused():
    labels = sorted(map(str, range(12)))
    assert match_classes(labels, [], 12)[0]["10"] == 10
    with pytest.raises(InputError, match="as ImageFolder does"):
        match_classes(labels, [], 12, folders=True)


@pytest.mark.parametrize(("stored", "seen"), [(200, 200), (257 * 200, 200), (10**6, 255)])
def test_plain_integers_are_scaled_by_the_depth_that_they_need(tmp_path, stored, seen):
    Image.fromarray(np.full((4, 4), stored, dtype=np.int32)).save(path := tmp_path / "a.tif")
    assert read_image(path).getpixel((0, 0)) == (seen,) * 3
