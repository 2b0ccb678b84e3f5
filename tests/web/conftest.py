import pytest
from web.web_lake import WebLake


@pytest.fixture
def lake(tmp_path):
    lake = WebLake(tmp_path)
    yield lake
    lake.service.close()
