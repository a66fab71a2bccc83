"""Fixtures for tests of the built program against a real control plane.

ROLLSCOPE_TEST_CLUSTER=DIR    use the cluster of a running `./dev lab up DIR`
ROLLSCOPE_TEST_PROGRAM=PATH   test this program, not build/check/rollscope
"""

import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from lab.cluster import Client
from lab.product import Product
from lab.workloads import Namespace


@pytest.fixture(scope="session")
def client():
    return Client(Path(os.environ["ROLLSCOPE_TEST_CLUSTER"]).resolve())


@pytest.fixture
def new_space(client):
    """Makes namespaces that last as long as the test."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Namespace.fresh(client)))


@pytest.fixture
def space(new_space):
    return new_space()


@pytest.fixture
def product(space, tmp_path_factory):
    """The program, pointed at `space`."""
    folder = tmp_path_factory.mktemp("product")
    with closing(Product(folder, space.client.kubeconfig, space.name)) as program:
        yield program


@pytest.fixture
def offline(tmp_path_factory):
    """The program, with no kubeconfig and no namespace."""
    with closing(Product(tmp_path_factory.mktemp("offline"))) as program:
        yield program
