from uuid import uuid4

import pytest

from tests.search.stand_ins import Engines


@pytest.fixture
def engines(service, origin):
    return Engines(service, origin, uuid4().hex[:8])
