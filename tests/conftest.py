import pytest

pytest.register_assert_rewrite("support")

from support.desk import IS_WINDOWS, Desk  # noqa: E402


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def pytest_collection_modifyitems(config, items):
    """A test about one system's build is not part of the other's suite."""
    foreign = "linux" if IS_WINDOWS else "windows"
    config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker(foreign)])
    items[:] = [item for item in items if not item.get_closest_marker(foreign)]
