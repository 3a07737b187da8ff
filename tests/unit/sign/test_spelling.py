import numpy as np
import pytest

from isyarat.errors import IsyaratError
from isyarat.models.sign.features import CLASSES
from isyarat.models.sign.letter_model import LetterModel
from isyarat.models.sign.model import BUNDLED
from isyarat.models.sign.poses import read_poses, shape_distances, write_poses
from isyarat.models.sign.spelling import Sign, Speller, to_costs
from isyarat.models.sign.synthesis import sample_signing
from isyarat.models.sign.words import read_words
from isyarat.processors.sign import build
from isyarat.processors.stage import Batch
from isyarat.settings import load_settings
from tests.support.signing import pack, speller, words


def signs(*parts, sure=0.99):
    """A string is signed clearly. A dict is one sign, with the probability of each class."""
    slots = []
    for part in parts:
        for given in [part] if isinstance(part, dict) else [{letter: sure} for letter in part]:
            chances = np.array([given.get(name, (1 - sum(given.values())) / 26) for name in CLASSES], np.float32)
            costs = to_costs(chances[:-1] / chances[:-1].sum()).tobytes()
            slots.append(Sign(int(chances.argmax()), costs, float(chances[-1])))
    return slots


@pytest.mark.parametrize("sure", [0.8, 0.9999])
@pytest.mark.parametrize(
    ("raw", "word"), [("KAEBAR", "KABAR"), ("MAF", "MAAF"), ("TANGAL", "TANGGAL"), ("KASSIH", "KASIH")]
)
def test_slips_are_mended(raw, word, sure):
    ranked = speller().rank(signs(raw, sure=sure))
    assert ranked[0] == word
    assert raw in ranked


@pytest.mark.parametrize("name", ["WULAN", "RIZKY", "SULASTRI", "KUSNADI", "TASYA", "Q"])
def test_a_name_spelled_clearly_is_left_even_if_no_list_has_it(name):
    known = {word: count for word, count in read_words().items() if word != name and word[1:3] == name[1:3]}
    assert speller().rank(signs(name))[0] == name
    assert Speller(known | {"A": 1}).rank(signs(name))[0] == name


def test_probabilities_choose_between_words_at_one_distance():
    assert speller().rank(signs({"W": 0.5, "B": 0.45}, "ARU"))[0] == "BARU"
    assert speller().rank(signs("KA", {"W": 0.5, "K": 0.45}, "I"))[0] == "KAKI"
    assert speller().rank(signs("KA", {"W": 0.5, "L": 0.45}, "I"))[0] == "KALI"


def test_probabilities_reach_past_two_edits():
    r, n = {"U": 0.6, "R": 0.35}, {"M": 0.6, "N": 0.35}
    assert speller().rank(signs("PE", r, "ATU", r, "A", n))[0] == "PERATURAN"


def test_a_word_is_found_with_many_letters_misread_and_one_missed():
    n, r = {"A": 0.6, "N": 0.2}, {"H": 0.6, "R": 0.2}
    assert speller().rank(signs("PE", r, "TA", n, "DI", n, "GA", n))[0] == "PERTANDINGAN"
    assert speller().rank(signs("PE", r, "T", n, "DI", n, "GA", n))[0] == "PERTANDINGAN"


@pytest.mark.parametrize("name", ["HANIFA", "FARHANA", "DANIAR"])
def test_one_doubtful_sign_does_not_throw_a_names_other_letters_open(name):
    assert speller().rank(signs(name[0], {name[1]: 0.6}, name[2:], sure=0.93))[0] == name


def test_like_letters_come_from_the_models_own_poses(tmp_path):
    poses = read_poses(BUNDLED)
    write_poses(tmp_path, {"A": poses["A"], "B": poses["B"], "W": poses["B"] * np.float32([-1, 1, 1])})
    apart = shape_distances(tmp_path)
    assert apart[1, 22] < 0.01 < 0.3 < apart[0, 1] < apart[0, 2] == np.inf
    assert Speller({"KABAR": 100_000, "KALAR": 200_000}, tmp_path).rank(signs("KAWAR", sure=0.8))[0] == "KABAR"


def test_the_letter_model_gives_probabilities_and_prefers_what_it_has_seen():
    model = LetterModel(["KABAR", "KABUR", "BARU"])
    following = [model.costs(f"KAB{letter}")[3] for letter in CLASSES[:-1]] + [model.costs("KAB")[3]]
    assert np.exp(np.negative(following)).sum() == pytest.approx(1)
    assert sum(model.costs("KABARU")) < sum(model.costs("URABAK"))


def test_the_letter_model_settles_a_doubtful_sign_of_a_name():
    assert (
        Speller({"LASTRI": 1, "SULAP": 1, "ISTRI": 1}).rank(signs("SULAST", {"U": 0.5, "R": 0.45}, "I"))[0]
        == "SULASTRI"
    )


def test_a_sign_too_faint_to_write_may_be_a_letter_or_nothing():
    assert speller().rank(signs("TE", {"NONE": 0.6, "R": 0.3}, "IMA"))[0] == "TERIMA"
    assert speller().rank(signs("KAEBA", {"NONE": 0.6, "R": 0.3}, sure=0.95))[0] == "KABAR"
    assert speller().rank(signs({"NONE": 0.99}, "APA", {"NONE": 0.99}))[0] == "APA"


def test_the_operators_list_teaches_new_words(tmp_path):
    (tmp_path / "places.txt").write_text("Cikoneng\nMuara Enggelam\n")
    (tmp_path / "isyarat.toml").write_text('[sign]\nword_lists = ["places.txt"]\n')
    reader = build(load_settings(tmp_path / "isyarat.toml"))
    log = pack(sample_signing("CIKOMENG ENGELAM APA", seed=0))
    assert words(reader.step([Batch(log, reader.state_type())])) == ["CIKONENG", "ENGGELAM", "APA"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffcikoneng\r\n\r\n  Kafé-kafé \r\n",
        "# places\ncikoneng 5\nkafekafe\t5",
        'kata;jumlah\n"Cikoneng";7\nkafe-kafe;7\n;\n',
        "Daftar tempat: Jabar 2026;\n;\nKata;Jumlah\ncikoneng;7\nkafekafe;7\nTotal;14\n",
        "cikoneng,1\nkata,jumlah\nkafekafe,1\nJumlah kata:,12.000\n",
        "No,Kata,Arti,Frekuensi\n1,cikoneng,desa,1.200\n2,kafe-kafe,warung,1.200\n",
        "cikoneng,7\nkafekafe,7\n",
        "cikoneng,\u00a0\nkafe\u200bkafe,",
    ],
)
def test_lists_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "list").write_text(text, newline="")
    assert read_words([tmp_path / "list"]).items() - read_words().items() == {
        ("CIKONENG", 200_000),
        ("KAFEKAFE", 200_000),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"# nothing\n\n", "is empty"),
        (b"satu\n<html>\n", "line 2"),
        (b"satu -3\n", "line 1"),
        (b"kata;jumlah\nsatu;banyak\n", "line 2"),
        (b"satu,dua,tiga\n", "line 1"),
        ("satu".encode("utf-16"), "not UTF-8"),
        (None, "No such file"),
    ],
)
def test_an_empty_or_malformed_list_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "list").write_bytes(content)
    with pytest.raises(IsyaratError, match=message):
        read_words([tmp_path / "list"])
