"""Servers on loopback, and an environment in which nothing leads anywhere else."""

import logging
import os
import uuid

import pytest

from tests.remote.servers import KEY_ID, S3, SECRET_KEY, Web

_OF_THE_CLOUD = ("AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_", "HF_", "FSSPEC_", "STORAGE_EMULATOR_")


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(_OF_THE_CLOUD) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    nothing = str(tmp_path / "no-settings")
    for name in (
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "BOTO_CONFIG",
        "CLOUDSDK_CONFIG",
        "FSSPEC_CONFIG_DIR",
        "HF_HOME",
        "NETRC",
    ):
        monkeypatch.setenv(name, nothing)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
    # Few tries keep the tests of failures quick.
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setenv("NGRAMDB_RETRIES", "1")


@pytest.fixture(scope="session")
def s3_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with S3() as server:
        yield server


@pytest.fixture
def s3(s3_server, _only_loopback, monkeypatch):
    """The server, with a new bucket whose listings have three files to a page."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server.origin)
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "3")
    s3_server.start_anew(f"b{uuid.uuid4().hex[:12]}")
    return s3_server


@pytest.fixture
def web():
    with Web() as server:
        yield server
