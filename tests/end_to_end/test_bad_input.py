import pytest

GOOD = "x,y,same\n" + "".join(f"{row / 7},{'ab'[row % 2]},1\n" for row in range(60))
FILES = {"good.csv": GOOD, "empty.csv": "", "typo.toml": 'data = "good.csv"\nbudgte = 3'}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv --target y", "absent.csv"),
        ("empty.csv --target y", "empty"),
        ("good.csv", "--target"),
        ("good.csv --target smae", 'Did you mean "same"?'),
        ("good.csv --target same", "nothing to learn"),
        ("good.csv --target y --hypothesis lihgtgbm", 'Did you mean "lightgbm"?'),
        ("good.csv --target y --hypothesis network:hiden=3", 'Did you mean "hidden"?'),
        ("good.csv --target y --hypothesis knn --optimizer adam", "adam needs gradients"),
        ("good.csv --target y --training-loss zero_one --optimizer adam", "has no gradient"),
        ("good.csv --target y --loss cost:fn=10,fp=1", '--positive: the labels are "a", "b"'),
        ("good.csv --target y --loss poisson", "judges a number"),
        ("good.csv --target y --budget soon", "valid number"),
        ("good.csv --target y --name a/b", "none of /"),
        ("typo.toml", 'No setting "budgte" in typo.toml. Did you mean "budget"?'),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(folder, working_in, inline, arguments, message):
    with working_in(folder):
        done = inline("run", *arguments.split(), code=2)
    assert message in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("arguments", ["absent.csv --target y", "good.csv --target same"])
def test_nor_does_the_private_server_that_was_starting(folder, outsample, arguments):
    assert not outsample("run", *arguments.split(), code=2).stdout
