import os
from pathlib import Path

import pytest

import eigenview
from eigenview.cli.main import main
from eigenview.files import images
from tests.toys import LEARNED, POSES, learn_toys, shoot


@pytest.fixture(scope="session")
def model():
    return learn_toys()


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toys.eigenview"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The toys as files named like COIL-100's."""
    path = tmp_path_factory.mktemp("toys")
    for name in LEARNED:
        for pose in POSES:
            images.write(path / f"{name}__{pose}.png", shoot(name, pose))
    return path


@pytest.fixture(scope="session")
def data():
    if "EIGENVIEW_DATA" not in os.environ:
        pytest.skip("set EIGENVIEW_DATA to test on the public data sets")
    return Path(os.environ["EIGENVIEW_DATA"])


@pytest.fixture
def run(capsys):
    """Run the command line: its exit status, standard output and standard error."""

    def command(*arguments):
        status = main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        return (
            status,
            out,
            "".join(line for line in err.splitlines(True) if "Compiling" not in line),
        )

    return command


@pytest.fixture
def refused():
    """Expect bad input to be refused with a message that holds some words."""
    return lambda words: pytest.raises(eigenview.EigenviewError, match=words)
